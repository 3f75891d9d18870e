// The url module: URL, and the conversions to and from file paths.
"use strict";

const { coded, expectType, invalidType, createUnsupportedError, defineUnsupported } = require("./errors.cjs");
const { URLSearchParams, attach } = require("./url-params.cjs");
const parser = require("./url-parser.cjs");
const { custom, expectArguments, publish, showAs } = require("./web.cjs");

const { UNSAFE, encode, hostOf, isSpecial, parse, withoutBreaks } = parser;

/** @typedef {import("./url-parser.cjs").Parts} Parts */

/** @param {unknown} value */
const textOf = (value) => `${value}`.toWellFormed();

/** @param {unknown} input @param {unknown} base */
function resolve(input, base) {
  const text = textOf(input);
  const parts = base === undefined ? undefined : parse(textOf(base));
  return parts === null ? null : parse(text, parts);
}

/** @param {unknown} input @param {unknown} [base] @returns {never} */
function refuse(input, base) {
  const error = Object.assign(new TypeError("Invalid URL"), { code: "ERR_INVALID_URL", input: `${input}` });
  throw base === undefined ? error : Object.assign(error, { base: `${base}` });
}

/** Whether it may have a user and a port. @param {Parts} url */
const hasServer = (url) => Boolean(url.host) && url.scheme !== "file";

/** @param {Parts} url @param {string} text anything after the digits is dropped */
function setPort(url, text) {
  const digits = /^\d+/.exec(text)?.[0];
  if (digits) url.port = parser.parsePort(digits, url.scheme) ?? url.port;
}

