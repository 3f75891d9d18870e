// The fs/promises module.
"use strict";

const { defineUnsupported } = require("./errors.cjs");
const { lazy } = require("./lazy.cjs");
const reads = require("./file-reads.cjs");

/** @param {unknown} path @param {unknown} [options] */
const readFile = (path, options) =>
  new Promise((resolve, reject) => {
    /** @param {unknown} error @param {unknown} content */
    const settle = (error, content) => (error ? reject(error) : resolve(content));
    reads.readFile(path, options, settle);
  });

module.exports = defineUnsupported(
  { readFile },
  "fs.promises.",
  `access appendFile chmod chown copyFile cp glob lchmod lchown link lstat lutimes mkdir mkdtemp mkdtempDisposable
   mkstemp open opendir readdir readlink realpath rename rm rmdir stat statfs symlink truncate unlink utimes watch
   writeFile`,
);
lazy(module.exports, "constants", () => require("./fs.cjs").constants);
