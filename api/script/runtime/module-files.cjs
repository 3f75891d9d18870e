// What loading reads from the root: source files, and each package.json once.
"use strict";

const { coded, createUnsupportedError } = require("./errors.cjs");
const files = require("./files.cjs");
const { extensionOf, getDisplayName, isInRoot, join } = require("./module-paths.cjs");
const { folderOf } = require("./modules.cjs");

/**
 * @typedef {object} Package
 * @property {string} folder
 * @property {string} file its package.json
 * @property {Record<string, any>} fields
 */

const hasRoot = host.checkExists(".")?.code !== "EOPNOTSUPP";

/** @param {string} path */
const read = (path) => (hasRoot && !path.includes("\0") ? files.readText(path)?.replace(/^\ufeff/, "") : undefined);

/** @param {string} path */
const isFile = (path) => read(path) !== undefined;

/** @param {string} path */
const exists = (path) => hasRoot && files.exists(path);

/**
 * Without a root, the module may well exist, so the error counts as a denied path.
 * @param {"MODULE_NOT_FOUND" | "ERR_MODULE_NOT_FOUND"} code @param {string} message @param {string} specifier
 */
function notFound(code, message, specifier) {
  const text = hasRoot ? message : message.replace(/$/m, ": this server reads no files without --root");
  const error = code === "MODULE_NOT_FOUND" ? Object.assign(new Error(text), { code }) : coded(Error, code, text);
  return hasRoot ? error : require("./unsupported.cjs").recordUnsupported(error, specifier);
}

/** @param {string} path */
function sourceOf(path) {
  const text = read(path);
  if (text === undefined) throw notFound("MODULE_NOT_FOUND", `Cannot find module '${path}'`, path);
  return text;
}

/** @type {Map<string, Package | undefined>} */
const packages = new Map();

/** @param {string} folder @returns {Package | undefined} */
function packageIn(folder) {
  const file = join(folder, "package.json");
  if (!packages.has(file)) {
    const text = read(file);
    try {
      packages.set(file, text === undefined ? text : { folder, file, fields: JSON.parse(text) ?? {} });
    } catch {
      throw coded(Error, "ERR_INVALID_PACKAGE_CONFIG", `Invalid package config ${file}.`);
    }
  }
  return packages.get(file);
}

/** The package that a folder's files belong to. @param {string} folder @returns {Package | undefined} */
function packageAround(folder) {
  if (folder.endsWith("/node_modules") || !isInRoot(folder)) return undefined;
  return packageIn(folder) ?? (folder === "/" ? undefined : packageAround(folderOf(folder)));
}

/** Undefined if only the text can tell. @param {string} path @returns {"commonjs" | "module" | undefined} */
function declaredType(path) {
  const extension = extensionOf(path);
  if (extension === ".node") throw createUnsupportedError("native addons");
  if (/^\.[cm]?ts$/.test(extension)) throw createUnsupportedError("TypeScript");
  if (extension === ".cjs") return "commonjs";
  if (extension === ".mjs") return "module";
  const type = extension === ".js" || extension === "" ? packageAround(folderOf(path))?.fields.type : undefined;
  return type === "commonjs" || type === "module" ? type : undefined;
}

const MAY_BE_MODULE = /\b(?:import|export|await|(?:const|let|class)\s+(?:require|module|exports|__\w+name))\b/;

/** Undefined if the file is an ES module. @param {string} path */
function compileCommonJs(path) {
  const type = declaredType(path);
  if (type === "module") return undefined;
  const text = sourceOf(path);
  try {
    return host.compile(text, getDisplayName(path));
  } catch (error) {
    if (type || !(error instanceof SyntaxError) || !MAY_BE_MODULE.test(text)) throw error;
  }
}

module.exports = { isFile, exists, notFound, sourceOf, packageIn, packageAround, compileCommonJs };
