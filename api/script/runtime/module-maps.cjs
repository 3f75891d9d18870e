// The "exports" and "imports" of a package.json.
"use strict";

const { coded } = require("./errors.cjs");

/**
 * @typedef {import("./module-files.cjs").Package} Package
 * @typedef {"require" | "import"} Way
 * @typedef {{ pack: Package, way: Way, request: string, star?: string }} Lookup
 */

const CONDITIONS = ["default", "node", "node-addons", "module-sync"];

/** Such a path could lead out of the package. @param {string} path */
const strays = (path) => /(?:^|[/\\])(?:\.\.?|node_modules)(?:[/\\]|$)/i.test(decodeURIComponent(path));

/** @param {unknown} target @param {Lookup} lookup */
function badTarget(target, { pack, request }) {
  const message = `Invalid target ${JSON.stringify(target)} for '${request}' in ${pack.file}`;
  return coded(Error, "ERR_INVALID_PACKAGE_TARGET", message);
}

/** @param {string} target @param {Lookup} lookup */
function fillIn(target, lookup) {
  const { pack, request, star } = lookup;
  const namesPackage = request.startsWith("#") && !/^(?:\.{0,2}\/|[a-z][\w+.-]*:)/i.test(target);
  if (!namesPackage && (!target.startsWith("./") || strays(target.slice(2)))) throw badTarget(target, lookup);
  if (star === undefined) return target;
  if (strays(star)) throw coded(TypeError, "ERR_INVALID_MODULE_SPECIFIER", `Invalid '${request}' for ${pack.file}`);
  return target.split("*").join(star);
}

/** The first that is valid and applies. @param {unknown[]} targets @param {Lookup} lookup */
function chooseFallback(targets, lookup) {
  /** @type {any} */
  let refusal = targets.length ? undefined : null;
  for (const target of targets) {
    try {
      const chosen = choose(target, lookup);
      if (chosen) return chosen;
      if (chosen === null) refusal = null;
    } catch (/** @type {any} */ error) {
      if (error.code !== "ERR_INVALID_PACKAGE_TARGET") throw error;
      refusal = error;
    }
  }
  if (refusal) throw refusal;
  return refusal;
}

/**
 * Null if the package forbids it, and undefined if no condition applies.
 * @param {any} target @param {Lookup} lookup @returns {string | null | undefined}
 */
function choose(target, lookup) {
  if (target === null) return null;
  if (typeof target === "string") return fillIn(target, lookup);
  if (Array.isArray(target)) return chooseFallback(target, lookup);
  if (typeof target !== "object") throw badTarget(target, lookup);
  for (const [condition, inner] of Object.entries(target)) {
    const chosen = condition === lookup.way || CONDITIONS.includes(condition) ? choose(inner, lookup) : undefined;
    if (chosen !== undefined) return chosen;
  }
}

/** An exact key wins, and then the pattern with the most before its star. @param {any} map @param {Lookup} lookup */
function lookUp(map, lookup) {
  const { request } = lookup;
  if (Object.hasOwn(map, request) && !request.includes("*")) return choose(map[request], lookup);
  const [best] = Object.keys(map)
    .map((key) => key.split("*"))
    .filter(([head, tail, more]) => tail !== undefined && more === undefined && request.startsWith(head))
    .filter(([head, tail]) => request.endsWith(tail) && request.length > head.length + tail.length)
    .sort((a, b) => b[0].length - a[0].length || b[1].length - a[1].length);
  if (!best) return undefined;
  return choose(map[best.join("*")], { ...lookup, star: request.slice(best[0].length, -best[1].length || undefined) });
}

/**
 * Gives a URL that is relative to the package.
 * @param {Package} pack @param {string} request "." or "./name" @param {Way} way
 */
function exported(pack, request, way) {
  const { exports } = pack.fields;
  const arePaths = Object.keys(typeof exports === "object" ? exports : {}).map((key) => key.startsWith("."));
  if (arePaths.includes(true) && arePaths.includes(false)) {
    throw coded(Error, "ERR_INVALID_PACKAGE_CONFIG", `The "exports" of ${pack.file} mix paths and conditions`);
  }
  const target = lookUp(arePaths[0] ? exports : { ".": exports }, { pack, way, request });
  if (target) return target;
  throw coded(Error, "ERR_PACKAGE_PATH_NOT_EXPORTED", `The "exports" of ${pack.file} do not offer '${request}'`);
}

/**
 * Gives the same, or the name of another package.
 * @param {Package | undefined} pack @param {string} request "#name" @param {Way} way
 */
function imported(pack, request, way) {
  const target = pack && lookUp(pack.fields.imports ?? {}, { pack, way, request });
  if (target) return target;
  const message = `'${request}' is not in the "imports" of ${pack?.file ?? "any package.json"}`;
  throw coded(TypeError, "ERR_PACKAGE_IMPORT_NOT_DEFINED", message);
}

module.exports = { exported, imported };
