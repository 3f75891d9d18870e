// The path module: Debian's path-browserify, with Node's errors and what Node.js has added since.
"use strict";

const base = require("debian/path-browserify");
const { expectType, defineUnsupported } = require("./errors.cjs");

/**
 * @param {string} name
 * @param {string[]} parameters the strings that it needs
 * @returns {(...args: string[]) => any}
 */
const checked =
  (name, ...parameters) =>
  (...args) => {
    parameters.forEach((parameter, i) => expectType(parameter, "string", args[i]));
    return base[name](...args);
  };

const unchanged = (/** @type {unknown} */ path) => path;

const path = {
  /** @param {string[]} paths */
  resolve(...paths) {
    paths.forEach((each, i) => expectType(`paths[${i}]`, "string", each));
    return base.resolve(...paths);
  },

  /** @param {string[]} paths */
  join(...paths) {
    for (const each of paths) expectType("path", "string", each);
    return base.join(...paths);
  },

  /** @param {string} path @param {string} [suffix] */
  basename(path, suffix) {
    if (suffix !== undefined) expectType("suffix", "string", suffix);
    expectType("path", "string", path);
    return base.basename(path, suffix);
  },

  /** @param {any} parts */
  format(parts) {
    expectType("pathObject", "object", parts);
    const { root, dir, name, ext } = parts;
    return base.format({ root, dir, base: parts.base, name, ext: ext && ext[0] !== "." ? `.${ext}` : ext });
  },

  normalize: checked("normalize", "path"),
  isAbsolute: checked("isAbsolute", "path"),
  relative: checked("relative", "from", "to"),
  dirname: checked("dirname", "path"),
  extname: checked("extname", "path"),
  parse: checked("parse", "path"),
  toNamespacedPath: unchanged,
  _makeLong: unchanged,
  sep: "/",
  delimiter: ":",
};
defineUnsupported(path, "path.", "matchesGlob");

// Packages often take path.win32 as they load, and never call it.
const functions = Object.keys(path).filter((key) => key !== "sep" && key !== "delimiter");
const win32 = defineUnsupported({ sep: "\\", delimiter: ";" }, "path.win32.", functions.join(" "));
Object.assign(win32, { posix: path, win32 });

module.exports = Object.assign(path, { posix: path, win32 });
