// The buffer module: Debian's node-buffer, with what it gets wrong or does slowly replaced.
"use strict";

const { Buffer } = require("debian/buffer");
const { bytesOf, findCodec, isMemory, isUtf8, utf8, utf16le } = require("./codecs.cjs");
const { coded, expectInteger, expectType, invalidType, invalidValue, defineUnsupported, outOfRange } = require("./errors.cjs");

const MAX_LENGTH = 2 ** 31 - 1;
const MAX_STRING_LENGTH = 2 ** 30 - 1;
const { from, concat, compare } = Buffer;
const { copy, compare: compareRanges } = Buffer.prototype;
const { fill, indexOf, lastIndexOf } = Uint8Array.prototype;

let inspectMaxBytes = 50;

/** @param {Uint8Array} bytes @returns {any} the same object, now a Buffer */
const adopt = (bytes) => Object.setPrototypeOf(bytes, Buffer.prototype);

/** A plain view of a part, clamped as by `slice`. @param {Uint8Array} bytes @param {any} [start] @param {any} [end] */
const view = (bytes, start, end) => new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length).subarray(start, end);

/** @param {unknown} name */
function codecOf(name) {
  const codec = name === undefined ? utf8 : findCodec(name);
  if (!codec) throw coded(TypeError, "ERR_UNKNOWN_ENCODING", `Unknown encoding: ${name}`);
  return codec;
}

/** The package takes only its own Buffers. @param {string} name @param {unknown} value */
function asBuffer(name, value) {
  if (!(value instanceof Uint8Array)) throw invalidType(name, "an instance of Buffer or Uint8Array", value);
  return value instanceof Buffer ? value : adopt(view(value));
}

/** @param {any} size */
function allocate(size) {
  expectType("size", "number", size);
  if (!(size >= 0 && size <= MAX_LENGTH)) throw outOfRange("size", `>= 0 && <= ${MAX_LENGTH}`, size);
  return adopt(new Uint8Array(size));
}

/** @param {ArrayBufferLike} memory @param {any} offset @param {any} length */
function over(memory, offset, length) {
  offset = +offset || 0;
  if (length !== undefined) length = Math.max(+length || 0, 0);
  const culprit = offset > memory.byteLength ? "offset" : offset + length > memory.byteLength && "length";
  if (culprit) throw coded(RangeError, "ERR_BUFFER_OUT_OF_BOUNDS", `"${culprit}" is outside of buffer bounds`);
  return adopt(new Uint8Array(memory, offset, length));
}

/** @param {any} value */
function isSource(value) {
  if (typeof value !== "object" || value === null) return false;
  if (value.length !== undefined || isMemory(value.buffer) || value.type === "Buffer") return true;
  const inner = value.valueOf?.();
  if (inner !== value && (typeof inner === "string" || (typeof inner === "object" && inner !== null))) return true;
  return typeof value[Symbol.toPrimitive]?.("string") === "string";
}

Object.assign(Buffer, {
  poolSize: 65536,

  /** @param {any} value @param {any} [encodingOrOffset] @param {number} [length] */
  from(value, encodingOrOffset, length) {
    if (typeof value === "string") {
      const isNamed = typeof encodingOrOffset === "string" && encodingOrOffset !== "";
      return adopt(codecOf(isNamed ? encodingOrOffset : undefined).encode(value));
    }
    if (isMemory(value)) return over(value, encodingOrOffset, length);
    if (isSource(value)) return from(value, encodingOrOffset, length);
    const kinds = "of type string or an instance of Buffer, ArrayBuffer, or Array or an Array-like Object";
    const { code, message } = invalidType("first", kinds, value);
    throw coded(TypeError, code, message.replace('"first"', "first"));
  },

  of: (/** @type {number[]} */ ...bytes) => adopt(new Uint8Array(bytes)),
  allocUnsafe: allocate,
  allocUnsafeSlow: allocate,

  /** @param {number} size @param {unknown} [value] @param {string} [encoding] */
  alloc(size, value, encoding) {
    const buffer = allocate(size);
    return value === undefined || size === 0 ? buffer : buffer.fill(value, 0, buffer.length, encoding);
  },

  /** @param {any} array */
  copyBytesFrom(array, offset = 0, length = Number.MAX_SAFE_INTEGER) {
    if (!ArrayBuffer.isView(array) || array instanceof DataView) {
      throw invalidType("view", "an instance of TypedArray", array);
    }
    expectInteger("offset", offset, 0, Number.MAX_SAFE_INTEGER);
    expectInteger("length", length, 0, Number.MAX_SAFE_INTEGER);
    const part = /** @type {Uint8Array} */ (array).subarray(offset, offset + length);
    return adopt(new Uint8Array(part.buffer, part.byteOffset, part.byteLength).slice());
  },

  isBuffer: (/** @type {unknown} */ value) => value instanceof Buffer,
  isEncoding: (/** @type {unknown} */ name) => typeof name === "string" && findCodec(name) !== undefined,

  /** @param {unknown} a @param {unknown} b */
  compare: (a, b) => compare(asBuffer("buf1", a), asBuffer("buf2", b)),

  /** @param {unknown} list @param {number} [length] */
  concat(list, length) {
    if (!Array.isArray(list)) throw invalidType("list", "an instance of Array", list);
    if (length !== undefined && list.length > 0) expectInteger("length", length, 0, MAX_LENGTH);
    return concat(Array.from(list, (item, i) => asBuffer(`list[${i}]`, item)), length);
  },

  /** @param {any} value @param {string} [encoding] */
  byteLength(value, encoding) {
    if (ArrayBuffer.isView(value) || isMemory(value)) return value.byteLength;
    if (typeof value !== "string") {
      throw invalidType("string", "of type string or an instance of Buffer or ArrayBuffer", value);
    }
    // Node.js only estimates these two, from the length of the text.
    if (/^hex$/i.test(`${encoding}`)) return value.length >>> 1;
    if (/^base64(url)?$/i.test(`${encoding}`)) return (value.replace(/==?$/, "").length * 3) >>> 2;
    return (findCodec(encoding) ?? utf8).encode(value).length;
  },
});

