// The console's counters, timers, groups and other methods that most scripts never call.
"use strict";

const { defineUnsupported } = require("./errors.cjs");

/** @param {string} message */
const warn = (message) => require("./process.cjs").emitWarning(message);

/** @param {number} ms */
function duration(ms) {
  if (ms < 1000) return `${Number(ms.toFixed(3))}ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(3)}s`;
  const seconds = ((ms % 60_000) / 1000).toFixed(3).padStart(6, "0");
  const minutes = Math.floor(ms / 60_000);
  if (minutes < 60) return `${minutes}:${seconds} (m:ss.mmm)`;
  return `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}:${seconds} (h:mm:ss.mmm)`;
}

/**
 * As in Node.js, most of these print through the console's own log, warn and error, which a script may replace.
 * @param {Record<string, (...args: any[]) => void>} console
 * @param {(stream: "stdout" | "stderr", args: unknown[]) => void} print
 * @param {{ indent: string }} group
 */
function methodsFor(console, print, group) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  /** @type {Map<string, number>} */
  const starts = new Map();

  /** @param {string} method @param {string} label @param {unknown[]} args */
  function logTime(method, label, args) {
    const start = starts.get(label);
    if (start === undefined) warn(`No such label '${label}' for console.${method}()`);
    else console.log("%s: %s", label, duration(host.now() - start), ...args);
  }

  /** @type {typeof console} */
  const methods = {
    count(label = "default") {
      const count = (counts.get(`${label}`) ?? 0) + 1;
      counts.set(`${label}`, count);
      console.log(`${label}: ${count}`);
    },
    countReset(label = "default") {
      if (!counts.delete(`${label}`)) warn(`Count for '${label}' does not exist`);
    },
    time(label = "default") {
      if (starts.has(`${label}`)) warn(`Label '${label}' already exists for console.time()`);
      else starts.set(`${label}`, host.now());
    },
    timeLog: (label = "default", ...args) => logTime("timeLog", `${label}`, args),
    timeEnd(label = "default") {
      logTime("timeEnd", `${label}`, []);
      starts.delete(`${label}`);
    },
    group(...args) {
      if (args.length > 0) console.log(...args);
      group.indent += "  ";
    },
    groupCollapsed: (...args) => methods.group(...args),
    groupEnd() {
      group.indent = group.indent.slice(2);
    },
    assert(isTrue, ...args) {
      if (isTrue) return;
      if (typeof args[0] === "string") console.warn(`Assertion failed: ${args[0]}`, ...args.slice(1));
      else console.warn("Assertion failed", ...args);
    },
    dir(value, options) {
      print("stdout", [require("./inspect.cjs").inspect(value, { customInspect: false, ...options })]);
    },
    dirxml: (...args) => print("stdout", args),
    trace(...args) {
      const message = require("./format.cjs").format(...args);
      const frames = String(new Error().stack).replace(/^.*/, "");
      console.error(`Trace${message && `: ${message}`}${frames}`);
    },
    table: (data, columns) => console.log(require("./console-table.cjs").tableOf(data, columns)),
    // Node.js clears only a terminal, and a script's output is never one.
    clear() {},
  };
  return defineUnsupported(methods, "console.", "Console profile profileEnd timeStamp context createTask");
}

module.exports = { methodsFor };
