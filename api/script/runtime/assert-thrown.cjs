// Judges what a function threw or a promise rejected with, for assert.throws and its three relatives.
"use strict";

const { AssertionError } = require("./assert-error.cjs");
const { ambiguous, explained } = require("./assert-failure.cjs");
const { coded, invalidType, invalidValue } = require("./errors.cjs");

/** Undefined if nothing was thrown. @typedef {{ error: any } | undefined} Outcome */

/** @param {unknown} value @param {object} [options] */
const show = (value, options) => require("./inspect.cjs").inspect(value, options);
/** @param {unknown} value */
const isError = (value) => value instanceof Error;
/** @param {any} value */
const isPromise = (value) => typeof value?.then === "function" && typeof value.catch === "function";
/** @param {Function} candidate */
const isErrorClass = (candidate) => Object.prototype.isPrototypeOf.call(Error, candidate);
/** @param {unknown} error @param {Function} candidate */
const isInstance = (error, candidate) => candidate.prototype !== undefined && error instanceof candidate;
/** @param {string} operator */
const nounOf = (operator) => (/reject/i.test(operator) ? "rejection" : "exception");

/** @param {unknown} run @returns {Outcome} */
function outcomeOf(run) {
  if (typeof run !== "function") throw invalidType("fn", "of type function", run);
  try {
    run();
  } catch (error) {
    return { error };
  }
}

/** @param {any} source a promise, or a function that gives one @returns {Promise<Outcome>} */
async function laterOutcomeOf(source) {
  const promise = typeof source === "function" ? source() : source;
  if (typeof promise !== "object" || !isPromise(promise)) {
    const error = invalidType("promiseFn", "of type function or an instance of Promise", promise);
    if (typeof source !== "function") throw error;
    const got = error.message.slice(error.message.indexOf("Received") + "Received".length);
    const wish = 'Expected instance of Promise to be returned from the "promiseFn" function';
    throw coded(TypeError, "ERR_INVALID_RETURN_VALUE", `${wish} but got${got}.`);
  }
  try {
    await promise;
  } catch (error) {
    return { error };
  }
}

// Each of the next three gives nothing for a match, and otherwise a function that says what is wrong.

/** @param {any} error @param {RegExp} pattern */
function checkPattern(error, pattern) {
  const text = String(error);
  if (pattern.test(text)) return undefined;
  return () => `The input did not match the regular expression ${show(pattern)}. Input:\n\n${show(text)}\n`;
}

/** @param {any} error @param {Function} check a class or a test */
function checkFunction(error, check) {
  if (isInstance(error, check)) return undefined;
  if (isErrorClass(check)) {
    return () => {
      const wish = `The error is expected to be an instance of "${check.name}". Received`;
      if (!isError(error)) return `${wish} "${show(error, { depth: -1 })}"`;
      const name = error.constructor?.name || error.name;
      const got = name === check.name ? "an error with identical name but a different prototype." : `"${name}"`;
      return `${wish} ${got}${error.message && `\n\nError message:\n\n${error.message}`}`;
    };
  }
  const verdict = check.call({}, error);
  if (verdict === true) return undefined;
  return () =>
    `The ${check.name && `"${check.name}" `}validation function is expected to return "true". ` +
    `Received ${show(verdict)}${isError(error) ? `\n\nCaught error:\n\n${error}` : ""}`;
}

/** Its name is printed in the difference. */
class Comparison {}

/** @param {any} error @param {any} model */
function checkProperties(error, model) {
  /** @param {unknown} a @param {unknown} b */
  const difference = (a, b) => require("./assert-message.cjs").messageFor(a, b, "deepStrictEqual");
  if (typeof error !== "object" || error === null) return () => difference(error, model);
  const keys = [...Object.keys(model), ...(isError(model) ? ["name", "message"] : [])];
  if (keys.length === 0) throw invalidValue("error", model, "may not be an empty object");
  /** @param {string} key */
  const fitsPattern = (key) =>
    typeof error[key] === "string" && model[key] instanceof RegExp && error[key].search(model[key]) >= 0;
  const { isDeepEqual } = require("./deep-equal.cjs");
  if (keys.every((key) => fitsPattern(key) || (key in error && isDeepEqual(error[key], model[key])))) return undefined;
  return () => {
    const [found, wanted] = /** @type {any[]} */ ([new Comparison(), new Comparison()]);
    for (const key of keys) {
      if (key in error) found[key] = error[key];
      wanted[key] = fitsPattern(key) ? error[key] : model[key];
    }
    return difference(found, wanted);
  };
}

/** @param {string} operator @param {Outcome} outcome @param {any[]} args what is expected and a message, or either */
function expectError(operator, outcome, args) {
  const isOnlyMessage = typeof args[0] === "string" && args.length === 1;
  const [expected, message] = isOnlyMessage ? [undefined, args[0]] : args;
  if (expected != null && Object(expected) !== expected) {
    throw invalidType("error", "of type function or an instance of Error, RegExp, or Object", expected);
  }
  if (!outcome) {
    const name = expected?.name ? ` (${expected.name})` : "";
    const text = `Missing expected ${nounOf(operator)}${name}${message ? `: ${message}` : "."}`;
    throw new AssertionError({ actual: undefined, expected, operator, message: text });
  }
  const { error } = outcome;
  if (isOnlyMessage && (error?.message ?? error) === message) {
    const what = error === message ? "error" : "error message";
    throw ambiguous("error/message", `The ${what} "${message}" is identical to the message.`);
  }
  if (!expected) return;
  let complaint;
  if (typeof expected === "function") complaint = checkFunction(error, expected);
  else complaint = expected instanceof RegExp ? checkPattern(error, expected) : checkProperties(error, expected);
  if (complaint) throw explained({ actual: error, expected, operator }, message, complaint);
}

/** @param {unknown} error @param {unknown} kind */
function isOfKind(error, kind) {
  if (typeof kind === "function") return !checkFunction(error, kind);
  if (kind instanceof RegExp) return !checkPattern(error, kind);
  throw invalidType("expected", "of type function or an instance of RegExp", kind);
}

/**
 * An error of another kind than the one named is thrown on.
 * @param {string} operator
 * @param {Outcome} outcome
 * @param {any[]} args
 */
function expectNoError(operator, outcome, args) {
  if (!outcome) return;
  const [expected, message] = typeof args[0] === "string" ? [undefined, args[0]] : args;
  const { error } = outcome;
  if (expected && !isOfKind(error, expected)) throw error;
  const heading = `Got unwanted ${nounOf(operator)}${message ? `: ${message}` : "."}`;
  const text = `${heading}\nActual message: "${error?.message}"`;
  throw new AssertionError({ actual: error, expected, operator, message: text });
}

module.exports = { outcomeOf, laterOutcomeOf, expectError, expectNoError };
