// Finds the file that a specifier means. require guesses at extensions and folders, while import takes a URL.
"use strict";

const { coded, createUnsupportedError } = require("./errors.cjs");
const { exists, isFile, notFound, packageAround, packageIn } = require("./module-files.cjs");
const { getSettings, isInRoot, isPath, join, parseUrl } = require("./module-paths.cjs");
const { isBuiltin } = require("./module.cjs");
const { folderOf, packageFolders } = require("./modules.cjs");

/**
 * @typedef {import("./module-files.cjs").Package} Package
 * @typedef {import("./module-maps.cjs").Way} Way
 * @typedef {{ path: string, suffix: string }} Location the path of a built-in module is "node:name"
 */

const maps = () => require("./module-maps.cjs");

/** @param {string} path */
const withExtensions = (path) => [`${path}.js`, `${path}.json`, `${path}.node`];

/** The root's own name with an extension is outside the root, and is not tried. @param {string} path */
const asFile = (path) =>
  path.endsWith("/") || path === getSettings().root ? undefined : [path, ...withExtensions(path)].find(isFile);

/** The search of parent directories ends at the root. @param {string} folder */
const listPackageDirectories = (folder) => packageFolders(folder).filter(isInRoot);

/**
 * A saved script from outside the root has a path inside it, where the files beside it are not its own.
 * @param {string} specifier @param {string} parent
 */
function rejectIfRelocated(specifier, parent) {
  const { isRelocated, filename } = getSettings();
  if (!isRelocated || parent !== filename || !specifier.startsWith(".") || !isPath(specifier)) return;
  throw require("./files.cjs").createDeniedError(specifier, "the script is outside the root directory (--root)");
}

/** @param {string} folder */
const indexOf = (folder) => withExtensions(join(folder, "index")).find(isFile);

/** @param {string} folder */
function mainOf(folder) {
  const main = packageIn(folder)?.fields.main;
  const path = main && typeof main === "string" ? join(folder, main) : undefined;
  return (path && (asFile(path) ?? indexOf(path))) ?? indexOf(folder);
}

/** @param {string} path */
const asFileOrFolder = (path) => asFile(path) ?? mainOf(path);

/** @param {string} specifier */
function splitPackageName(specifier) {
  const name = specifier.split("/", specifier.startsWith("@") ? 2 : 1).join("/");
  return { name, subpath: `.${specifier.slice(name.length)}` };
}

/** Undefined unless it has "exports". @param {Package | undefined} pack @param {string} subpath @param {Way} way */
function throughExports(pack, subpath, way) {
  if (!pack || (pack.fields.exports ?? null) === null) return undefined;
  return parseUrl(maps().exported(pack, subpath, way), pack.folder);
}

/** A package may use its own name. @param {string} specifier @param {string} folder @param {Way} way */
function inOwnPackage(specifier, folder, way) {
  const { name, subpath } = splitPackageName(specifier);
  const own = packageAround(folder);
  return own?.fields.name === name ? throughExports(own, subpath, way) : undefined;
}

/** @param {string} specifier @param {string} folder @param {Way} way @returns {Location | undefined} */
function inPackage(specifier, folder, way) {
  if (isBuiltin(specifier)) return { path: `node:${specifier}`, suffix: "" };
  const own = inOwnPackage(specifier, folder, way);
  if (own) return own;
  const { name, subpath } = splitPackageName(specifier);
  const home = listPackageDirectories(folder)
    .map((packages) => `${packages}/${name}`)
    .find(exists);
  if (!home) return undefined;
  const found = throughExports(packageIn(home), subpath, way);
  if (found) return found;
  return subpath === "." ? { path: mainOf(home) ?? `${home}/index.js`, suffix: "" } : parseUrl(subpath, home);
}

/** @param {string} specifier "#name" @param {string} folder @param {Way} way */
function throughImports(specifier, folder, way) {
  const pack = /** @type {Package} */ (packageAround(folder));
  const target = maps().imported(pack, specifier, way);
  return isPath(target) ? parseUrl(target, pack.folder) : inPackage(target, pack.folder, way);
}

/** @param {Location | undefined} location */
const ifThere = (location) => (location?.path.startsWith("/") && !isFile(location.path) ? undefined : location?.path);

/** Undefined if there is none. @param {string} specifier @param {string} folder @returns {string | undefined} */
function findRequired(specifier, folder) {
  if (isPath(specifier)) return asFileOrFolder(join(folder, specifier));
  if (specifier.startsWith("#") && packageAround(folder)?.fields.imports) {
    return ifThere(throughImports(specifier, folder, "require"));
  }
  const own = inOwnPackage(specifier, folder, "require");
  if (own) return ifThere(own);
  const { name, subpath } = splitPackageName(specifier);
  for (const packages of listPackageDirectories(folder)) {
    const exported = throughExports(packageIn(`${packages}/${name}`), subpath, "require");
    const found = exported ? ifThere(exported) : asFileOrFolder(join(packages, specifier));
    if (exported || found) return found;
  }
}

/** The file need not be there. @param {string} specifier @param {string} parent @returns {Location} */
function locateImport(specifier, parent) {
  rejectIfRelocated(specifier, parent);
  const folder = folderOf(parent);
  const scheme = /^[a-z][a-z\d+.-]*:/i.exec(specifier)?.[0];
  if (scheme === "node:") return { path: specifier, suffix: "" };
  if (scheme === "file:" || isPath(specifier)) return parseUrl(specifier, folder);
  if (scheme === "data:") throw createUnsupportedError("import from a data: URL");
  if (scheme) throw coded(Error, "ERR_UNSUPPORTED_ESM_URL_SCHEME", `Cannot import from a ${scheme} URL`);
  const found = (specifier.startsWith("#") ? throughImports : inPackage)(specifier, folder, "import");
  if (found) return found;
  const { name } = splitPackageName(specifier);
  throw notFound("ERR_MODULE_NOT_FOUND", `Cannot find package '${name}' imported from ${parent}`, name);
}

/** @param {string} path @param {string} parent */
function expectImportable(path, parent) {
  if (isFile(path)) return;
  if (exists(path)) {
    throw coded(Error, "ERR_UNSUPPORTED_DIR_IMPORT", `Cannot import the folder '${path}' from ${parent}`);
  }
  throw notFound("ERR_MODULE_NOT_FOUND", `Cannot find module '${path}' imported from ${parent}`, path);
}

module.exports = { rejectIfRelocated, findRequired, locateImport, expectImportable };
