// The crypto module's random values. They do not follow the job's seed.
/* global DOMException */
"use strict";

const { expectType, invalidType, outOfRange } = require("./errors.cjs");

const MAX_SIZE = 2 ** 31 - 1;
const MAX_QUOTA = 65536;
const SIX_BYTES = 2 ** 48;

/** @param {Uint8Array} bytes */
const toBuffer = (bytes) => require("./buffer.cjs").Buffer.from(bytes.buffer);

/** @param {number} size */
const draw = (size) => host.randomBytes(undefined, size);

/** @param {number} size @param {Function} [callback] */
function randomBytes(size, callback) {
  expectType("size", "number", size);
  if (!(size >= 0 && size <= MAX_SIZE)) throw outOfRange("size", `>= 0 && <= ${MAX_SIZE}`, size);
  if (callback === undefined) return toBuffer(draw(size));
  expectType("callback", "function", callback);
  const deliver = (/** @type {Uint8Array} */ bytes) => callback(null, toBuffer(bytes));
  if (size < 1) deliver(new Uint8Array()); // Node.js does not wait for nothing
  else host.randomBytes(host.task(host.ops.randomBytes, callback, deliver), size);
}

/** @param {any[]} args `max`, or `min` and `max` */
function randomInt(...args) {
  if (typeof args.at(-1) === "function") throw require("./errors.cjs").createUnsupportedError("crypto.randomInt with a callback");
  const [min, max] = args[1] === undefined ? [0, args[0]] : args;
  if (!Number.isSafeInteger(min)) throw invalidType("min", "a safe integer", min);
  if (!Number.isSafeInteger(max)) throw invalidType("max", "a safe integer", max);
  if (max <= min) throw outOfRange("max", `greater than the value of "min" (${min})`, max);
  const range = max - min;
  if (range >= SIX_BYTES) throw outOfRange(args[1] === undefined ? "max" : "max - min", `<= ${SIX_BYTES - 1}`, range);
  for (;;) {
    // A draw past the last whole multiple of the range would favour the low results.
    const number = draw(6).reduce((sum, byte) => sum * 256 + byte, 0);
    if (number < SIX_BYTES - (SIX_BYTES % range)) return min + (number % range);
  }
}

function randomUUID() {
  const bytes = draw(16);
  bytes[6] = 0x40 | (bytes[6] & 0x0f); // the version
  bytes[8] = 0x80 | (bytes[8] & 0x3f); // the variant
  return /** @type {any} */ (bytes).toHex().replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

/** @param {any} array */
function getRandomValues(array) {
  if (!ArrayBuffer.isView(array) || !/int/i.test(host.classOf(array))) {
    throw new DOMException("The data argument must be an integer-type TypedArray", "TypeMismatchError");
  }
  if (array.byteLength > MAX_QUOTA) {
    throw new DOMException("The requested length exceeds 65,536 bytes", "QuotaExceededError");
  }
  new Uint8Array(array.buffer, array.byteOffset, array.byteLength).set(draw(array.byteLength));
  return array;
}

module.exports = { randomBytes, randomInt, randomUUID, getRandomValues };
