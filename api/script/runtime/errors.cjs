// Node's errors that carry a code, and the checks of arguments that throw them.
"use strict";

/**
 * @template {Error} E
 * @param {new (message: string) => E} Kind
 * @param {string} code
 * @param {string} message
 * @returns {E & { code: string }}
 */
function coded(Kind, code, message) {
  const error = Object.assign(new Kind(message), { code });
  // In Node.js the code is also part of the stack's first line, and of toString.
  const heading = () => `${error.name} [${code}]: ${error.message}`;
  error.stack = heading() + String(error.stack).slice(`${error.name}: ${message}`.length);
  return Object.defineProperty(error, "toString", { value: heading, writable: true, configurable: true });
}

/** @param {unknown} value @param {object} [options] @returns {string} */
const show = (value, options) => require("./inspect.cjs").inspect(value, options);

/** @param {any} value */
function describe(value) {
  if (value === null || value === undefined) return String(value);
  if (typeof value === "function") return `function ${value.name}`;
  if (typeof value === "object") {
    return value.constructor?.name ? `an instance of ${value.constructor.name}` : show(value, { depth: -1 });
  }
  const short = typeof value === "string" && value.length > 28 ? `${value.slice(0, 25)}...` : value;
  return `type ${typeof value} (${show(short)})`;
}

/** @param {string} name */
const roleOf = (name) => (name.includes(".") ? "property" : "argument");

/**
 * @param {string} name
 * @param {string} expected such as "of type function" or "an instance of Array"
 * @param {unknown} value
 */
function invalidType(name, expected, value) {
  const message = `The "${name}" ${roleOf(name)} must be ${expected}. Received ${describe(value)}`;
  return coded(TypeError, "ERR_INVALID_ARG_TYPE", message);
}

/** @param {string} name @param {unknown} value */
const invalidValue = (name, value, reason = "is invalid") =>
  coded(TypeError, "ERR_INVALID_ARG_VALUE", `The ${roleOf(name)} '${name}' ${reason}. Received ${show(value)}`);

/** @param {string} name @param {string} range @param {unknown} value */
function outOfRange(name, range, value) {
  const numericSeparator = (typeof value === "bigint" || Number.isInteger(value)) && Math.abs(Number(value)) > 2 ** 32;
  const message = `The value of "${name}" is out of range. It must be ${range}.`;
  return coded(RangeError, "ERR_OUT_OF_RANGE", `${message} Received ${show(value, { numericSeparator })}`);
}

/**
 * @param {string} name
 * @param {"function" | "string" | "number" | "boolean" | "object"} type "object" is no array or null
 * @param {unknown} value
 */
function expectType(name, type, value) {
  if (typeof value === type && value !== null && !Array.isArray(value)) return;
  throw invalidType(name, `of type ${type}`, value);
}

/** @param {string} name @param {any} value @param {number} min @param {number} max */
function expectInteger(name, value, min, max) {
  expectType(name, "number", value);
  if (!Number.isInteger(value)) throw outOfRange(name, "an integer", value);
  if (value < min || value > max) throw outOfRange(name, `>= ${min} && <= ${max}`, value);
}

/** Undefined passes. @param {string} name @param {any} signal */
function expectSignal(name, signal) {
  if (signal !== undefined && (signal === null || typeof signal !== "object" || !("aborted" in signal))) {
    throw invalidType(name, "an instance of AbortSignal", signal);
  }
}

class AbortError extends Error {
  /** @param {unknown} cause the signal's reason */
  constructor(cause) {
    super("The operation was aborted", { cause });
    this.code = "ABORT_ERR";
    this.name = "AbortError";
  }
}

/** @param {string} what such as "fs.writeFile" @param {string} [name] for --ignore-unsupported */
const createUnsupportedError = (what, name = what) =>
  require("./unsupported.cjs").recordUnsupported(coded(Error, "ERR_LOOPSCOPE_LACKS", `loopscope lacks ${what}`), name);

/**
 * Adds functions that Node.js has and loopscope does not. Each throws when it is called, so that a
 * script may still import it.
 * @template {object} T
 * @param {T} target
 * @param {string} prefix such as "fs."
 * @param {string} names with spaces between them
 * @returns {T}
 */
function defineUnsupported(target, prefix, names) {
  for (const name of names.trim().split(/\s+/)) {
    /** @type {any} */ (target)[name] = function () {
      throw createUnsupportedError(prefix + name);
    };
  }
  return target;
}

/** Stands in for an object of Node's, and throws when a member is read. @param {string} name */
const createUnsupportedObject = (name) =>
  new Proxy(
    {},
    {
      get(_, key) {
        if (typeof key === "string") throw createUnsupportedError(`${name}.${key}`, name);
        if (key === Symbol.iterator || key === Symbol.asyncIterator) throw createUnsupportedError(name);
      },
    },
  );

module.exports = {
  coded,
  invalidType,
  invalidValue,
  outOfRange,
  expectType,
  expectInteger,
  expectSignal,
  AbortError,
  createUnsupportedError,
  createUnsupportedObject,
  defineUnsupported,
};
