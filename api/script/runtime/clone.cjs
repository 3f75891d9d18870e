// structuredClone.
/* global DOMException */
"use strict";

const { coded, createUnsupportedError } = require("./errors.cjs");
const { expectArguments } = require("./web.cjs");

/** @typedef {Map<unknown, any>} Copies each object's copy, by the object */

/** The kinds of error that keep their class. @type {Record<string, any>} */
const ERRORS = { __proto__: null, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError };
const engine = /** @type {Record<string, any>} */ (globalThis);

/** @param {string} message */
const refusal = (message) => new DOMException(message, "DataCloneError");

/** @param {any} value @param {string} kind */
function uncloneable(value, kind) {
  const isTagged = kind === "Symbol" || kind.endsWith("Iterator") || kind.endsWith("Generator");
  const name = isTagged ? `[object ${kind}]` : `#<${kind === "Arguments" ? "Object" : kind}>`;
  return refusal(`${typeof value === "object" ? name : String(value)} could not be cloned.`);
}

/** @param {ArrayBuffer} buffer */
function copyOfMemory(buffer) {
  if (buffer.detached) throw refusal("An ArrayBuffer is detached and could not be cloned.");
  const copy = new ArrayBuffer(buffer.byteLength, buffer.resizable ? { maxByteLength: buffer.maxByteLength } : {});
  new Uint8Array(copy).set(new Uint8Array(buffer));
  return copy;
}

/** @param {object} target @param {string} key @param {unknown} value */
const define = (target, key, value, enumerable = false) =>
  Object.defineProperty(target, key, { value, enumerable, writable: true, configurable: true });

/** A copy that is still without the values inside. @param {any} value @param {string} kind @param {Copies} copies */
function shellOf(value, kind, copies) {
  if (ArrayBuffer.isView(value)) {
    const length = kind === "DataView" ? value.byteLength : /** @type {Uint8Array} */ (value).length;
    return new engine[kind](clone(value.buffer, copies), value.byteOffset, length);
  }
  switch (kind) {
    case "Object":
      if (/^URL(SearchParams)?$/.test(value[Symbol.toStringTag]) && !Object.hasOwn(value, Symbol.toStringTag)) {
        throw refusal("Cannot clone object of unsupported type.");
      }
      return {};
    case "Array":
      return new Array(value.length);
    case "Map":
    case "Set":
      return new engine[kind]();
    case "Boolean":
    case "Number":
    case "String":
    case "BigInt":
      return Object(engine[kind].prototype.valueOf.call(value));
    case "Date":
    case "RegExp":
      return new engine[kind](value);
    case "ArrayBuffer":
      return copyOfMemory(value);
    case "SharedArrayBuffer":
      throw createUnsupportedError("structuredClone of a SharedArrayBuffer");
    case "DOMException":
      return define(new DOMException(value.message, value.name), "stack", value.stack);
    case "Error": {
      const message = Object.getOwnPropertyDescriptor(value, "message");
      const error = new (ERRORS[value.name] ?? Error)(message && "value" in message ? `${message.value}` : undefined);
      return define(error, "stack", typeof value.stack === "string" ? value.stack : undefined);
    }
    default:
      throw uncloneable(value, kind);
  }
}

/** @param {any} value @param {Copies} copies @returns {any} */
function clone(value, copies) {
  if (typeof value === "symbol" || typeof value === "function") throw uncloneable(value, "");
  if (typeof value !== "object" || value === null) return value;
  if (copies.has(value)) return copies.get(value);
  if (host.proxyParts(value)) throw uncloneable(value, "Object");

  const kind = host.classOf(value);
  const copy = shellOf(value, kind, copies);
  copies.set(value, copy);
  if (kind === "Object" || kind === "Array") {
    for (const key of Object.keys(value)) {
      // A getter may have deleted it.
      if (!Object.hasOwn(value, key)) continue;
      const inner = clone(value[key], copies);
      // Assigning is faster, but would run an inherited setter such as __proto__.
      if (key in copy) define(copy, key, inner, true);
      else copy[key] = inner;
    }
  } else if (kind === "Map") {
    const entries = [...Map.prototype.entries.call(value)];
    for (const [key, inner] of entries) copy.set(clone(key, copies), clone(inner, copies));
  } else if (kind === "Set") {
    for (const inner of [...Set.prototype.values.call(value)]) copy.add(clone(inner, copies));
  } else if (kind === "Error" && Object.hasOwn(value, "cause")) {
    define(copy, "cause", clone(value.cause, copies));
  }
  return copy;
}

/** @param {string} problem */
const badOptions = (problem) =>
  coded(TypeError, "ERR_INVALID_ARG_TYPE", `Failed to execute 'structuredClone': ${problem}`);

/** @param {any} options @returns {ArrayBuffer[]} */
function transferListOf(options) {
  if (options === undefined || options === null) return [];
  if (Object(options) !== options) throw badOptions("Options cannot be converted to a dictionary");
  const { transfer = [] } = options;
  if (typeof transfer !== "object" || typeof transfer?.[Symbol.iterator] !== "function") {
    throw badOptions("transfer in Options cannot be converted to sequence.");
  }
  const list = [...transfer];
  list.forEach((item, i) => {
    if (Object(item) !== item) throw badOptions(`transfer in Options[${i}] is not an object.`);
    if (host.classOf(item) !== "ArrayBuffer") throw refusal("Found invalid value in transferList.");
    if (item.detached) throw refusal("Cannot transfer object of unsupported type.");
    if (list.indexOf(item) < i) throw refusal("Transfer list contains duplicate ArrayBuffer");
  });
  return list;
}

/** @param {unknown} value @param {unknown} [options] */
function structuredClone(value, options = undefined) {
  expectArguments(arguments.length, "value");
  const transferred = transferListOf(options);
  const copy = clone(value, new Map());
  // Detached last, so that a clone that fails leaves them whole.
  for (const buffer of transferred) buffer.transfer(0);
  return copy;
}

module.exports = { structuredClone };
