// Node's globals. All but the most common are loaded on first access.
"use strict";

const { lazy } = require("./lazy.cjs");
const { setTimeout, setInterval, setImmediate, clearTimeout, clearInterval, clearImmediate, queueMicrotask } =
  require("./timers.cjs");

Object.assign(globalThis, { setTimeout, setInterval, setImmediate, clearTimeout, clearInterval, clearImmediate });
Object.assign(globalThis, { queueMicrotask, global: globalThis });
Object.defineProperties(globalThis, {
  console: { value: require("./console.cjs"), writable: true, configurable: true },
  process: { value: require("./process.cjs"), writable: true, configurable: true },
});
Math.random = host.random;
Reflect.deleteProperty(globalThis, "InternalError");

/**
 * Replaces the engine's method `object[name]`, whose results differ from V8's. The replacement is loaded on the first call.
 * @param {object} object @param {string} name @param {number} length
 * @param {string} file @param {string} [member] the export of `file` that implements it
 */
function replaceMethod(object, name, length, file, member = name) {
  const { [name]: value } = {
    /** @param {unknown[]} args */
    [name](...args) {
      return Reflect.apply(require(file)[member], this, args);
    },
  };
  Object.defineProperty(value, "length", { value: length });
  Object.defineProperty(object, name, { value, writable: true, configurable: true });
}

replaceMethod(Array, "fromAsync", 1, "./from-async.cjs");
replaceMethod(String.prototype, "localeCompare", 1, "./collation.cjs");
for (const { prototype } of [Number, BigInt]) {
  replaceMethod(prototype, "toLocaleString", 0, "./locale.cjs", "numberToLocaleString");
}
for (const part of ["", "Date", "Time"]) replaceMethod(Date.prototype, `toLocale${part}String`, 0, "./locale.cjs");

function lastMatch() {
  throw require("./errors.cjs").createUnsupportedError("RegExp.$1 and the other parts of the last match", "RegExp.$1");
}
const LEGACY_MATCH_PROPERTIES = "input lastMatch lastParen leftContext rightContext";
for (const name of [..."123456789_&+`'"].map((character) => `$${character}`).concat(LEGACY_MATCH_PROPERTIES.split(" "))) {
  Object.defineProperty(RegExp, name, { get: lastMatch, configurable: true });
}

replaceMethod(Atomics, "wait", 4, "./unsupported-globals.cjs", "waitOnAtomic");

const GLOBALS_BY_MODULE = {
  "./abort.cjs": "AbortController AbortSignal",
  "./buffer.cjs": "Buffer",
  "./clone.cjs": "structuredClone",
  "./encoding.cjs": "TextEncoder TextDecoder",
  "./event-target.cjs": "Event EventTarget CustomEvent",
  "./fetch.cjs": "fetch",
  "./headers.cjs": "Headers",
  "./navigator.cjs": "navigator",
  "./performance.cjs": "performance",
  "./response.cjs": "Response",
  "./url.cjs": "URL URLSearchParams",
  "./web-crypto.cjs": "crypto",
};
for (const [file, names] of Object.entries(GLOBALS_BY_MODULE)) {
  const load = (/** @type {string} */ name) => require(file)[name];
  for (const name of names.split(" ")) lazy(globalThis, name, load, false);
}

const UNSUPPORTED_GLOBALS =
  "Blob BroadcastChannel CompressionStream DecompressionStream File FormData Intl MessageChannel MessageEvent MessagePort " +
  "PerformanceObserver ReadableStream Request Temporal TextDecoderStream TextEncoderStream TransformStream URLPattern " +
  "WebAssembly WebSocket WritableStream";
const loadStub = (/** @type {string} */ name) => require("./unsupported-globals.cjs").createStub(name);
for (const name of UNSUPPORTED_GLOBALS.split(" ")) lazy(globalThis, name, loadStub, false);
