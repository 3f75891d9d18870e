// The global console. Every job's heap holds this file, so all but the commonest use is loaded on demand.
"use strict";

const defaults = require("./inspect-defaults.cjs");
const process = require("./process.cjs");

const group = { indent: "" };

/** @param {unknown[]} args */
function textOf(args) {
  let text = "";
  for (let n = 0; n < args.length; n++) {
    const value = args[n];
    const type = typeof value;
    const isSimple =
      type === "string"
        ? n > 0 || !(/** @type {string} */ (value).includes("%"))
        : (type === "number" || type === "boolean" || value == null) && !defaults.colors && !defaults.numericSeparator;
    if (!isSimple) return require("./format.cjs").format(...args);
    text += (n > 0 ? " " : "") + (Object.is(value, -0) ? "-0" : value);
  }
  return text;
}

/**
 * Scripts replace the streams and their `write`, so both are looked up each time.
 * @param {"stdout" | "stderr"} stream
 * @param {unknown[]} args
 */
function print(stream, args) {
  const text = args.length === 1 && typeof args[0] === "string" ? args[0] : textOf(args);
  const { indent } = group;
  process[stream].write((indent ? indent + text.replaceAll("\n", `\n${indent}`) : text) + "\n");
}

/** @type {Record<string, (...args: any[]) => void>} */
const console = {
  log: (...args) => print("stdout", args),
  info: (...args) => print("stdout", args),
  debug: (...args) => print("stdout", args),
  warn: (...args) => print("stderr", args),
  error: (...args) => print("stderr", args),
};

/** @type {typeof console | undefined} */
let rare;
const RARE =
  "dir time timeEnd timeLog trace assert clear count countReset group groupEnd table dirxml groupCollapsed " +
  "Console profile profileEnd timeStamp context createTask";
for (const name of RARE.split(" ")) {
  console[name] = {
    [name]: function (/** @type {unknown[]} */ ...args) {
      (rare ??= require("./console-rare.cjs").methodsFor(console, print, group))[name](...args);
    },
  }[name];
}

module.exports = Object.defineProperty(console, Symbol.toStringTag, { value: "console", configurable: true });
