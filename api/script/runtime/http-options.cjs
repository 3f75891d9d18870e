// The arguments of http.get and https.get.
"use strict";

const { coded, expectSignal, expectType, createUnsupportedError } = require("./errors.cjs");
const { isToken } = require("./request.cjs");
const { URL } = require("./url.cjs");

const LACKED = `ca cert checkServerIdentity ciphers createConnection family insecureHTTPParser key localAddress
  localPort lookup maxHeaderSize maxVersion minVersion pfx secureContext servername socketPath`;

/** @param {any} options */
function refuseLacked(options) {
  const { method, agent, rejectUnauthorized, setHost } = options;
  if (method && `${method}`.toUpperCase() !== "GET") throw createUnsupportedError(`the HTTP method ${method}`);
  const name =
    LACKED.split(/\s+/).find((key) => options[key]) ??
    (agent ? "agent" : rejectUnauthorized === false ? "rejectUnauthorized" : setHost === false && "setHost");
  if (name) throw createUnsupportedError(`the request option ${name}`);
}

/** @param {any} given @returns {[string, string][]} */
function headersFrom(given) {
  if (Array.isArray(given)) throw createUnsupportedError("request headers as an array");
  const byKey = new Map(Object.entries(given ?? {}).map((pair) => [pair[0].toLowerCase(), pair]));
  return [...byKey].flatMap(([key, [name, value]]) => {
    if (!isToken(name)) {
      throw coded(TypeError, "ERR_INVALID_HTTP_TOKEN", `Header name must be a valid HTTP token ["${name}"]`);
    }
    if (value === undefined) {
      throw coded(TypeError, "ERR_HTTP_INVALID_HEADER_VALUE", `Invalid value "undefined" for header "${name}"`);
    }
    const texts = [value].flat().map(String);
    if (texts.some((text) => /[^\t -~\x80-\xff]/.test(text))) {
      throw coded(TypeError, "ERR_INVALID_CHAR", `Invalid character in header content ["${name}"]`);
    }
    const lines = key === "cookie" ? [texts.join("; ")] : texts;
    return lines.map((text) => /** @type {[string, string]} */ ([name, text]));
  });
}

/** @param {InstanceType<typeof URL>} url */
function optionsOf({ protocol, hostname, port, pathname, search, username, password }) {
  const auth = username || password ? decodeURIComponent(`${username}:${password}`) : undefined;
  return { protocol, hostname, port, path: pathname + search, auth };
}

/** @param {string} protocol @param {any[]} args a URL, options or both, and perhaps a callback */
function readArguments(protocol, args) {
  if (typeof args[0] === "string") args[0] = new URL(args[0]);
  const options = args[0] instanceof URL ? optionsOf(args.shift()) : /** @type {any} */ ({});
  if (typeof args[0] !== "function") Object.assign(options, args.shift());
  refuseLacked(options);
  const { auth, signal, timeout } = options;
  const path = `${options.path || "/"}`;
  if (/[^!-\xff]/.test(path)) {
    throw coded(TypeError, "ERR_UNESCAPED_CHARACTERS", "Request path contains unescaped characters");
  }
  if (!path.startsWith("/")) throw createUnsupportedError("request paths that do not begin with /");
  if (options.protocol && options.protocol !== protocol) {
    const message = `Protocol "${options.protocol}" not supported. Expected "${protocol}"`;
    throw coded(TypeError, "ERR_INVALID_PROTOCOL", message);
  }
  if (timeout !== undefined) expectType("timeout", "number", timeout);
  expectSignal("options.signal", signal || undefined);
  const name = `${options.hostname || options.host || "localhost"}`;
  const hostname = name.includes(":") && !name.startsWith("[") ? `[${name}]` : name;
  const headers = headersFrom(options.headers);
  if (auth && !headers.some(([key]) => key.toLowerCase() === "authorization")) {
    headers.push(["Authorization", `Basic ${require("./buffer.cjs").Buffer.from(auth).toString("base64")}`]);
  }
  const target = { protocol, hostname, port: `${options.port || ""}`, path };
  return { target, headers, signal, timeout, callback: args[0] };
}

module.exports = { readArguments };
