// Array.fromAsync. The engine's version queues different microtasks than V8's, and closes an exhausted iterator.
"use strict";

const { apply, construct, defineProperty } = Reflect;
// A script may have replaced the global Symbol before this module loads.
/** @type {SymbolConstructor} */
const IntrinsicSymbol = Object(Object.getOwnPropertySymbols(Array.prototype)[0]).constructor;

/** @param {any} value */
function isConstructor(value) {
  try {
    return Boolean(construct(Object, [], value));
  } catch {
    return false;
  }
}

/** @param {object} result @param {number} index @param {unknown} value */
function defineElement(result, index, value) {
  if (!defineProperty(result, index, { value, writable: true, enumerable: true, configurable: true })) {
    throw new TypeError(`Cannot add property ${index}`);
  }
}

/**
 * Reads the iterator method of `items` once, and returns an iterable that calls it, or null if there is none.
 * @param {any} items @returns {any}
 */
function getIterable(items) {
  const asyncMethod = items[IntrinsicSymbol.asyncIterator];
  const method = asyncMethod ?? items[IntrinsicSymbol.iterator];
  if (method == null) return null;
  if (typeof method !== "function") throw new TypeError(`${typeof method} is not a function`);
  const key = asyncMethod == null ? IntrinsicSymbol.iterator : IntrinsicSymbol.asyncIterator;
  return { __proto__: null, [key]: () => apply(method, items, []) };
}

module.exports = {
  /** @this {any} @param {any} items @param {Function} [mapper] @param {unknown} [thisArg] */
  async fromAsync(items, mapper, thisArg) {
    if (mapper !== undefined && typeof mapper !== "function") throw new TypeError(`${typeof mapper} is not a function`);
    const Constructor = isConstructor(this) ? this : Array;
    const iterable = getIterable(items);
    const length = iterable ? 0 : Math.max(Math.trunc(+items.length) || 0, 0);
    const result = iterable ? new Constructor() : new Constructor(length);
    let count = 0;
    if (iterable) {
      for await (const item of iterable) {
        defineElement(result, count, mapper ? await apply(mapper, thisArg, [item, count]) : item);
        count++;
      }
    }
    for (; count < length; count++) {
      const item = await items[count];
      defineElement(result, count, mapper ? await apply(mapper, thisArg, [item, count]) : item);
    }
    result.length = count;
    return result;
  },
};
