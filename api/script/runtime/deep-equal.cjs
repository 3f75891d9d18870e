// Compares two values part by part, for assert and util.isDeepStrictEqual.
"use strict";

/** @typedef {{ isStrict: boolean, checksClasses: boolean }} Rules */

const globals = /** @type {any} */ (globalThis);
const { propertyIsEnumerable, toString } = Object.prototype;

/** @param {unknown} value */
const isObject = (value) => typeof value === "object" && value !== null;

/** @param {any} value */
function kindOf(value) {
  if (Array.isArray(value)) return "Array";
  const kind = host.classOf(value);
  return kind === "Object" && value instanceof Error ? "Error" : kind;
}

/** @param {object} value */
const isDense = (value) => host.classOf(value) === "Array" && !Array.prototype.includes.call(value, undefined);

/** @param {any} a @param {any} b */
const haveOneClass = (a, b) =>
  Object.getPrototypeOf(a) === Object.getPrototypeOf(b) ||
  (a.constructor !== undefined && a.constructor === b.constructor && !Object.hasOwn(a, "constructor"));

/** @param {ArrayBuffer | ArrayBufferView} data */
const bytesOf = (data) =>
  ArrayBuffer.isView(data) ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength) : new Uint8Array(data);

/** @param {Uint8Array} a @param {Uint8Array} b */
const haveSameNumbers = (a, b) => a.length === b.length && a.every((number, n) => number === b[n]);

class Comparison {
  /** @param {Rules} rules */
  constructor(rules) {
    this.rules = rules;
    /** The objects that are being compared, of both sides. */
    this.open = new Set();
  }

  /** @param {any} a @param {any} b @returns {boolean} */
  values(a, b) {
    if (Object.is(a, b)) return true;
    if (!isObject(a) || !isObject(b)) return !this.rules.isStrict && !isObject(a) && !isObject(b) && a == b;
    const kind = kindOf(a);
    if (kind !== kindOf(b) || toString.call(a) !== toString.call(b)) return false;
    if (this.rules.checksClasses && !haveOneClass(a, b)) return false;
    // Two cycles are equal if they close at the same step.
    const { open } = this;
    if (open.has(a) || open.has(b)) return open.has(a) && open.has(b);
    open.add(a).add(b);
    const areEqual = this.contents(a, b, kind) && this.properties(a, b);
    open.delete(a);
    open.delete(b);
    return areEqual;
  }

  /** What an object holds apart from its enumerable properties. @param {any} a @param {any} b @param {string} kind */
  contents(a, b, kind) {
    /** @param {string[]} keys */
    const agreeOn = (...keys) => keys.every((key) => this.values(a[key], b[key]));
    switch (kind) {
      case "Object":
        return toString.call(a) !== "[object URL]" || agreeOn("href");
      case "Array":
        return a.length === b.length;
      case "Error":
      case "DOMException":
        return agreeOn("name", "message", "cause", "errors") && Object.hasOwn(a, "cause") === Object.hasOwn(b, "cause");
      case "RegExp":
        return agreeOn("source", "flags", "lastIndex");
      case "Map":
      case "Set":
        return a.size === b.size && this.entries(a, b, globals[kind].prototype);
      case "Date":
      case "Number":
      case "String":
      case "Boolean":
      case "Symbol":
      case "BigInt":
        return Object.is(globals[kind].prototype.valueOf.call(a), globals[kind].prototype.valueOf.call(b));
      case "Promise":
      case "WeakMap":
      case "WeakSet":
        return false;
      default:
        if (!this.rules.isStrict && kind.startsWith("Float")) return haveSameNumbers(a, b);
        return !(ArrayBuffer.isView(a) || kind.endsWith("ArrayBuffer")) || haveSameNumbers(bytesOf(a), bytesOf(b));
    }
  }

  /** @param {object} value @param {boolean} skipsIndices */
  keysOf(value, skipsIndices) {
    const keys = skipsIndices ? host.namedKeys(value) : Reflect.ownKeys(value);
    const { isStrict } = this.rules;
    return keys.filter((key) => (isStrict || typeof key === "string") && propertyIsEnumerable.call(value, key));
  }

  /** @param {any} a @param {any} b */
  properties(a, b) {
    // Walking by index is six times as fast as by key.
    const areDense = isDense(a) && isDense(b);
    if (areDense) for (let n = 0; n < a.length; n++) if (!this.values(a[n], b[n])) return false;
    const skipsIndices = areDense || (ArrayBuffer.isView(a) && host.classOf(a) !== "DataView");
    const keys = this.keysOf(a, skipsIndices);
    if (keys.length !== this.keysOf(b, skipsIndices).length) return false;
    for (const key of keys) if (!propertyIsEnumerable.call(b, key) || !this.values(a[key], b[key])) return false;
    return true;
  }

  /**
   * Pairs the entries of two maps or sets of one size: by key where that works, and the rest by search.
   * @param {object} a
   * @param {object} b
   * @param {Map<unknown, unknown>} prototype
   */
  entries(a, b, prototype) {
    const isMap = prototype === Map.prototype;
    const unpaired = new Map(prototype.entries.call(b));
    const rest = [];
    for (const [key, value] of prototype.entries.call(a)) {
      if (unpaired.has(key) && (!isMap || this.values(value, unpaired.get(key)))) unpaired.delete(key);
      else rest.push([key, value]);
    }
    return rest.every(([key, value]) => {
      for (const [otherKey, other] of unpaired) {
        if (this.values(key, otherKey) && (!isMap || this.values(value, other))) return unpaired.delete(otherKey);
      }
      return false;
    });
  }
}

/** @param {unknown} a @param {unknown} b @param {Rules} rules */
const isDeepEqual = (a, b, rules = { isStrict: true, checksClasses: true }) => new Comparison(rules).values(a, b);

module.exports = { isDeepEqual };