/**
 * @param {Uint8Array} buffer
 * @param {1 | -1} step
 * @param {unknown} value
 * @param {any[]} rest an offset, an end and an encoding, of which the last one given may be the encoding
 */
function search(buffer, step, value, rest) {
  const named = rest.findIndex((each) => typeof each === "string");
  const [encoding] = named < 0 ? [] : rest.splice(named);
  const codec = typeof value === "string" ? codecOf(encoding) : findCodec(encoding);
  const needle = typeof value === "string" ? codec?.encode(value) : typeof value === "number" ? [value & 255] : value;
  if (typeof value !== "number" && !(needle instanceof Uint8Array)) {
    throw invalidType("value", "one of type number or string or an instance of Buffer or Uint8Array", value);
  }
  const bytes = /** @type {Uint8Array} */ (needle);
  const hay = view(buffer, 0, rest[1] === undefined ? undefined : Math.max(rest[1], 0));
  let at = Math.trunc(rest[0]);
  if (Number.isNaN(at)) at = step > 0 ? 0 : buffer.length;
  if (at < 0) at += buffer.length;
  if (bytes.length === 0) return Math.min(Math.max(at, 0), hay.length);

  const isWide = codec === utf16le && typeof value !== "number";
  if (isWide && bytes.length < 2) return -1;
  if (step > 0) at = isWide ? Math.max(at - (at % 2), 0) : Math.max(at, 0);
  for (; at >= 0 && (at = (step > 0 ? indexOf : lastIndexOf).call(hay, bytes[0], at)) >= 0; at += step) {
    if (!(isWide && at % 2) && bytes.every((byte, i) => byte === hay[at + i])) return at;
  }
  return -1;
}

