"use strict";

/**
 * Defines `object[key]` as an accessor that calls `createValue` on the first read. The first read or write replaces it
 * with a data property.
 * @param {object} object
 * @param {string} key
 * @param {(key: string) => unknown} createValue
 */
function lazy(object, key, createValue, enumerable = true) {
  /**
   * One closure is both the getter and the setter, since every script's heap holds dozens of these properties.
   * @param {unknown[]} args
   */
  function settle(...args) {
    const value = args.length ? args[0] : createValue(key);
    Reflect.defineProperty(object, key, { value, enumerable, writable: true, configurable: true });
    return value;
  }
  Object.defineProperty(object, key, { get: settle, set: settle, enumerable, configurable: true });
}

module.exports = { lazy };
