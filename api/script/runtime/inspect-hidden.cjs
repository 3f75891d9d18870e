// What inspect shows only on request: inherited properties, the results of getters, and the parts of a proxy.
"use strict";

/** @typedef {InstanceType<typeof import("./inspect-printer.cjs").Printer>} Printer */

/** @param {object} prototype */
function isBuiltIn(prototype) {
  const owner = Object.getOwnPropertyDescriptor(prototype, "constructor")?.value;
  const isNative = typeof owner === "function" && Function.prototype.toString.call(owner).includes("[native code]");
  return isNative && Object.hasOwn(globalThis, owner.name);
}

/**
 * The data and accessors of up to three prototypes that the script made.
 * @param {Printer} printer
 * @param {object} value
 * @param {number} depth
 * @param {number} indent
 */
function inheritedEntries(printer, value, depth, indent) {
  const entries = [];
  const covered = new Set(["constructor", ...Reflect.ownKeys(value)]);
  let holder = Object.getPrototypeOf(value);
  for (let level = 0; level < 3 && holder !== null && !isBuiltIn(holder); level++) {
    for (const key of Reflect.ownKeys(holder)) {
      const property = /** @type {PropertyDescriptor} */ (Object.getOwnPropertyDescriptor(holder, key));
      if (!covered.has(key) && typeof property.value !== "function") {
        const entry = printer.property(value, key, depth, indent, property);
        entries.push(printer.options.colors ? `\x1b[2m${entry}\x1b[22m` : entry);
      }
      covered.add(key);
    }
    holder = Object.getPrototypeOf(holder);
  }
  return entries;
}

/**
 * @param {Printer} printer
 * @param {string} label
 * @param {() => unknown} get
 * @param {number} depth
 * @param {number} indent
 */
function getterResult(printer, label, get, depth, indent) {
  /** @param {string} text */
  const mark = (text) => printer.paint(text, "special");
  try {
    const result = get();
    if (Object(result) === result) return `${mark(`[${label}]`)} ${printer.print(result, depth, indent)}`;
    return `${mark(`[${label}:`)} ${printer.print(result, depth, indent)}${mark("]")}`;
  } catch (error) {
    return `${mark(`[${label}:`)} <Inspection threw (${printer.print(error, depth, indent)})>${mark("]")}`;
  }
}

/** @param {Printer} printer @param {unknown[]} parts @param {number} depth @param {number} indent */
function proxyInParts(printer, parts, depth, indent) {
  if (depth > printer.maxDepth) return printer.paint("Proxy [Array]", "special");
  const entries = parts.map((part) => printer.print(part, depth + 1, indent + 2));
  return printer.layOut({ open: "Proxy [", close: "]", keys: [] }, entries, depth + 1, indent);
}

module.exports = { inheritedEntries, getterResult, proxyInParts };
