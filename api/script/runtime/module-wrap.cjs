// Wraps a CommonJS file, a JSON file or a built-in module in a synthetic ES module.
"use strict";

/**
 * Returns a module whose default export is the result of `load`, and whose named exports are `members` of that result.
 * @param {string} name
 * @param {string[]} defaultNames the names of the default export
 * @param {Iterable<string>} members
 * @param {() => any} load
 */
function wrapExports(name, defaultNames, members, load) {
  const keys = new Set([...members, ...defaultNames]);
  const code = host.newModule(name, () => {
    const exports = load();
    for (const key of keys) {
      try {
        if (defaultNames.includes(key)) host.setExport(code, key, exports);
        else if (Object.hasOwn(exports, key)) host.setExport(code, key, exports[key]);
      } catch {
        // The export stays undefined if its getter throws, as in Node.js.
      }
    }
  });
  for (const key of keys) host.addExport(code, key);
  return code;
}

const STAR_IMPORT = /\*\s*(?:as\b|from\b|\/[*/])/;

/**
 * A getter of a built-in module loads more files, so it is read only after `exposeExports` receives source text
 * that may import it.
 * @param {string} name @param {any} exports
 */
function wrapBuiltIn(name, exports) {
  const keys = Object.keys(exports).filter((key) => key !== "default");
  const deferredKeys = new Set(keys.filter((key) => Object.getOwnPropertyDescriptor(exports, key)?.get));
  let isEvaluated = false;

  /** @param {string} key */
  const setExport = (key) => host.setExport(code, key, exports[key]);

  /** @param {string} [text] the importer's source; undefined for import(), which exposes all exports */
  function exposeExports(text) {
    const importsAll = text === undefined || STAR_IMPORT.test(text);
    const candidates = [...deferredKeys];
    for (const key of importsAll ? candidates : candidates.filter((candidate) => text.includes(candidate))) {
      deferredKeys.delete(key);
      if (isEvaluated) setExport(key);
    }
  }

  const code = host.newModule(name, () => {
    isEvaluated = true;
    host.setExport(code, "default", exports);
    for (const key of keys) if (!deferredKeys.has(key)) setExport(key);
  });
  for (const key of ["default", ...keys]) host.addExport(code, key);
  return { code, exposeExports };
}

module.exports = { wrapExports, wrapBuiltIn };
