// The main module, and Node's own modules by name. The module-*.cjs files load all others.
"use strict";

/** Each is a file here, or a member of one. @type {Record<string, string>} */
const BUILT_IN = {
  assert: "assert",
  "assert/strict": "assert strict",
  async_hooks: "async-hooks",
  buffer: "buffer",
  console: "console",
  crypto: "crypto",
  events: "events",
  fs: "fs",
  "fs/promises": "fs-promises",
  http: "http",
  https: "https",
  module: "module",
  path: "path",
  "path/posix": "path",
  "path/win32": "path win32",
  perf_hooks: "performance",
  process: "process",
  timers: "timers",
  "timers/promises": "timers-promises",
  url: "url",
  util: "util",
  "util/types": "types",
};

/** Undefined unless Node.js has it. @param {string} specifier */
function findBuiltIn(specifier) {
  const name = specifier.startsWith("node:") ? specifier.slice("node:".length) : specifier;
  if (Object.hasOwn(BUILT_IN, name)) {
    const [file, member] = BUILT_IN[name].split(" ");
    const exports = require(`./${file}.cjs`);
    return member ? exports[member] : exports;
  }
  if (require("./module.cjs").isBuiltin(specifier)) throw require("./errors.cjs").createUnsupportedError(`the module ${name}`, name);
}

/** @param {string} path */
const folderOf = (path) => path.slice(0, path.lastIndexOf("/")) || "/";

/** Where packages are looked for, nearest first. @param {string} folder @returns {string[]} */
function packageFolders(folder) {
  if (folder === "/") return ["/node_modules"];
  const above = packageFolders(folderOf(folder));
  return folder.endsWith("/node_modules") ? above : [`${folder}/node_modules`, ...above];
}

const loader = () => require("./module-require.cjs");

/** @type {Record<string, Module>} */
const cache = Object.create(null);
/** @type {Module | undefined} */
let main;

/** A CommonJS module. */
class Module {
  #parent;

  /** @param {string} filename @param {Module | null} [parent] */
  constructor(filename, parent) {
    this.id = filename;
    this.path = folderOf(filename);
    /** @type {any} */
    this.exports = {};
    this.filename = filename;
    this.loaded = false;
    /** @type {Module[]} */
    this.children = [];
    this.paths = packageFolders(this.path);
    this.#parent = parent;
  }

  get parent() {
    return this.#parent;
  }

  /** @param {string} id */
  require(id) {
    return (typeof id === "string" && findBuiltIn(id)) || loader().requireFrom(this, id);
  }
}

/** @param {Module} module */
function requireFor(module) {
  const require = (/** @type {string} */ id) => module.require(id);
  /** @param {string} request @param {{ paths?: string[] }} [options] */
  const resolve = (request, options) => loader().resolveFrom(module, request, options);
  resolve.paths = (/** @type {string} */ request) => loader().searchedFolders(module, request);
  return Object.assign(require, { resolve, main, cache });
}

/** @param {Module} module @param {Function} body @returns {() => void} */
const bindBody = (module, body) =>
  body.bind(module.exports, module.exports, requireFor(module), module, module.filename, module.path);

/**
 * Makes all that the main module needs, and gives the function that runs it.
 * @param {Function} body
 * @param {string} path absolute
 */
function prepareMain(body, path) {
  const module = (main = Object.assign(new Module(path, null), { id: "." }));
  cache[module.filename] = module;
  const runBody = bindBody(module, body);
  return () => {
    runBody();
    module.loaded = true;
  };
}

/** @param {"resolveImport" | "loadImport" | "fillImportMeta"} name @returns {(...args: any[]) => unknown} */
const inGraph =
  (name) =>
  (...args) =>
    Reflect.apply(require("./module-graph.cjs")[name], undefined, args);

module.exports = {
  findBuiltIn,
  folderOf,
  packageFolders,
  cache,
  Module,
  requireFor,
  bindBody,
  prepareMain,
  mainModule: () => main,
  resolveImport: inGraph("resolveImport"),
  loadImport: inGraph("loadImport"),
  fillImportMeta: inGraph("fillImportMeta"),
};
