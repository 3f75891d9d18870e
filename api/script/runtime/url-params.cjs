// URLSearchParams.
"use strict";

const { coded, expectType } = require("./errors.cjs");
const { cut, decode, encode } = require("./url-parser.cjs");
const { custom, expectArguments, invalidThis, publish } = require("./web.cjs");

/** @typedef {[name: string, value: string]} Pair */

/** @param {unknown} value */
const textOf = (value) => `${value}`.toWellFormed();

/** @param {string} query @returns {Pair[]} */
const parseQuery = (query) =>
  query
    .replaceAll("+", " ")
    .split("&")
    .filter(Boolean)
    .map((field) => cut(field, "="))
    .map(([name, value = ""]) => [decode(name), decode(value)]);

/** @param {string} text */
const escape = (text) => encode(text, /[^\w*. -]+/g).replaceAll(" ", "+");

/** @param {any} item @returns {Pair} */
function pairOf(item) {
  const parts = Object(item) === item && typeof item[Symbol.iterator] === "function" ? [...item] : [];
  if (parts.length !== 2) {
    throw coded(TypeError, "ERR_INVALID_TUPLE", "Each query pair must be an iterable [name, value] tuple");
  }
  return [textOf(parts[0]), textOf(parts[1])];
}

/** @param {any} source @returns {Pair[]} */
function pairsOf(source) {
  if (Object(source) !== source) return parseQuery(textOf(source).replace(/^\?/, ""));
  const iterate = source[Symbol.iterator];
  if (typeof iterate === "function") return Array.from(source, pairOf);
  if (iterate !== undefined && iterate !== null) {
    throw coded(TypeError, "ERR_ARG_NOT_ITERABLE", "Query pairs must be iterable");
  }
  const keys = Reflect.ownKeys(source).filter((key) => Object.prototype.propertyIsEnumerable.call(source, key));
  // Two keys may be one once they are well formed.
  return [...new Map(keys.map((key) => [textOf(key), textOf(source[key])]))];
}

/** @param {unknown} value @param {any} options @returns {string} */
const show = (value, options) => require("./inspect.cjs").inspect(value, options);

/** @type {(params: unknown) => Pair[]} */
let pairsIn;
/**
 * Makes `params` hold a URL's query, and tell that URL of changes.
 * @type {(params: URLSearchParams, query: string, onChange: () => void) => void}
 */
let attach;

class ParamsIterator extends /** @type {abstract new () => IteratorObject<any>} */ (Iterator) {
  #params;
  #pick;
  #at = 0;

  /** @param {unknown} params @param {(pair: Pair) => unknown} pick */
  constructor(params, pick) {
    super();
    pairsIn(params);
    this.#params = params;
    this.#pick = pick;
  }

