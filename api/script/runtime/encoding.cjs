// TextEncoder and TextDecoder.
"use strict";

const { bytesOf, isUtf8, latin1, utf16le, utf8 } = require("./codecs.cjs");
const { coded, expectType, invalidType, createUnsupportedError } = require("./errors.cjs");
const { custom, publish, showAs } = require("./web.cjs");

class TextEncoder {
  get encoding() {
    return "utf-8";
  }

  encode(text = "") {
    return host.encodeUtf8(`${text}`);
  }

  /** @param {string} text @param {Uint8Array} target */
  encodeInto(text, target) {
    expectType("src", "string", text);
    if (!(target instanceof Uint8Array)) throw invalidType("dest", "an instance of Uint8Array", target);
    // One unit more than can fit keeps the last surrogate pair whole.
    const bytes = host.encodeUtf8(text.slice(0, target.length + 1));
    let written = Math.min(bytes.length, target.length);
    while (isContinuation(bytes[written])) written--;
    const part = bytes.subarray(0, written);
    target.set(part);
    return { read: host.decodeUtf8(part).length, written };
  }

  /** @param {number} depth */
  [custom](depth) {
    return depth < 0 ? `${this.constructor.name} {}` : { encoding: this.encoding };
  }
}

/** @param {number} byte */
const isContinuation = (byte) => (byte & 0xc0) === 0x80;

/** What windows-1252 has from 0x80 to 0x9f, where Latin-1 has controls. */
const WINDOWS_1252 = "€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ";

/**
 * @typedef {object} Encoding
 * @property {string} name
 * @property {string} labels with spaces between them
 * @property {(bytes: Uint8Array) => number} unfinished how many bytes at the end begin a character
 * @property {(bytes: Uint8Array) => string} decode
 * @property {(bytes: Uint8Array, text: string) => boolean} isValid
 */

/** @param {Uint8Array} bytes */
function unfinishedUtf16(bytes) {
  const odd = bytes.length % 2;
  return (bytes[bytes.length - odd - 1] & 0xfc) === 0xd8 ? odd + 2 : odd;
}

/** @param {Uint8Array} bytes */
function unfinishedUtf8(bytes) {
  const last = bytes.subarray(-3);
  const start = last.findLastIndex((byte) => !isContinuation(byte));
  const [lead, second] = last.subarray(start);
  const count = last.length - start;
  if (start < 0 || lead < 0xc2 || lead > 0xf4 || count >= (lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2)) return 0;
  // These begin an overlong form, a surrogate, or a number beyond Unicode.
  const isDoomed =
    (lead === 0xe0 && second < 0xa0) ||
    (lead === 0xed && second > 0x9f) ||
    (lead === 0xf0 && second < 0x90) ||
    (lead === 0xf4 && second > 0x8f);
  return isDoomed ? 0 : count;
}

/** @type {Encoding[]} */
const ENCODINGS = [
  {
    name: "utf-8",
    labels: "utf-8 utf8 unicode-1-1-utf-8 unicode11utf8 unicode20utf8 x-unicode20utf8",
    unfinished: unfinishedUtf8,
    decode: utf8.decode,
    isValid: isUtf8,
  },
  {
    name: "utf-16le",
    labels: "utf-16le utf-16 ucs-2 unicode unicodefeff csunicode iso-10646-ucs-2",
    unfinished: unfinishedUtf16,
    decode: (bytes) => utf16le.decode(bytes).toWellFormed(),
    isValid: (bytes, text) => utf16le.decode(bytes) === text,
  },
  {
    name: "windows-1252",
    labels:
      "windows-1252 latin1 l1 ascii us-ascii iso-8859-1 iso8859-1 iso88591 iso_8859-1 iso_8859-1:1987 iso-ir-100 " +
      "cp1252 x-cp1252 cp819 ibm819 csisolatin1 ansi_x3.4-1968",
    unfinished: () => 0,
    decode: (bytes) => latin1.decode(bytes).replace(/[\x80-\x9f]/g, (char) => WINDOWS_1252[char.charCodeAt(0) - 0x80]),
    isValid: () => true,
  },
];

/** @param {any} options */
function optionsOf(options) {
  if (options !== null && Object(options) !== options) throw invalidType("options", "of type object", options);
  return options ?? {};
}

class TextDecoder {
  #encoding;
  #isFatal;
  #keepsMark;
  /** The start of a character that the last chunk cut off. */
  #held = new Uint8Array(0);
  #isAtStart = true;

  constructor(label = "utf-8", options = {}) {
    const wanted = `${label}`.replace(/^[\t\n\f\r ]+|[\t\n\f\r ]+$/g, "").toLowerCase();
    const { fatal, ignoreBOM } = optionsOf(options);
    const encoding = ENCODINGS.find(({ labels }) => labels.split(" ").includes(wanted));
    if (!encoding) throw createUnsupportedError(`the encoding "${label}"`);
    this.#encoding = encoding;
    this.#isFatal = Boolean(fatal);
    this.#keepsMark = Boolean(ignoreBOM);
  }

  get encoding() {
    return this.#encoding.name;
  }

  get fatal() {
    return this.#isFatal;
  }

  get ignoreBOM() {
    return this.#keepsMark;
  }

  /** @param {unknown} input */
  decode(input = new Uint8Array(0), options = {}) {
    const { name, unfinished, decode, isValid } = this.#encoding;
    const { stream } = optionsOf(options);
    let bytes = bytesOf(input);
    if (!bytes) throw invalidType("input", "an instance of SharedArrayBuffer, ArrayBuffer or ArrayBufferView", input);
    if (this.#held.length > 0) {
      const joined = new Uint8Array(this.#held.length + bytes.length);
      joined.set(this.#held);
      joined.set(bytes, this.#held.length);
      bytes = joined;
    }
    const whole = bytes.subarray(0, bytes.length - unfinished(bytes));
    const isCut = !stream && whole.length < bytes.length;
    const text = decode(whole);
    const isRefused = this.#isFatal && (isCut || !isValid(whole, text));
    const dropsMark = this.#isAtStart && !this.#keepsMark && text[0] === "\ufeff";

    this.#held = bytes.slice(stream && !isRefused ? whole.length : bytes.length);
    this.#isAtStart = !stream || (this.#isAtStart && text === "");
    if (isRefused) {
      const message = `The encoded data was not valid for encoding ${name}`;
      throw coded(TypeError, "ERR_ENCODING_INVALID_ENCODED_DATA", message);
    }
    return (dropsMark ? text.slice(1) : text) + (isCut ? "\ufffd" : "");
  }

  /** @param {number} depth @param {any} options */
  [custom](depth, options) {
    const { encoding, fatal, ignoreBOM } = this;
    return depth < 0 ? "[TextDecoder]" : showAs(this, { encoding, fatal, ignoreBOM }, options);
  }
}

publish(TextEncoder, TextDecoder);

module.exports = { TextEncoder, TextDecoder };
