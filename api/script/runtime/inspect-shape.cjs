// What inspect shows of plain objects, arrays and functions. Rarer kinds are loaded when they are met.
"use strict";

const { counted } = require("./inspect-primitive.cjs");

/** @typedef {InstanceType<typeof import("./inspect-printer.cjs").Printer>} Printer */
/** @typedef {InstanceType<typeof import("./inspect-name.cjs").Name>} Name */

/**
 * An object is printed as `lead open items, keys close`.
 * @typedef {object} Shape
 * @property {string} [lead] stands alone if there are no items or keys
 * @property {string} open
 * @property {string} close
 * @property {(depth: number, indent: number) => string[]} [items] given the depth and indent of the items
 * @property {(string | symbol)[]} keys
 * @property {ArrayLike<unknown>} [list] the values of items that may be set in columns
 */

const { propertyIsEnumerable } = Object.prototype;

/** @param {Printer} printer @param {object} value @param {(string | symbol)[]} keys */
const shown = (printer, value, keys) =>
  printer.options.showHidden ? keys : keys.filter((key) => propertyIsEnumerable.call(value, key));

/** @param {Printer} printer @param {object} value */
function keysOf(printer, value) {
  if (printer.options.showHidden) return Reflect.ownKeys(value);
  const symbols = Object.getOwnPropertySymbols(value);
  return symbols.length > 0 ? [...Object.keys(value), ...shown(printer, value, symbols)] : Object.keys(value);
}

/** @param {Printer} printer @param {object} value */
const namedKeysOf = (printer, value) => shown(printer, value, host.namedKeys(value));

/** Adds a note on the items that were left out. @param {string[]} items @param {number} leftOut */
const withRest = (items, leftOut) => (leftOut > 0 ? [...items, `... ${counted(leftOut, "more item")}`] : items);

/** @param {Printer} printer @param {unknown[]} array @param {number} depth @param {number} indent */
function arrayItems(printer, array, depth, indent) {
  const { length } = array;
  const items = [];
  /** The indices in use, from the last. A sparse array may be too long to walk. @type {number[] | undefined} */
  let filled;
  let at = 0;
  while (at < length && items.length < printer.options.maxArrayLength) {
    const property = Object.getOwnPropertyDescriptor(array, at);
    if (property) {
      items.push(printer.content(array, property, depth, indent));
      at++;
      continue;
    }
    filled ??= Object.keys(array).filter((key) => /^(0|[1-9]\d*)$/.test(key)).map(Number).reverse();
    while (filled[filled.length - 1] <= at) filled.pop();
    const next = Math.min(filled.pop() ?? length, length);
    items.push(printer.paint(`<${counted(next - at, "empty item")}>`, "undefined"));
    at = next;
  }
  return withRest(items, length - at);
}

/** @param {Printer} printer @param {unknown[]} array @param {Name} name @returns {Shape} */
function arrayShape(printer, array, name) {
  const isPlain = name.className === "Array" && !name.tag;
  return {
    open: isPlain ? "[" : `${name.title("Array", `(${array.length})`)} [`,
    close: "]",
    items: array.length > 0 ? (depth, indent) => arrayItems(printer, array, depth, indent) : undefined,
    keys: namedKeysOf(printer, array),
    list: array,
  };
}

/** @param {Function} value @param {Name} name */
function classLead(value, name) {
  const { className } = name;
  const ownName = (Object.hasOwn(value, "name") && value.name) || "(anonymous)";
  const parent = className === null ? "[null prototype]" : Object.getPrototypeOf(value).name;
  const kind = className === null || className === "Function" ? "" : ` [${className}]`;
  return `[class ${String(ownName)}${kind}${name.suffix()}${parent ? ` extends ${String(parent)}` : ""}]`;
}

/** @param {Printer} printer @param {Function} value @param {Name} name */
function functionLead(printer, value, name) {
  // A method may be called "class" too.
  if (/^class\b(?!\s*\()/.test(Function.prototype.toString.call(value))) return classLead(value, name);
  const { className } = name;
  const engineClass = host.classOf(value);
  const kind = /^(Async)?(Generator)?Function$/.test(engineClass) ? engineClass : "Function";
  const ownName = typeof value.name === "string" ? value.name : printer.print(value.name, 0, 0);
  const label = `${kind}${className === null ? " (null prototype)" : ""}${ownName ? `: ${ownName}` : " (anonymous)"}`;
  return `[${label}]${className === null || className === kind ? "" : ` ${className}`}${name.suffix()}`;
}

/** @param {Printer} printer @param {object} value @param {string} lead @returns {Shape} */
const led = (printer, value, lead) => ({ lead, open: "{", close: "}", keys: keysOf(printer, value) });

/** @param {Printer} printer @param {any} value @param {Name} name @param {number} indent @returns {Shape} */
function shapeOf(printer, value, name, indent) {
  if (typeof value === "function") {
    const lead = functionLead(printer, value, name);
    const shape = led(printer, value, lead);
    return shape.keys.length > 0 ? shape : { ...shape, lead: printer.paint(lead, "special") };
  }
  const kind = host.classOf(value);
  const isList = kind === "Array" && (name.className === null || Symbol.iterator in value);
  if (isList) return arrayShape(printer, value, name);
  if (name.className !== "Object" && (kind === "Error" || value instanceof Error)) {
    return require("./inspect-error.cjs").errorShape(printer, value, name, indent);
  }
  if (kind !== "Object" || name.tag === "Module") {
    const shape = require("./inspect-builtins.cjs").builtinShape(printer, value, name, kind);
    if (shape) return shape;
  }
  const isPlain = name.className === "Object" && !name.tag;
  return { open: isPlain ? "{" : `${name.title("Object")} {`, close: "}", keys: keysOf(printer, value) };
}

module.exports = { shapeOf, keysOf, namedKeysOf, withRest, led };
