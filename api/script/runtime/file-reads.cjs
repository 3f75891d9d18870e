// The three ways to read a file, with the checks of their arguments.
"use strict";

const { exists, readError } = require("./files.cjs");

const errors = () => require("./errors.cjs");

/** @param {any} path @returns {string} */
function pathFrom(path) {
  let text = path;
  if (path instanceof Uint8Array) text = host.decodeUtf8(path);
  else if (path?.href && path.protocol) text = require("./url.cjs").fileURLToPath(path);
  if (Number.isInteger(text) && text >= 0) throw errors().createUnsupportedError("file descriptors");
  if (typeof text !== "string") {
    throw errors().invalidType("path", "of type string or an instance of Buffer or URL", path);
  }
  if (text.includes("\0")) {
    throw errors().invalidValue("path", path, "must be a string, Uint8Array, or URL without null bytes");
  }
  return text;
}

/** @param {any} options @returns {{ encoding?: string, signal?: any, isText: boolean }} */
function optionsFrom(options) {
  if (typeof options === "string") options = { encoding: options };
  else if (options == null || typeof options === "function") options = {};
  if (typeof options !== "object") throw errors().invalidType("options", "one of type string or object", options);
  const { encoding, signal, flag } = options;
  const isText = encoding === "utf8" || encoding === "utf-8"; // which needs no Buffer
  if (encoding && !isText && encoding !== "buffer" && !require("./codecs.cjs").findCodec(encoding)) {
    throw errors().invalidValue("encoding", encoding, "is invalid encoding");
  }
  if (signal !== undefined) errors().expectSignal("options.signal", signal);
  if (flag && flag !== "r") throw errors().createUnsupportedError('file flags other than "r"');
  if (options.buffer !== undefined) throw errors().createUnsupportedError("reading into a given buffer");
  return { encoding, signal, isText };
}

/**
 * @param {ReturnType<Host["readSync"]>} result
 * @param {string} path
 * @param {string | undefined} encoding
 * @param {boolean} isSync
 */
function contentFrom(result, path, encoding, isSync) {
  if (typeof result === "string") return result;
  if (!(result instanceof Uint8Array)) throw readError(result, path, isSync);
  const buffer = require("./buffer.cjs").Buffer.from(result.buffer);
  return encoding ? buffer.toString(encoding) : buffer;
}

/** @param {unknown} path @param {unknown} [options] */
function readFileSync(path, options) {
  const { encoding, isText } = optionsFrom(options);
  const name = pathFrom(path);
  return contentFrom(host.readSync(name, isText), name, encoding, true);
}

/** @param {unknown} path @param {unknown} options @param {any} [callback] */
function readFile(path, options, callback) {
  callback ||= options;
  if (typeof callback !== "function") errors().expectType("cb", "function", callback);
  const { encoding, signal, isText } = optionsFrom(options);
  const abortError = () => new (errors().AbortError)(signal.reason);
  if (signal?.aborted) return void callback(abortError());
  const name = pathFrom(path);
  const task = host.task(host.ops.readFile, callback, (result) => {
    if (signal?.aborted) return callback(abortError());
    let content;
    try {
      content = contentFrom(result, name, encoding, false);
    } catch (error) {
      return callback(error);
    }
    callback(null, content);
  });
  host.read(task, name, isText);
}

/** @param {unknown} path */
function existsSync(path) {
  let name;
  try {
    name = typeof path === "number" ? undefined : pathFrom(path);
  } catch {
    // As in Node.js, an invalid path does not exist.
  }
  return name !== undefined && exists(name);
}

module.exports = { readFile, readFileSync, existsSync };
