// Mends readUInt16BE, writeDoubleLE and all their kin. Debian's let bad arguments pass or throw without a code,
// and write other bits than Node.js does for NaN and for some roundings.
"use strict";

const { coded, expectType, outOfRange } = require("./errors.cjs");

/** @param {string} name @param {any} value @param {number} min @param {number} max */
function expectWithin(name, value, min, max) {
  if (Number.isInteger(value) && value >= min && value <= max) return;
  expectType(name, "number", value);
  if (Math.floor(value) !== value) throw outOfRange(name, "an integer", value);
  if (max < 0) throw coded(RangeError, "ERR_BUFFER_OUT_OF_BOUNDS", "Attempt to access memory outside buffer bounds");
  throw outOfRange(name, `>= ${min} and <= ${max}`, value);
}

/** @param {any} value @param {number} bits @param {boolean} isSigned */
function expectFit(value, bits, isSigned) {
  const power = isSigned ? bits - 1 : bits;
  const max = bits === 64 ? 2n ** BigInt(power) - 1n : 2 ** power - 1;
  const min = !isSigned ? 0 : typeof max === "bigint" ? -max - 1n : -max - 1;
  if (!(value < min || value > max)) return;
  if (bits <= 32) throw outOfRange("value", `>= ${min} and <= ${max}`, value);
  const n = bits === 64 ? "n" : "";
  const limit = `2${n} ** ${power}${n}`;
  throw outOfRange("value", `>= ${isSigned ? `-(${limit})` : `0${n}`} and < ${limit}`, value);
}

/** @param {string} name the method's, which says what it does @param {Function} original */
function mend(name, original) {
  const isFloat = /Float|Double/.test(name);
  const isSigned = !name.includes("U");
  // NaN for those that are told their size, such as readIntBE.
  const fixed = name.includes("Float") ? 4 : name.includes("Double") ? 8 : Number(/\d+/.exec(name)?.[0]) / 8;

  /** @this {Uint8Array} @param {any} offset @param {any} size */
  function read(offset = fixed ? 0 : undefined, size) {
    if (!fixed) expectWithin("byteLength", size, 1, 6);
    expectWithin("offset", offset, 0, this.length - (fixed || size));
    return original.call(this, offset, fixed || size);
  }

  /** @this {Uint8Array} @param {any} value @param {any} offset @param {any} size */
  function write(value, offset = fixed ? 0 : undefined, size) {
    if (!fixed) expectWithin("byteLength", size, 1, 6);
    if (!isFloat) expectFit(value, (fixed || size) * 8, isSigned);
    expectWithin("offset", offset, 0, this.length - (fixed || size));
    if (!isFloat) return original.call(this, value, offset, fixed || size);
    const view = new DataView(this.buffer, this.byteOffset);
    view[fixed === 4 ? "setFloat32" : "setFloat64"](offset, value, name.endsWith("LE"));
    return offset + fixed;
  }

  return name.startsWith("read") ? read : write;
}

module.exports = { mend };