  /** @returns {IteratorResult<unknown, undefined>} */
  next() {
    if (!(#at in Object(this))) invalidThis("URLSearchParamsIterator");
    const pairs = pairsIn(this.#params);
    if (this.#at >= pairs.length) return { value: undefined, done: true };
    return { value: this.#pick(pairs[this.#at++]), done: false };
  }

  /** @param {number} depth @param {any} options */
  [custom](depth, options) {
    if (depth < 0) return "[Object]";
    const items = pairsIn(this.#params).slice(this.#at).map(this.#pick);
    const texts = items.map((item) => show(item, options));
    const inside = show(items, options).includes("\n") ? `\n  ${texts.join(",\n  ")}` : ` ${texts.join(", ")}`;
    return `URLSearchParams Iterator {${inside} }`;
  }
}
Object.defineProperty(ParamsIterator, "name", { value: "URLSearchParams Iterator" });

class URLSearchParams {
  #pairs;
  /** @type {(() => void) | undefined} */
  #onChange;

  static {
    pairsIn = (params) => (#pairs in Object(params) ? Object(params).#pairs : invalidThis("URLSearchParams"));
    attach = (params, query, onChange) => {
      params.#pairs = parseQuery(query);
      params.#onChange = onChange;
    };
  }

  /** @param {unknown} source */
  constructor(source = "") {
    this.#pairs = pairsOf(source);
  }

  /** @param {Pair[]} pairs */
  #replace(pairs) {
    this.#pairs = pairs;
    this.#onChange?.();
  }

  get size() {
    return pairsIn(this).length;
  }

  /** @param {string} name @param {string} value */
  append(name, value) {
    const pairs = pairsIn(this);
    expectArguments(arguments.length, "name", "value");
    pairs.push([textOf(name), textOf(value)]);
    this.#replace(pairs);
  }

  /** @param {string} name @param {string} [value] */
  delete(name, value = undefined) {
    const pairs = pairsIn(this);
    const matches = matcher(arguments.length, name, value);
    this.#replace(pairs.filter((pair) => !matches(pair)));
  }

  /** @param {string} name */
  get(name) {
    return pairsIn(this).find(matcher(arguments.length, name))?.[1] ?? null;
  }

  /** @param {string} name */
  getAll(name) {
    return pairsIn(this).filter(matcher(arguments.length, name)).map((pair) => pair[1]);
  }

  /** @param {string} name @param {string} [value] */
  has(name, value = undefined) {
    return pairsIn(this).some(matcher(arguments.length, name, value));
  }

  /** @param {string} name @param {string} value */
  set(name, value) {
    const pairs = pairsIn(this);
    expectArguments(arguments.length, "name", "value");
    const pair = pairOf([name, value]);
    const first = pairs.findIndex((other) => other[0] === pair[0]);
    const others = pairs.filter((other) => other[0] !== pair[0]);
    this.#replace(others.toSpliced(first < 0 ? others.length : first, 0, pair));
  }

  sort() {
    const pairs = pairsIn(this);
    this.#replace(pairs.sort(([a], [b]) => (a < b ? -1 : a > b ? 1 : 0)));
  }

  entries() {
    return new ParamsIterator(this, (pair) => [...pair]);
  }

  /** @param {Function} callback @param {unknown} [receiver] */
  forEach(callback, receiver = undefined) {
    const entries = new ParamsIterator(this, (pair) => pair);
    expectType("callback", "function", callback);
    for (const [name, value] of /** @type {Iterable<Pair>} */ (entries)) callback.call(receiver, value, name, this);
  }

  keys() {
    return new ParamsIterator(this, (pair) => pair[0]);
  }

  values() {
    return new ParamsIterator(this, (pair) => pair[1]);
  }

  toString() {
    return pairsIn(this).map((pair) => pair.map(escape).join("=")).join("&");
  }

  /** @param {number} depth @param {any} options */
  [custom](depth, options) {
    /** @param {any} options */
    const texts = (options) => pairsIn(this).map((pair) => pair.map((text) => show(text, options)).join(" => "));
    const line = texts({ ...options, colors: false }).join(", ");
    if (depth < 0) return "[Object]";
    if (line === "") return `${this.constructor.name} {}`;
    const gap = line.length > options?.breakLength ? "\n  " : " ";
    return `${this.constructor.name} {${gap}${texts(options).join(`,${gap}`)} }`;
  }
}

/** @param {number} count of arguments @param {unknown} name @param {unknown} [value] any, if undefined */
function matcher(count, name, value) {
  expectArguments(count, "name");
  const wanted = [textOf(name), value === undefined ? value : textOf(value)];
  return (/** @type {Pair} */ pair) => pair[0] === wanted[0] && (value === undefined || pair[1] === wanted[1]);
}

publish(URLSearchParams, ParamsIterator);
const iterate = { value: URLSearchParams.prototype.entries, writable: true, configurable: true };
Object.defineProperty(URLSearchParams.prototype, Symbol.iterator, iterate);

module.exports = { URLSearchParams, attach };
