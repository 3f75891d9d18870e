// Text to bytes and back, in Buffer's encodings. The engine's own functions do the long loops where it has them.
"use strict";

/** @typedef {{ encode(text: string): Uint8Array<ArrayBuffer>, decode(bytes: Uint8Array): string }} Codec */

/** @param {Uint8Array | Uint16Array} units */
function textOf(units) {
  // A call takes only so many arguments.
  const step = 8192;
  let text = "";
  for (let at = 0; at < units.length; at += step) {
    text += Reflect.apply(String.fromCharCode, null, units.subarray(at, at + step));
  }
  return text;
}

/** @template {Uint8Array | Uint16Array} T @param {T} units @param {string} text */
function fillWith(units, text) {
  for (let i = 0; i < text.length; i++) units[i] = text.charCodeAt(i);
  return units;
}

/** @param {string} text */
const lowBytes = (text) => fillWith(new Uint8Array(text.length), text);

/**
 * The engine's decoders are strict, and Node's never fail: they make do with what they can read.
 * @param {(text: string) => Uint8Array<ArrayBuffer>} parse
 * @param {(text: string) => string} repair
 * @returns {Codec["encode"]}
 */
const forgiving = (parse, repair) => (text) => {
  try {
    return parse(text);
  } catch {
    return parse(repair(text));
  }
};

/** Either alphabet, up to the first "=". @param {string} text */
function repairBase64(text) {
  const digits = text.split("=", 1)[0].replace(/[^\w+/-]/g, "").replaceAll("-", "+").replaceAll("_", "/");
  return digits.length % 4 === 1 ? digits.slice(0, -1) : digits;
}

/** Whole pairs, up to the first character that is no digit. @param {string} text */
function repairHex(text) {
  return text.slice(0, `${text}.`.search(/[^\da-f]/i) & ~1);
}

/** @param {"base64" | "base64url"} alphabet @returns {Codec} */
const base64In = (alphabet) => ({
  encode: forgiving(
    (text) => Uint8Array.fromBase64(text, { alphabet: text.includes("-") || text.includes("_") ? "base64url" : "base64" }),
    repairBase64,
  ),
  decode: (bytes) => Uint8Array.prototype.toBase64.call(bytes, { alphabet, omitPadding: alphabet === "base64url" }),
});

/** @type {Codec} */
const utf8 = { encode: (text) => host.encodeUtf8(text), decode: (bytes) => host.decodeUtf8(bytes) };

/** @type {Codec} */
const latin1 = { encode: lowBytes, decode: textOf };

/** @type {Codec} */
const utf16le = {
  encode: (text) => new Uint8Array(fillWith(new Uint16Array(text.length), text).buffer),
  // Copied first, as a Uint16Array cannot begin at an odd address.
  decode: (bytes) => textOf(new Uint16Array(new Uint8Array(bytes).buffer, 0, bytes.length >> 1)),
};

/** @type {Record<string, Codec | undefined>} */
const byName = Object.assign(Object.create(null), {
  utf8,
  "utf-8": utf8,
  latin1,
  binary: latin1,
  utf16le,
  "utf-16le": utf16le,
  ucs2: utf16le,
  "ucs-2": utf16le,
  base64: base64In("base64"),
  base64url: base64In("base64url"),
  ascii: { encode: lowBytes, decode: (/** @type {Uint8Array} */ bytes) => textOf(bytes.map((byte) => byte & 0x7f)) },
  hex: {
    encode: forgiving((text) => Uint8Array.fromHex(text), repairHex),
    decode: (/** @type {Uint8Array} */ bytes) => Uint8Array.prototype.toHex.call(bytes),
  },
});

/** @param {unknown} name */
const findCodec = (name) => byName[`${name}`.toLowerCase()];

/** @param {any} value @returns {value is ArrayBufferLike} */
const isMemory = (value) => typeof value === "object" && value !== null && host.classOf(value).endsWith("ArrayBuffer");

/** A plain view of the bytes of an ArrayBuffer or of any view, and otherwise undefined. @param {unknown} value */
function bytesOf(value) {
  if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  return isMemory(value) ? new Uint8Array(value) : undefined;
}

/** A U+FFFD in the text is a sign of malformed bytes, unless the bytes spell it. @param {Uint8Array} bytes */
function isUtf8(bytes, text = utf8.decode(bytes)) {
  if (!text.includes("\ufffd")) return true;
  const again = utf8.encode(text);
  return again.length === bytes.length && again.every((byte, i) => byte === bytes[i]);
}

module.exports = { bytesOf, findCodec, isMemory, isUtf8, utf8, utf16le, latin1 };