/** @type {Record<string | symbol, unknown> & ThisType<any>} */
const methods = {
  /** @param {string} [encoding] @param {any} [start] @param {any} [end] */
  toString(encoding, start, end) {
    const part = view(this, Math.max(start, 0), end === undefined ? end : Math.max(end, 0));
    return part.length === 0 ? "" : codecOf(encoding).decode(part);
  },

  /** @param {unknown} text @param {any} [offset] @param {any} [length] @param {any} [encoding] */
  write(text, offset, length, encoding) {
    if (offset === undefined) [offset, length, encoding] = [0, undefined, undefined];
    if (typeof offset === "string" && length === undefined) [offset, encoding] = [0, offset];
    if (typeof length === "string") [length, encoding] = [undefined, length];
    expectInteger("offset", offset, 0, this.length);
    if (length !== undefined) expectInteger("length", length, 0, this.length);
    const codec = codecOf(encoding || undefined);
    if (typeof text !== "string") throw coded(TypeError, "ERR_INVALID_ARG_TYPE", "argument must be a string");
    const bytes = codec.encode(text);
    let count = Math.min(bytes.length, length ?? Infinity, this.length - offset);
    // No part of a character is written.
    if (codec === utf16le) count &= ~1;
    if (codec === utf8) while ((bytes[count] & 0xc0) === 0x80) count--;
    this.set(bytes.subarray(0, count), offset);
    return count;
  },

  /** @param {any} value @param {any} [start] @param {any} [end] @param {any} [encoding] */
  fill(value, start, end, encoding) {
    let pattern = ArrayBuffer.isView(value) && bytesOf(value);
    if (typeof value === "string") {
      if (start === undefined || typeof start === "string") [start, end, encoding] = [0, undefined, start];
      if (typeof end === "string") [end, encoding] = [undefined, end];
      if (encoding !== undefined && encoding !== null) expectType("encoding", "string", encoding);
      const bytes = codecOf(encoding || undefined).encode(value);
      pattern = value !== "" && bytes;
    }
    if (start === undefined) [start, end] = [0, undefined];
    expectInteger("offset", start, 0, MAX_LENGTH);
    if (end !== undefined) expectInteger("end", end, 0, this.length);
    const part = view(this, start, end);
    if (!pattern) return fill.call(this, value, start, end);
    if (part.length > 0 && pattern.length === 0) throw invalidValue("value", value);
    part.set(pattern.subarray(0, part.length));
    for (let done = pattern.length; done < part.length; done *= 2) part.copyWithin(done, 0, done);
    return this;
  },

  /** @param {number} [start] @param {number} [end] */
  subarray(start, end) {
    return adopt(view(this, start, end));
  },

  /** @param {unknown} target @param {any[]} places where in the target, and from where to where in this one */
  copy(target, ...places) {
    const buffer = asBuffer("target", target);
    const [at, start, end] = places.map((place) => (place === undefined ? place : Math.floor(place) || 0));
    if (at < 0) throw outOfRange("targetStart", ">= 0", at);
    if (start < 0 || start > this.length) throw outOfRange("sourceStart", `>= 0 && <= ${this.length}`, start);
    if (end < 0) throw outOfRange("sourceEnd", ">= 0", end);
    return start === this.length || end <= start ? 0 : copy.call(this, buffer, at, start, end);
  },

  /** @param {unknown} target @param {number[]} places */
  compare(target, ...places) {
    const buffer = asBuffer("target", target);
    const limits = [MAX_LENGTH, buffer.length, MAX_LENGTH, this.length];
    ["targetStart", "targetEnd", "sourceStart", "sourceEnd"].forEach((name, i) => {
      if (places[i] !== undefined) expectInteger(name, places[i], 0, limits[i]);
    });
    // The package takes any two ranges of one buffer for equal.
    return compareRanges.call(adopt(view(this)), buffer, ...places);
  },

  equals(/** @type {unknown} */ other) {
    return asBuffer("otherBuffer", other).length === this.length && Buffer.compare(this, other) === 0;
  },

  /** @param {unknown} value @param {unknown[]} rest */
  indexOf(value, ...rest) {
    return search(this, 1, value, rest);
  },

  /** @param {unknown} value @param {unknown[]} rest */
  lastIndexOf(value, ...rest) {
    return search(this, -1, value, rest);
  },

  /** @param {unknown} value @param {unknown[]} rest */
  includes(value, ...rest) {
    return search(this, 1, value, rest) >= 0;
  },

  /** @param {number} [depth] @param {any} [options] */
  inspect(depth, options) {
    const shown = view(this, 0, inspectMaxBytes);
    const more = this.length - shown.length;
    let text = Array.from(shown, (byte) => byte.toString(16).padStart(2, "0")).join(" ");
    if (more > 0) text += ` ... ${more} more byte${more > 1 ? "s" : ""}`;
    const keys = host.namedKeys(this).filter((key) => Object.prototype.propertyIsEnumerable.call(this, key));
    if (options && keys.length > 0) {
      const extras = Object.fromEntries(keys.map((key) => [key, this[key]]));
      const braced = require("./inspect.cjs").inspect(extras, { ...options, breakLength: Infinity, compact: true });
      text += (text && ", ") + braced.slice(2, -2);
    }
    return `<${this.constructor.name} ${text}>`;
  },
};
methods.slice = methods.subarray;
methods.toLocaleString = methods.toString;
methods[Symbol.for("nodejs.util.inspect.custom")] = methods.inspect;
Object.assign(Buffer.prototype, methods);
delete Buffer.TYPED_ARRAY_SUPPORT;

// Few scripts read or write numbers, so each of these sixty methods is mended when it is first called.
for (const name of Object.keys(Buffer.prototype)) {
  if (!name.startsWith("read") && !(name.startsWith("write") && name !== "write")) continue;
  const original = Buffer.prototype[name];
  /** @type {Function} */
  let mended;
  Buffer.prototype[name] = function (/** @type {unknown[]} */ ...args) {
    return (mended ??= require("./buffer-numbers.cjs").mend(name, original)).apply(this, args);
  };
  if (name.includes("BigUInt")) Buffer.prototype[name.replace("UInt", "Uint")] = Buffer.prototype[name];
}

/** @param {unknown} input */
function inputBytes(input) {
  const bytes = bytesOf(input);
  if (!bytes) throw invalidType("input", "an instance of ArrayBuffer, Buffer, or TypedArray", input);
  return bytes;
}

module.exports = {
  Buffer,
  isUtf8: (/** @type {unknown} */ input) => isUtf8(inputBytes(input)),
  isAscii: (/** @type {unknown} */ input) => inputBytes(input).every((byte) => byte < 0x80),
  atob: /** @type {any} */ (globalThis).atob,
  btoa: /** @type {any} */ (globalThis).btoa,
  kMaxLength: MAX_LENGTH,
  kStringMaxLength: MAX_STRING_LENGTH,
  constants: { MAX_LENGTH, MAX_STRING_LENGTH },
  get INSPECT_MAX_BYTES() {
    return inspectMaxBytes;
  },
  set INSPECT_MAX_BYTES(count) {
    expectType("INSPECT_MAX_BYTES", "number", count);
    if (!(count >= 0)) throw outOfRange("INSPECT_MAX_BYTES", ">= 0", count);
    inspectMaxBytes = count;
  },
};
defineUnsupported(module.exports, "buffer.", "isLatin1 transcode Blob File resolveObjectURL");