/** @param {Parts} url @param {string} text @param {boolean} takesPort */
function setHost(url, text, takesPort) {
  if (typeof url.path === "string") return;
  const [authority] = withoutBreaks(text).split(isSpecial(url.scheme) ? /[/?#\\]/ : /[/?#]/, 1);
  const [name, port] = url.scheme === "file" ? [authority] : parser.splitPort(authority);
  if (port !== undefined && (!takesPort || name === "")) return;
  if (name === "" && (url.username || url.password || url.port)) return;
  const parsed = parser.parseHost(name, url.scheme);
  if (parsed === null) return;
  url.host = parsed;
  if (port) setPort(url, port);
}

class URL {
  /** @type {Parts} */
  #parts;
  /** @type {InstanceType<typeof URLSearchParams> | undefined} */
  #params;
  /** The query is written only when it is read, or many appends would take quadratic time. */
  #isQueryStale = false;

  /** @param {unknown} input @param {unknown} [base] */
  constructor(input, base = undefined) {
    expectArguments(arguments.length, "url");
    this.#parts = resolve(input, base) ?? refuse(input, base);
  }

  /** @param {unknown} input @param {unknown} [base] */
  static canParse(input, base = undefined) {
    expectArguments(arguments.length, "url");
    return resolve(input, base) !== null;
  }

  /** @param {unknown} input @param {unknown} [base] */
  static parse(input, base = undefined) {
    expectArguments(arguments.length, "url");
    return resolve(input, base) && new URL(input, base);
  }

  #withQuery() {
    if (this.#isQueryStale) this.#parts.query = `${this.#params}` || null;
    this.#isQueryStale = false;
    return this.#parts;
  }

  #refreshParams() {
    this.#isQueryStale = false;
    if (this.#params) attach(this.#params, this.#parts.query ?? "", () => (this.#isQueryStale = true));
  }

  toString() {
    return parser.serialize(this.#withQuery());
  }

  get href() {
    return parser.serialize(this.#withQuery());
  }

  set href(value) {
    this.#parts = parse(textOf(value)) ?? refuse(value);
    this.#refreshParams();
  }

  get origin() {
    const inner = this.#parts.scheme === "blob" ? parse(this.pathname) : null;
    const url = inner && /^https?$/.test(inner.scheme) ? inner : this.#parts;
    return isSpecial(url.scheme) && url.scheme !== "file" ? `${url.scheme}://${hostOf(url)}` : "null";
  }

  get protocol() {
    return `${this.#parts.scheme}:`;
  }

  set protocol(value) {
    const url = this.#parts;
    const scheme = /^[a-z][a-z\d+.-]*(?=:|$)/i.exec(withoutBreaks(textOf(value)))?.[0].toLowerCase();
    if (!scheme || isSpecial(scheme) !== isSpecial(url.scheme) || url.scheme + url.host === "file") return;
    if (scheme === "file" && (url.username || url.password || url.port)) return;
    url.scheme = scheme;
    setPort(url, url.port);
  }

  get username() {
    return this.#parts.username;
  }

  set username(value) {
    const text = encode(textOf(value), UNSAFE.user);
    if (hasServer(this.#parts)) this.#parts.username = text;
  }

  get password() {
    return this.#parts.password;
  }

  set password(value) {
    const text = encode(textOf(value), UNSAFE.user);
    if (hasServer(this.#parts)) this.#parts.password = text;
  }

  get host() {
    return hostOf(this.#parts);
  }

  set host(value) {
    setHost(this.#parts, textOf(value), true);
  }

  get hostname() {
    return this.#parts.host ?? "";
  }

  set hostname(value) {
    setHost(this.#parts, textOf(value), false);
  }

  get port() {
    return this.#parts.port;
  }

  set port(value) {
    const text = textOf(value);
    if (text === "") this.#parts.port = "";
    else if (hasServer(this.#parts)) setPort(this.#parts, withoutBreaks(text));
  }

  get pathname() {
    return parser.pathOf(this.#parts);
  }

  set pathname(value) {
    const url = this.#parts;
    let text = withoutBreaks(textOf(value));
    if (typeof url.path === "string") return;
    if (isSpecial(url.scheme)) text = text.replaceAll("\\", "/");
    const mayBeEmpty = !isSpecial(url.scheme) && url.host !== null;
    url.path = text === "" && mayBeEmpty ? [] : parser.walk([], text.replace(/^\//, ""), url.scheme);
  }

  get search() {
    const { query } = this.#withQuery();
    return query ? `?${query}` : "";
  }

  set search(value) {
    const text = textOf(value);
    this.#parts.query = text ? parser.encodeQuery(withoutBreaks(text.replace(/^\?/, "")), this.#parts.scheme) : null;
    this.#refreshParams();
  }

  get searchParams() {
    if (!this.#params) {
      this.#params = new URLSearchParams();
      this.#refreshParams();
    }
    return this.#params;
  }

  get hash() {
    return this.#parts.fragment ? `#${this.#parts.fragment}` : "";
  }

  set hash(value) {
    const text = textOf(value);
    this.#parts.fragment = text ? encode(withoutBreaks(text.replace(/^#/, "")), UNSAFE.fragment) : null;
  }

  toJSON() {
    return parser.serialize(this.#withQuery());
  }

  /** @param {number} depth @param {any} options */
  [custom](depth, options) {
    const keys = "href origin protocol username password host hostname port pathname search searchParams hash";
    const fields = Object.fromEntries(keys.split(" ").map((key) => [key, Reflect.get(this, key)]));
    return showAs(this, depth < 0 ? {} : fields, depth < 0 ? {} : options);
  }
}

publish(URL);
defineUnsupported(URL, "URL.", "createObjectURL revokeObjectURL");

/** @param {any} options */
function expectPosix(options) {
  if (options?.windows) throw createUnsupportedError("Windows paths");
}

/** @param {string | URL} input @param {unknown} [options] */
function fileURLToPath(input, options = undefined) {
  expectPosix(options);
  const url = typeof input === "string" ? new URL(input) : input;
  if (!(url instanceof URL)) throw invalidType("path", "of type string or an instance of URL", url);
  if (url.protocol !== "file:") throw coded(TypeError, "ERR_INVALID_URL_SCHEME", "The URL must be of scheme file");
  if (url.hostname !== "") {
    throw coded(TypeError, "ERR_INVALID_FILE_URL_HOST", 'File URL host must be "localhost" or empty on linux');
  }
  if (/%2f/i.test(url.pathname)) {
    const error = coded(TypeError, "ERR_INVALID_FILE_URL_PATH", "File URL path must not include encoded / characters");
    throw Object.assign(error, { input: url });
  }
  return decodeURIComponent(url.pathname);
}

/** @param {string} path @param {unknown} [options] */
function pathToFileURL(path, options = undefined) {
  expectType("path", "string", path);
  expectPosix(options);
  const absolute = require("./path.cjs").resolve(path);
  const slash = path.endsWith("/") && absolute !== "/" ? "/" : "";
  return new URL(`file://${encode(absolute, /[^!-~]+|[#%?[\\\]^|~]/g)}${slash}`);
}

module.exports = { URL, URLSearchParams, fileURLToPath, pathToFileURL };
defineUnsupported(module.exports, "url.", "Url parse resolve resolveObject format");
defineUnsupported(module.exports, "url.", "URLPattern domainToASCII domainToUnicode fileURLToPathBuffer urlToHttpOptions");
