// What inspect calls an object: its class and its Symbol.toStringTag.
"use strict";

/** @typedef {InstanceType<typeof import("./inspect-printer.cjs").Printer>} Printer */

/** @param {object} value @param {any} candidate */
function isInstance(value, candidate) {
  try {
    return typeof candidate === "function" && candidate.name !== "" && value instanceof candidate;
  } catch {
    return false;
  }
}

/**
 * Null for an object without a prototype.
 * @param {Printer} printer
 * @param {object} value
 * @param {number} depth
 * @returns {string | null}
 */
function classNameOf(printer, value, depth) {
  for (let holder = value; holder !== null; holder = Object.getPrototypeOf(holder)) {
    const candidate = Object.getOwnPropertyDescriptor(holder, "constructor")?.value;
    if (isInstance(value, candidate)) return String(candidate.name);
  }
  const prototype = Object.getPrototypeOf(value);
  if (prototype === null) return null;
  if (depth > printer.maxDepth) return `${host.classOf(value)} <Complex prototype>`;
  const inner = classNameOf(printer, prototype, depth + 1);
  const outline = inner ?? printer.inspect(prototype, { ...printer.options, customInspect: false, depth: -1 });
  return `${host.classOf(value)} <${outline}>`;
}

class Name {
  /** @param {Printer} printer @param {any} value @param {number} depth */
  constructor(printer, value, depth) {
    this.className = classNameOf(printer, value, depth);
    const tag = value[Symbol.toStringTag];
    const own = typeof tag === "string" && Object.getOwnPropertyDescriptor(value, Symbol.toStringTag);
    const isAmongKeys = own && (own.enumerable || printer.options.showHidden);
    this.tag = typeof tag === "string" && !isAmongKeys ? tag : "";
  }

  /** Such as "Cache(2) [Map]". @param {string} kind stands in for a class that is missing */
  title(kind, size = "") {
    const { className, tag } = this;
    if (className === null) return `[${kind}${size}: null prototype]${tag && tag !== kind ? ` [${tag}]` : ""}`;
    return className + size + this.suffix();
  }

  /** The tag, unless it only repeats the class. */
  suffix() {
    return this.tag && this.tag !== this.className ? ` [${this.tag}]` : "";
  }
}

module.exports = { Name };
