// The util module. Most scripts want only promisify, so the rest is loaded when it is read.
"use strict";

const { expectType, invalidType, defineUnsupported } = require("./errors.cjs");
const { lazy } = require("./lazy.cjs");

const CUSTOM = Symbol.for("nodejs.util.promisify.custom");

/** @param {any} original */
function promisify(original) {
  expectType("original", "function", original);
  let result = original[CUSTOM];
  if (result) {
    expectType("util.promisify.custom", "function", result);
  } else {
    result = /** @this {unknown} @param {unknown[]} args */ function (...args) {
      return new Promise((resolve, reject) => {
        /** @param {unknown} error @param {unknown} value */
        const callback = (error, value) => (error ? reject(error) : resolve(value));
        if (original.call(this, ...args, callback) instanceof Promise) {
          const message = "Calling promisify on a function that returns a Promise is likely a mistake.";
          require("./process.cjs").emitWarning(message, "DeprecationWarning", "DEP0174");
        }
      });
    };
    Object.setPrototypeOf(result, Object.getPrototypeOf(original));
    Object.defineProperties(result, Object.getOwnPropertyDescriptors(original));
  }
  // So promisifying twice changes nothing.
  Reflect.defineProperty(result, CUSTOM, { value: result, configurable: true });
  return result;
}
promisify.custom = CUSTOM;

/** @param {Function} child @param {Function} parent */
function inherits(child, parent) {
  if (child == null) throw invalidType("ctor", "of type function", child);
  if (parent == null) throw invalidType("superCtor", "of type function", parent);
  if (parent.prototype === undefined) throw invalidType("superCtor.prototype", "of type object", undefined);
  Object.defineProperty(child, "super_", { value: parent, writable: true, configurable: true });
  Object.setPrototypeOf(child.prototype, parent.prototype);
}

/** @param {unknown} a @param {unknown} b @param {unknown} [skipsPrototypes] */
const isDeepStrictEqual = (a, b, skipsPrototypes) =>
  require("./deep-equal.cjs").isDeepEqual(a, b, { isStrict: true, checksClasses: !skipsPrototypes });

/** @param {string} text */
function stripVTControlCharacters(text) {
  expectType("str", "string", text);
  return require("./text-width.cjs").withoutEscapes(text);
}

const util = { promisify, inherits, isDeepStrictEqual, stripVTControlCharacters };

const LAZY = {
  format: () => require("./format.cjs").format,
  formatWithOptions: () => require("./format.cjs").formatWithOptions,
  inspect: () => require("./inspect.cjs").inspect,
  types: () => require("./types.cjs"),
  callbackify: () => require("./util-rare.cjs").callbackify,
  deprecate: () => require("./util-rare.cjs").deprecate,
  debuglog: () => require("./util-rare.cjs").debuglog,
  debug: () => require("./util-rare.cjs").debuglog,
  TextEncoder: () => Reflect.get(globalThis, "TextEncoder"),
  TextDecoder: () => Reflect.get(globalThis, "TextDecoder"),
};
for (const [name, load] of Object.entries(LAZY)) lazy(util, name, load);

module.exports = defineUnsupported(
  util,
  "util.",
  `_errnoException _exceptionWithHostPort _extend aborted convertProcessSignalToExitCode debounce diff getCallSites
  getSystemErrorMap getSystemErrorMessage getSystemErrorName isArray isPartialDeepStrictEqual markPromiseAsHandled
  MIMEParams MIMEType parseArgs parseEnv setTraceSigInt styleText throttle toUSVString
  transferableAbortController transferableAbortSignal`,
);
