// util.callbackify, util.deprecate and util.debuglog.
"use strict";

const { coded, expectType, invalidType } = require("./errors.cjs");
const process = require("./process.cjs");

/** A callback would take a falsy reason for success. @param {unknown} reason */
function asError(reason) {
  if (reason) return reason;
  return Object.assign(coded(Error, "ERR_FALSY_VALUE_REJECTION", "Promise was rejected with falsy value"), { reason });
}

/** @param {(...args: unknown[]) => Promise<unknown>} original */
function callbackify(original) {
  expectType("original", "function", original);
  /** @this {unknown} @param {any[]} args */
  function withCallback(...args) {
    const last = args.pop();
    if (typeof last !== "function") {
      const { message } = invalidType("last", "of type function", last);
      throw coded(TypeError, "ERR_INVALID_ARG_TYPE", message.replace('"last"', "last"));
    }
    // In a nextTick, what the callback throws is an uncaught exception and no rejection.
    const callback = last.bind(this);
    original.apply(this, args).then(
      (value) => process.nextTick(callback, null, value),
      (reason) => process.nextTick(callback, asError(reason)),
    );
  }
  const properties = Object.getOwnPropertyDescriptors(/** @type {Function} */ (original));
  if (typeof properties.length?.value === "number") properties.length.value += 1;
  if (typeof properties.name?.value === "string") properties.name.value += "Callbackified";
  return Object.defineProperties(withCallback, properties);
}

/** The codes that have been warned of, and the functions that have warned without one. */
const warned = new Set();

/** @param {Function} original @param {string} message @param {string} [code] */
function deprecate(original, message, code) {
  if (code !== undefined) expectType("code", "string", code);
  /** @this {unknown} @param {unknown[]} args @returns {unknown} */
  function deprecated(...args) {
    if (!process.noDeprecation && !warned.has(code ?? deprecated)) {
      warned.add(code ?? deprecated);
      process.emitWarning(message, "DeprecationWarning", code);
    }
    return new.target ? Reflect.construct(original, args, new.target) : original.apply(this, args);
  }
  Object.setPrototypeOf(deprecated, original);
  if (original.prototype) deprecated.prototype = original.prototype;
  return Object.defineProperty(deprecated, "length", { value: original.length });
}

/** Node.js reads NODE_DEBUG when it starts, so a script cannot turn a section on. @param {string} section */
function isDebugged(section) {
  const setting = host.settings().env.findLast((pair) => pair.startsWith("NODE_DEBUG="));
  const patterns = setting?.slice("NODE_DEBUG=".length).split(",") ?? [];
  return patterns.some((pattern) => {
    const source = pattern.replace(/[^\w*]/g, "\\$&").replaceAll("*", ".*");
    return new RegExp(`^${source}$`, "i").test(section);
  });
}

/** @param {string} section @param {(log: Function) => void} [onFirstUse] */
function debuglog(section, onFirstUse) {
  const isEnabled = isDebugged(section);
  /** @param {unknown[]} args */
  function logger(...args) {
    const callback = onFirstUse;
    onFirstUse = undefined;
    if (typeof callback === "function") callback(logger);
    if (!isEnabled) return;
    process.stderr.write(`${section.toUpperCase()} ${process.pid}: ${require("./format.cjs").format(...args)}\n`);
  }
  return Object.defineProperty(logger, "enabled", { get: () => isEnabled, enumerable: true, configurable: true });
}

module.exports = { callbackify, deprecate, debuglog };
