// require, for all but Node's own modules.
"use strict";

const { coded, expectType, invalidValue } = require("./errors.cjs");
const { compileCommonJs, notFound, sourceOf } = require("./module-files.cjs");
const { getSettings, isPath, join } = require("./module-paths.cjs");
const { findRequired, rejectIfRelocated } = require("./module-resolve.cjs");
const { isBuiltin } = require("./module.cjs");
const { Module, bindBody, cache, findBuiltIn, folderOf } = require("./modules.cjs");

/** @typedef {InstanceType<typeof Module>} Loaded */

/** @param {string} name */
const unknownBuiltIn = (name) => coded(Error, "ERR_UNKNOWN_BUILTIN_MODULE", `No such built-in module: ${name}`);

/** A require in a busy function must not go to the disk each time. @type {Map<string, string | undefined>} */
const found = new Map();

/** @param {string} request @param {string} folder */
function findOnce(request, folder) {
  const key = `${folder}\0${request}`;
  if (!found.get(key)) found.set(key, findRequired(request, folder));
  return found.get(key);
}

/** @param {Loaded} parent @param {string} request @param {{ paths?: string[] }} [options] */
function resolveFrom(parent, request, { paths = [parent.path] } = {}) {
  expectType("request", "string", request);
  if (!Array.isArray(paths)) throw invalidValue("options.paths", paths);
  if (isBuiltin(request)) return request;
  rejectIfRelocated(request, parent.filename);
  for (const path of paths) {
    const filename = findOnce(request, folderOf(join(getSettings().workingDirectory, `${path}/`)));
    if (filename) return filename;
  }
  const requireStack = [];
  for (let /** @type {Loaded | null | undefined} */ at = parent; at; at = at.parent) requireStack.push(at.filename);
  const message = [`Cannot find module '${request}'\nRequire stack:`, ...requireStack].join("\n- ");
  throw Object.assign(notFound("MODULE_NOT_FOUND", message, request), { requireStack });
}

/** @param {Loaded} parent @param {string} request */
function searchedFolders(parent, request) {
  expectType("request", "string", request);
  if (isBuiltin(request)) return null;
  return request.startsWith(".") && isPath(request) ? [parent.path] : [...parent.paths];
}

/** @param {string} filename */
function readJson(filename) {
  const text = sourceOf(filename);
  try {
    return JSON.parse(text);
  } catch (/** @type {any} */ error) {
    error.message = `${filename}: ${error.message}`;
    throw error;
  }
}

/** @param {Loaded} module @param {Function} [body] */
function fill(module, body) {
  const { filename } = module;
  if (filename.endsWith(".json")) module.exports = readJson(filename);
  else if ((body ??= compileCommonJs(filename))) bindBody(module, body)();
  else fillFromEsModule(module);
}

/** It is out of the cache while it runs, since a cycle must get an error and not its exports so far. @param {Loaded} module */
function fillFromEsModule(module) {
  delete cache[module.filename];
  module.exports = require("./module-import.cjs").requireModule(module.filename);
  cache[module.filename] = module;
}

/**
 * Gives a file's exports. One that fails is forgotten, so that the next require runs it again.
 * @param {string} filename
 * @param {Loaded} [parent]
 * @param {Function} [body] if it is compiled already
 */
function load(filename, parent, body) {
  const known = cache[filename];
  const module = (cache[filename] ??= new Module(filename, parent));
  if (parent && !parent.children.includes(module)) parent.children.push(module);
  if (known) return known.exports;
  try {
    fill(module, body);
    module.loaded = true;
  } catch (error) {
    delete cache[filename];
    if (parent) parent.children = parent.children.filter((child) => child !== module);
    throw error;
  }
  return module.exports;
}

/** @param {Loaded} parent @param {string} id */
function requireFrom(parent, id) {
  expectType("id", "string", id);
  if (id === "") throw invalidValue("id", id, "must be a non-empty string");
  if (id.startsWith("node:")) throw unknownBuiltIn(id);
  const filename = resolveFrom(parent, id);
  return filename.startsWith("node:") ? findBuiltIn(filename) : load(filename, parent);
}

module.exports = { unknownBuiltIn, resolveFrom, searchedFolders, load, requireFrom };
