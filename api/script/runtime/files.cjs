// What fs and the module loader share: the errors of a read, and a file's text.
"use strict";

/** Where Node's words are not the system's. @type {Record<string, string>} */
const WORDS = {
  EISDIR: "illegal operation on a directory",
  ELOOP: "too many symbolic links encountered",
  ENAMETOOLONG: "name too long",
};

/** @param {string} code */
const isDenied = (code) => code === "EXDEV" || code === "EOPNOTSUPP";

/** @param {string} path @param {string} why */
function createDeniedError(path, why) {
  const error = require("./errors.cjs").coded(Error, "ERR_ACCESS_DENIED", `Cannot read '${path}': ${why}`);
  return require("./unsupported.cjs").recordUnsupported(Object.assign(error, { path }), path);
}

/** @param {IoFailure} failure @param {string} path @returns {Error} */
function readError({ errno, code, why }, path, isSync = true) {
  if (isDenied(code)) return createDeniedError(path, why);
  const syscall = code === "EISDIR" ? "read" : "open";
  const words = WORDS[code] ?? why[0].toLowerCase() + why.slice(1);
  const message = `${code}: ${words}, ${syscall}`;
  // By the time a read fails, readFileSync in Node.js has only a descriptor.
  if (isSync && syscall === "read") return Object.assign(new Error(message), { errno, code, syscall });
  const error = Object.assign(new Error(`${message} '${path}'`), { errno, code, syscall, path });
  // The size limit is loopscope's own.
  return code === "EFBIG" ? require("./unsupported.cjs").recordUnsupported(error, path) : error;
}

const NO_REGULAR_FILE = ["ENOENT", "ENOTDIR", "EISDIR", "ENODEV", "ENXIO", "ENAMETOOLONG"];

/** Undefined if there is no such regular file. @param {string} path */
function readText(path) {
  const result = /** @type {string | IoFailure} */ (host.readSync(path, true));
  if (typeof result === "string") return result;
  if (NO_REGULAR_FILE.includes(result.code)) return undefined;
  throw readError(result, path);
}

/** Throws if `path` is denied, since it may exist. @param {string} path */
function exists(path) {
  const failure = host.checkExists(path);
  if (failure && isDenied(failure.code)) throw readError(failure, path);
  return !failure;
}

module.exports = { createDeniedError, readError, readText, exists };
