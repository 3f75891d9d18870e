// The module graph: every imported module is a vertex, and its imports are the edges.
"use strict";

const { extensionOf, getDisplayName, getSettings, join, urlOf } = require("./module-paths.cjs");
const { findBuiltIn, folderOf } = require("./modules.cjs");
const { attributeToImport } = require("./unsupported.cjs");

/**
 * @typedef {object} Vertex
 * @property {string} name a file's display name with any query, or "node:name"
 * @property {string} path
 * @property {"module" | "commonjs" | "json" | "builtin"} format
 * @property {ModuleCode} code
 * @property {string} [text] of an ES module, until its imports are loaded
 * @property {(text?: string) => void} [exposeExports] of a built-in module, to be called for each importer
 * @property {Map<string, Vertex>} imports by specifier
 * @property {{ error: unknown }} [failure] the error from the first of its imports that failed to load
 * @property {Promise<void>} [evaluation] set during asynchronous evaluation, if it is the main module or import() started it
 */

const loadErrors = () => require("./errors.cjs");
const loadFiles = () => require("./module-files.cjs");
const loadResolver = () => require("./module-resolve.cjs");
const loadWrapper = () => require("./module-wrap.cjs");
const getCommonJsLoader = () => require("./module-require.cjs");

/** @type {Map<string, Vertex>} */
const vertices = new Map();

/** @param {Omit<Vertex, "imports">} fields @returns {Vertex} */
function addVertex(fields) {
  const vertex = { ...fields, imports: new Map() };
  vertices.set(fields.name, vertex);
  return vertex;
}

/** @param {string} name */
function loadBuiltIn(name) {
  const exports = findBuiltIn(name);
  if (!exports) throw getCommonJsLoader().unknownBuiltIn(name);
  return addVertex({ name, path: name, format: "builtin", ...loadWrapper().wrapBuiltIn(name, exports) });
}

/** @param {string} name @param {string} path @param {string} [text] */
function loadEsModule(name, path, text) {
  const existing = vertices.get(name);
  if (existing) return existing;
  text ??= loadFiles().sourceOf(path);
  return addVertex({ name, path, format: "module", text, code: host.compileModule(text, name, path) });
}

/** @param {string} name @param {string} path */
function loadFile(name, path) {
  const extension = extensionOf(path);
  if (extension === ".json") {
    const value = getCommonJsLoader().load(path);
    return addVertex({ name, path, format: "json", code: loadWrapper().wrapExports(name, ["default"], [], () => value) });
  }
  if (!/^(?:\.[cm]?[jt]s|\.node)?$/.test(extension)) {
    throw loadErrors().coded(TypeError, "ERR_UNKNOWN_FILE_EXTENSION", `Unknown file extension "${extension}" for ${path}`);
  }
  const body = loadFiles().compileCommonJs(path);
  if (!body) return loadEsModule(name, path);
  const members = require("./module-names.cjs").exportedNames(path);
  const loadExports = () => getCommonJsLoader().load(path, undefined, body);
  const code = loadWrapper().wrapExports(name, ["default", "module.exports"], members, loadExports);
  return addVertex({ name, path, format: "commonjs", code });
}

/** @param {string} path @param {ImportAttributeMap} attributes */
function checkAttributes(path, attributes = {}) {
  /** @param {string} code @param {string} reason */
  const createError = (code, reason) =>
    loadErrors().coded(TypeError, `ERR_IMPORT_ATTRIBUTE_${code}`, `Module "${path}" ${reason}`);
  const unsupported = Object.entries(attributes).find(([key, value]) => key !== "type" || value !== "json");
  if (unsupported) throw createError("UNSUPPORTED", `cannot be imported with { ${unsupported[0]}: "${unsupported[1]}" }`);
  if (path.endsWith(".json") === (attributes.type === "json")) return;
  if (attributes.type) throw createError("TYPE_INCOMPATIBLE", "is not JSON");
  throw createError("MISSING", 'must be imported with { type: "json" }');
}

/** A CommonJS file can call import() without having a vertex. @param {string} name */
const getModulePath = (name) => vertices.get(name)?.path ?? join(getSettings().workingDirectory, name);

/** @param {string} specifier @param {string} parent the importer's name @param {ImportAttributeMap} attributes */
function resolveVertex(specifier, parent, attributes) {
  // Most scripts import only Node's own modules, and need no resolver.
  const { path, suffix } = findBuiltIn(specifier)
    ? { path: specifier.replace(/^(?:node:)?/, "node:"), suffix: "" }
    : loadResolver().locateImport(specifier, getModulePath(parent));
  const isFile = path.startsWith("/");
  const name = isFile ? getDisplayName(path) + suffix : path;
  if (isFile && !vertices.has(name)) loadResolver().expectImportable(path, getModulePath(parent));
  checkAttributes(path, attributes);
  return vertices.get(name) ?? (isFile ? loadFile(name, path) : loadBuiltIn(name));
}

/** Returns FILE:LINE:COLUMN of the import of `specifier`, or of the file's start. @param {Vertex} importer @param {string} specifier */
function locateSpecifier({ name, text = "" }, specifier) {
  const pattern = new RegExp(`(\\b(?:from|import)\\s*)["']${RegExp.escape(specifier)}["']`);
  const match = pattern.exec(text);
  const lines = text.slice(0, match ? match.index + match[1].length : 0).split(/\r\n?|\n/);
  return `${name}:${lines.length}:${lines[lines.length - 1].length + 1}`;
}

/** @param {string} specifier @param {string} parent @param {ImportAttributeMap} attributes @returns {string} the vertex's name */
function resolveImport(specifier, parent, attributes) {
  const importer = /** @type {Vertex} */ (vertices.get(parent));
  try {
    const vertex = attributeToImport(
      () => locateSpecifier(importer, specifier),
      () => resolveVertex(specifier, parent, attributes),
    );
    vertex.exposeExports?.(importer.text);
    importer.imports.set(specifier, vertex);
    return vertex.name;
  } catch (error) {
    importer.failure ??= { error };
    throw error;
  }
}

/** @param {string} name */
const loadImport = (name) => vertices.get(name)?.code;

/** @param {any} meta @param {string} name @param {string} [path] undefined for the main script */
function fillImportMeta(meta, name, path) {
  const filename = path ?? getSettings().filename;
  /** @param {string} specifier */
  function resolve(specifier) {
    const { path, suffix } = loadResolver().locateImport(`${specifier}`, filename);
    return path.startsWith("/") ? urlOf(path) + suffix : path;
  }
  const url = urlOf(filename) + name.slice(getDisplayName(filename).length);
  Object.assign(meta, { dirname: folderOf(filename), filename, main: !path, resolve, url });
}

module.exports = { addVertex, loadEsModule, resolveVertex, resolveImport, loadImport, fillImportMeta };
