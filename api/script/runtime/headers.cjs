// The Headers class of fetch.
"use strict";

const { isToken, trimValue } = require("./request.cjs");
const { custom, publish, showAs } = require("./web.cjs");

/** @param {unknown} name @param {string} method */
function keyFrom(name, method) {
  const text = `${name}`;
  if (!isToken(text)) throw new TypeError(`Headers.${method}: "${text}" is an invalid header name.`);
  return text.toLowerCase();
}

/** @param {unknown} value @param {string} method */
function valueFrom(value, method) {
  const text = trimValue(`${value}`);
  if (/[\0\r\n\u0100-\uffff]/.test(text)) {
    throw new TypeError(`Headers.${method}: "${text}" is an invalid header value.`);
  }
  return text;
}

/** Headers that came with a reply, and so cannot be changed. @type {(pairs: [string, string][]) => Headers} */
let replyHeaders;

class Headers {
  /** @type {Map<string, string[]>} */
  #values = new Map();
  #isFixed = false;

  static {
    replyHeaders = (pairs) => {
      const headers = new Headers();
      for (const [name, value] of pairs) headers.#add(name.toLowerCase(), value);
      headers.#isFixed = true;
      return headers;
    };
  }

  /** @param {any} [init] */
  constructor(init = {}) {
    if (Object(init) !== init) throw new TypeError("Headers constructor: expected an object, or a list of pairs.");
    for (const pair of Symbol.iterator in init ? init : Object.entries(init)) {
      if (Object(pair) !== pair || pair.length !== 2) {
        throw new TypeError(`Headers constructor: expected name/value pair to be length 2, found ${pair?.length}.`);
      }
      this.#add(keyFrom(pair[0], "append"), valueFrom(pair[1], "append"));
    }
  }

  get #changeable() {
    if (this.#isFixed) throw new TypeError("immutable");
    return this.#values;
  }

  /** @param {string} key @param {string} value */
  #add(key, value) {
    if (!this.#changeable.get(key)?.push(value)) this.#values.set(key, [value]);
  }

  /** @param {string} key */
  #joined(key) {
    return this.#values.get(key)?.join(key === "cookie" ? "; " : ", ") ?? null;
  }

  /** @param {unknown} name @param {unknown} value */
  append(name, value) {
    this.#add(keyFrom(name, "append"), valueFrom(value, "append"));
  }

  /** @param {unknown} name @param {unknown} value */
  set(name, value) {
    this.#changeable.set(keyFrom(name, "set"), [valueFrom(value, "set")]);
  }

  /** @param {unknown} name */
  delete(name) {
    this.#changeable.delete(keyFrom(name, "delete"));
  }

  /** @param {unknown} name */
  get(name) {
    return this.#joined(keyFrom(name, "get"));
  }

  /** @param {unknown} name */
  has(name) {
    return this.#values.has(keyFrom(name, "has"));
  }

  getSetCookie() {
    return [...(this.#values.get("set-cookie") ?? [])];
  }

  /** @returns {Generator<[string, string]>} */
  *entries() {
    for (const key of [...this.#values.keys()].sort()) {
      for (const value of key === "set-cookie" ? this.getSetCookie() : [this.#joined(key)]) {
        if (value !== null) yield [key, value];
      }
    }
  }

  keys() {
    return this.entries().map(([key]) => key);
  }

  values() {
    return this.entries().map(([, value]) => value);
  }

  /** @param {Function} callback @param {unknown} [self] */
  forEach(callback, self) {
    for (const [key, value] of this) callback.call(self, value, key, this);
  }

  [Symbol.iterator]() {
    return this.entries();
  }

  /** @param {number} _ @param {unknown} options */
  [custom](_, options) {
    return showAs(this, Object.fromEntries(this.#values.keys().map((key) => [key, this.#joined(key)])), options);
  }
}

publish(Headers);

module.exports = { Headers, replyHeaders };
