// What fetch and http.get share: one GET request, whose reply comes in parts.
"use strict";

const { latin1 } = require("./codecs.cjs");

/** @typedef {{ version: string, status: number, reason: string, headers: [string, string][] }} Head */
/** @typedef {Omit<ReplyPart, "head"> & { head?: Head }} Part */

/** @param {Uint8Array} bytes @returns {Head} */
function parseHead(bytes) {
  const [first, ...lines] = latin1.decode(bytes).split(/\r?\n(?![ \t])/);
  const [, version = "", status, reason = ""] = /^HTTP\/(\S+) +(\d+) ?(.*)/.exec(first) ?? [];
  /** @type {Head["headers"]} */
  const headers = [];
  for (const line of lines) {
    const colon = line.indexOf(":");
    if (colon > 0) headers.push([line.slice(0, colon), trimValue(line.slice(colon + 1).replace(/\r?\n/g, ""))]);
  }
  return { version, status: Number(status), reason, headers };
}

/** A header's value, without the white space around it. @param {string} value */
const trimValue = (value) => /[^ \t\r\n](?:.*[^ \t\r\n])?/s.exec(value)?.[0] ?? "";

/** @param {string} name */
const isToken = (name) => /^[\w!#$%&'*+.^`|~-]+$/.test(name);

/**
 * Gives a function that aborts the request. If it may not be made, `onPart` hears so at once.
 * @param {number} op
 * @param {unknown} subject the script's callback, if it has one
 * @param {string} url
 * @param {Iterable<[string, string]>} headers
 * @param {(part: Part) => void} onPart
 */
function request(op, subject, url, headers, onPart) {
  const task = host.task(op, subject, (/** @type {ReplyPart} */ part) => {
    if (part.failure) host.abort(task);
    onPart({ ...part, head: part.head && parseHead(part.head) });
  });
  const lines = Array.from(headers, ([name, value]) => `${name}:${value}\n`);
  const failure = host.get(task, url, latin1.encode(lines.join("")));
  if (failure) onPart({ failure, isOver: true });
  return () => host.abort(task);
}

/** @param {string} message @param {string} code */
const errorWith = (message, code) => Object.assign(new Error(message), { code });

/** @param {IoFailure} failure @param {{ hostname: string, port: string, protocol: string }} url */
function requestError({ errno, code, why, deniedName }, { hostname, port, protocol }) {
  if (code === "") return errorWith(why, "ERR_LOOPSCOPE_REQUEST");
  if (deniedName) return require("./unsupported.cjs").recordUnsupported(errorWith(why, "ERR_ACCESS_DENIED"), deniedName);
  if (code === "ECONNRESET") return errorWith("socket hang up", code);
  if (code === "ENOENT") {
    const fields = { errno: -3008, code: "ENOTFOUND", syscall: "getaddrinfo", hostname };
    return Object.assign(new Error(`getaddrinfo ENOTFOUND ${hostname}`), fields);
  }
  const peer = { address: hostname.replace(/[[\]]/g, ""), port: Number(port || (protocol === "https:" ? 443 : 80)) };
  const error = new Error(`connect ${code} ${peer.address}:${peer.port}`);
  return Object.assign(error, { errno, code, syscall: "connect" }, peer);
}

/** @param {Uint8Array[]} chunks */
function joinChunks(chunks) {
  const whole = new Uint8Array(chunks.reduce((sum, chunk) => sum + chunk.length, 0));
  chunks.reduce((offset, chunk) => (whole.set(chunk, offset), offset + chunk.length), 0);
  return whole;
}

/** As process.nextTick, which the script may have replaced. @param {(result?: any) => void} run */
const nextTick = (run) => host.schedule(host.task(host.ops.nextTick, undefined, run));

module.exports = { request, requestError, errorWith, nextTick, isToken, trimValue, joinChunks };
