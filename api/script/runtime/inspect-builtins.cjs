// What inspect shows of the engine's own kinds: collections, dates, promises, bytes and boxed values.
// Their contents are read through the original prototypes, which the value may have lost or overridden.
"use strict";

const { primitive, counted } = require("./inspect-primitive.cjs");
const { keysOf, namedKeysOf, withRest, led } = require("./inspect-shape.cjs");
const types = require("./types.cjs");

/** @typedef {InstanceType<typeof import("./inspect-printer.cjs").Printer>} Printer */
/** @typedef {import("./inspect-shape.cjs").Shape} Shape */
/** @typedef {(printer: Printer, value: any, name: InstanceType<typeof import("./inspect-name.cjs").Name>, kind: string) => Shape} Shaper */

const globals = /** @type {any} */ (globalThis);

/**
 * @param {Printer} printer
 * @param {object} value
 * @param {string} title
 * @param {Shape["items"]} items
 * @returns {Shape}
 */
function braced(printer, value, title, items) {
  return { open: `${title} {`, close: "}", items, keys: keysOf(printer, value) };
}

/**
 * @template T
 * @param {Printer} printer
 * @param {Iterable<T>} source
 * @param {number} size
 * @param {(item: T) => string} print
 */
function firstItems(printer, source, size, print) {
  const items = [];
  for (const item of source) {
    if (items.length >= printer.options.maxArrayLength) break;
    items.push(print(item));
  }
  return withRest(items, size - items.length);
}

/** @type {Shaper} */
function collection(printer, value, name, kind) {
  const { prototype } = globals[kind];
  const size = Reflect.get(prototype, "size", value);
  /** @type {Shape["items"]} */
  const items = (depth, indent) =>
    firstItems(printer, prototype.entries.call(value), size, (/** @type {unknown[]} */ [key, item]) => {
      const first = printer.print(key, depth, indent);
      return kind === "Set" ? first : `${first} => ${printer.print(item, depth, indent)}`;
    });
  return braced(printer, value, name.title(kind, `(${size})`), size > 0 ? items : undefined);
}

/** @type {Shaper} */
function iterator(printer, value, name, kind) {
  const [items, areEntries] = host.iteratorPreview(value);
  const label = `[${areEntries ? kind.replace("Iterator", "Entries") : kind}]`;
  return braced(printer, value, name.tag && name.tag !== kind ? `[${name.tag}] ${label}` : label, (depth, indent) =>
    firstItems(printer, items, items.length, (item) => {
      if (!areEntries) return printer.print(item, depth, indent);
      const entries = /** @type {unknown[]} */ (item).map((part) => printer.print(part, depth, indent));
      return printer.layOut({ open: "[", close: "]", keys: [] }, entries, depth, indent);
    }),
  );
}

/** @type {Shaper} */
const weakCollection = (printer, value, name, kind) =>
  braced(printer, value, name.title(kind), () => [printer.paint("<items unknown>", "special")]);

/** @type {Shaper} */
const promise = (printer, value, name, kind) =>
  braced(printer, value, name.title(kind), (depth, indent) => {
    const [state, result] = host.promiseState(value);
    const words = state === "fulfilled" ? [] : [printer.paint(`<${state}>`, "special")];
    if (state !== "pending") words.push(printer.print(result, depth, indent));
    return [words.join(" ")];
  });

/** @type {Shaper} */
function dateOrRegExp(printer, value, name, kind) {
  let text;
  if (kind === "RegExp") text = RegExp.prototype.toString.call(name.className === null ? new RegExp(value) : value);
  else text = Date.prototype.toJSON.call(new Date(Date.prototype.getTime.call(value))) ?? "Invalid Date";
  const title = name.title(kind);
  const shape = led(printer, value, title === kind ? text : `${title} ${text}`);
  if (shape.keys.length === 0) shape.lead = printer.paint(String(shape.lead), kind.toLowerCase());
  return shape;
}

/** @type {Shaper} */
function boxed(printer, value, name, kind) {
  const { className } = name;
  const text = primitive(globals[kind].prototype.valueOf.call(value), printer.options, (text) => text, 0);
  const lead = `[${kind}${className === kind ? "" : ` (${className ?? "null prototype"})`}: ${text}]${name.suffix()}`;
  const keys = kind === "String" ? namedKeysOf(printer, value) : keysOf(printer, value);
  return { lead: keys.length > 0 ? lead : printer.paint(lead, kind.toLowerCase()), open: "{", close: "}", keys };
}

