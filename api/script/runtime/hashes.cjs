// The crypto module's hashes, HMAC and PBKDF2.
"use strict";

const { bytesOf, findCodec, isMemory, utf8 } = require("./codecs.cjs");
const { coded, expectInteger, expectType, invalidType, invalidValue, createUnsupportedError, defineUnsupported } =
  require("./errors.cjs");

const MAX_INT = 2 ** 31 - 1;
const VIEWS = "Buffer, TypedArray, or DataView";

/** A Buffer, unless the encoding is a known one. @param {Uint8Array} bytes @param {unknown} [encoding] */
function output(bytes, encoding) {
  const codec = findCodec(encoding);
  return codec ? codec.decode(bytes) : require("./buffer.cjs").Buffer.from(bytes.buffer);
}

/** @param {string} name @param {unknown} value @param {string} kinds @param {string} [encoding] */
function input(name, value, kinds, encoding) {
  if (typeof value === "string") return (findCodec(encoding) ?? utf8).encode(value);
  const bytes = isMemory(value) && !kinds.includes("ArrayBuffer") ? undefined : bytesOf(value);
  if (!bytes) throw invalidType(name, `of type string or an instance of ${kinds}`, value);
  return bytes;
}

/** @param {Digest | undefined} digest */
function unfinished(digest) {
  if (!digest) throw coded(Error, "ERR_CRYPTO_HASH_FINALIZED", "Digest already called");
  return digest;
}

/** @param {Digest | undefined} digest @param {unknown} data @param {string} [encoding] */
function update(digest, data, encoding) {
  if (encoding === "hex" && typeof data === "string" && data.length % 2) {
    throw invalidValue("encoding", encoding, `is invalid for data of length ${data.length}`);
  }
  host.updateDigest(unfinished(digest), input("data", data, VIEWS, encoding));
}

class Hash {
  /** @type {Digest | undefined} */
  #digest;

  /** @param {Digest} digest */
  constructor(digest) {
    this.#digest = digest;
  }

  /** @param {unknown} data @param {string} [encoding] */
  update(data, encoding) {
    update(this.#digest, data, encoding);
    return this;
  }

  /** @param {unknown} [encoding] */
  digest(encoding) {
    const bytes = host.finishDigest(unfinished(this.#digest));
    this.#digest = undefined;
    return output(bytes, encoding);
  }

  copy() {
    return new Hash(host.copyDigest(unfinished(this.#digest)));
  }
}

class Hmac {
  /** @type {Digest | undefined} */
  #digest;

  /** @param {Digest} digest */
  constructor(digest) {
    this.#digest = digest;
  }

  /** @param {unknown} data @param {string} [encoding] */
  update(data, encoding) {
    update(this.#digest, data, encoding);
    return this;
  }

  /** A second call gives nothing, and does not throw. @param {unknown} [encoding] */
  digest(encoding) {
    const bytes = this.#digest ? host.finishDigest(this.#digest) : new Uint8Array();
    this.#digest = undefined;
    return output(bytes, encoding);
  }
}

for (const { prototype } of [Hash, Hmac]) defineUnsupported(prototype, "hash.", "end on once pipe read setEncoding write");

/** @param {string} algorithm @param {any} options @param {string} message for an algorithm that is unknown */
function openHash(algorithm, options, message) {
  expectType("algorithm", "string", algorithm);
  if (options?.outputLength !== undefined) throw createUnsupportedError("the hash option outputLength");
  const digest = host.digest(algorithm);
  if (!digest) throw new Error(message);
  return digest;
}

/** @param {string} algorithm @param {Uint8Array} key */
function openHmac(algorithm, key) {
  const digest = host.digest(algorithm, key);
  if (!digest) throw coded(TypeError, "ERR_CRYPTO_INVALID_DIGEST", `Invalid digest: ${algorithm}`);
  return digest;
}

/** @param {string} algorithm @param {unknown} [options] */
const createHash = (algorithm, options) => new Hash(openHash(algorithm, options, "Digest method not supported"));

/** @param {string} algorithm @param {unknown} key @param {any} [options] */
function createHmac(algorithm, key, options) {
  expectType("hmac", "string", algorithm);
  const kinds = "ArrayBuffer, Buffer, TypedArray, DataView, KeyObject, or CryptoKey";
  return new Hmac(openHmac(algorithm, input("key", key, kinds, options?.encoding)));
}

/** @param {string} algorithm @param {unknown} data @param {any} [options] or only the encoding */
function hash(algorithm, data, options) {
  const encoding = (typeof options === "string" ? options : options?.outputEncoding) ?? "hex";
  if (encoding !== "buffer" && !findCodec(encoding)) throw invalidValue("outputEncoding", encoding);
  const digest = openHash(algorithm, options, `Digest method ${String(algorithm)} is not supported`);
  host.updateDigest(digest, input("input", data, VIEWS));
  return output(host.finishDigest(digest), encoding);
}

/**
 * Checks the arguments, and gives them as the host takes them.
 * @param {any[]} args
 * @returns {[string, Uint8Array, Uint8Array, number, number]}
 */
function pbkdf2Arguments([password, salt, iterations, keylen, digest]) {
  expectType("digest", "string", digest);
  const kinds = `ArrayBuffer, ${VIEWS}`;
  const inputs = /** @type {const} */ ([input("password", password, kinds), input("salt", salt, kinds)]);
  expectInteger("iterations", iterations, 1, MAX_INT);
  expectInteger("keylen", keylen, 0, MAX_INT);
  openHmac(digest, new Uint8Array());
  return [digest, ...inputs, iterations, keylen];
}

const noKey = () => new Error("PBKDF2 derivation failed");

/** @param {any[]} args */
function pbkdf2Sync(...args) {
  const key = host.pbkdf2(undefined, ...pbkdf2Arguments(args));
  if (key.length === 0) throw noKey();
  return output(key);
}

/** @param {any[]} args */
function pbkdf2(...args) {
  const checked = pbkdf2Arguments(typeof args[4] === "function" ? args.slice(0, 4) : args);
  const callback = args[5];
  expectType("callback", "function", callback);
  const deliver = (/** @type {Uint8Array} */ key) => (key.length ? callback(null, output(key)) : callback(noKey()));
  host.pbkdf2(host.task(host.ops.pbkdf2, callback, deliver), ...checked);
}

module.exports = { createHash, createHmac, hash, pbkdf2, pbkdf2Sync };