/** @param {Printer} printer @param {ArrayBuffer} buffer */
function bytesInHex(printer, buffer) {
  if (buffer.detached) return printer.paint("(detached)", "special");
  const bytes = new Uint8Array(buffer);
  const first = bytes.subarray(0, Math.max(printer.options.maxArrayLength, 0));
  const hex = Array.from(first, (byte) => byte.toString(16).padStart(2, "0")).join(" ");
  const rest = bytes.length > first.length ? ` ... ${counted(bytes.length - first.length, "more byte")}` : "";
  return `${printer.paint("[Uint8Contents]", "special")}: <${hex}${rest}>`;
}

/** @type {Shaper} */
const bufferOrView = (printer, value, name, kind) =>
  braced(printer, value, name.title(kind), (depth, indent) => {
    /** @param {string} key */
    const fact = (key) => {
      const text = printer.print(Reflect.get(globals[kind].prototype, key, value), depth, indent);
      return `${printer.paint(`[${key}]`, "string")}: ${text}`;
    };
    if (kind === "DataView") return ["byteLength", "byteOffset", "buffer"].map(fact);
    return [bytesInHex(printer, value), fact("byteLength")];
  });

/** @type {Shaper} */
function typedArray(printer, value, name, kind) {
  const { prototype } = globals[kind];
  const length = Reflect.get(prototype, "length", value);
  const { showHidden } = printer.options;
  /** @type {Shape["items"]} */
  const items = (depth, indent) => {
    /** @param {unknown} item */
    const print = (item) => printer.print(item, depth, indent);
    const numbers = firstItems(printer, prototype.values.call(value), length, print);
    if (!showHidden) return numbers;
    const sizes = ["BYTES_PER_ELEMENT", "length", "byteLength", "byteOffset"];
    const { buffer } = value;
    return [
      ...numbers,
      ...sizes.map((key) => `[${key}]: ${print(value[key])}`),
      `[buffer]: ${host.classOf(buffer)} { [byteLength]: ${print(buffer.byteLength)} }`,
    ];
  };
  return {
    open: `${name.title(kind, `(${length})`)} [`,
    close: "]",
    items: length > 0 || showHidden ? items : undefined,
    keys: namedKeysOf(printer, value),
    list: value,
  };
}

/** @type {Shaper} */
function namespace(printer, value) {
  const names = Object.getOwnPropertyNames(value);
  /** @type {Shape["items"]} */
  const items = (depth, indent) =>
    names.map((key) => {
      try {
        void value[key];
      } catch {
        return `${printer.key(key, true)}: ${printer.paint("<uninitialized>", "special")}`;
      }
      return printer.property(value, key, depth, indent);
    });
  const keys = printer.options.showHidden ? [Symbol.toStringTag] : [];
  return { open: "[Module: null prototype] {", close: "}", items, keys };
}

/** @type {Record<string, Shaper | undefined>} */
const SHAPERS = {
  Map: collection,
  Set: collection,
  "Map Iterator": iterator,
  "Set Iterator": iterator,
  WeakMap: weakCollection,
  WeakSet: weakCollection,
  Promise: promise,
  Date: dateOrRegExp,
  RegExp: dateOrRegExp,
  Number: boxed,
  String: boxed,
  Boolean: boxed,
  Symbol: boxed,
  BigInt: boxed,
  ArrayBuffer: bufferOrView,
  SharedArrayBuffer: bufferOrView,
  DataView: bufferOrView,
};

/** Undefined for what prints as an ordinary object. @param {Parameters<Shaper>} args */
function builtinShape(...args) {
  const [printer, value, name, kind] = args;
  if (types.isModuleNamespaceObject(value)) return namespace(...args);
  if (name.className === "Object" && !kind.endsWith(" Iterator")) {
    return kind === "Arguments" ? braced(printer, value, "[Arguments]", undefined) : undefined;
  }
  return (types.isTypedArray(value) ? typedArray : SHAPERS[kind])?.(...args);
}

module.exports = { builtinShape };
