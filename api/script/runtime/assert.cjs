// The assert module. What only a failure needs is loaded when one happens.
"use strict";

const { AssertionError } = require("./assert-error.cjs");
const { coded, invalidType, defineUnsupported } = require("./errors.cjs");

const failures = () => require("./assert-failure.cjs");
const thrown = () => require("./assert-thrown.cjs");
/** @param {unknown} value */
const show = (value) => require("./inspect.cjs").inspect(value);

/** @typedef {(a: unknown, b: unknown) => boolean} Test */

/** @type {Test} */
const isLooselyEqual = (a, b) => a == b || Object.is(a, b);
/** @type {Test} */
const isLooselyDeepEqual = (a, b) =>
  require("./deep-equal.cjs").isDeepEqual(a, b, { isStrict: false, checksClasses: false });
/** @type {Test} */
const isStrictlyDeepEqual = (a, b) => require("./deep-equal.cjs").isDeepEqual(a, b);

/** @param {string} name @param {Test} test @param {boolean} wanted */
function comparison(name, test, wanted, operator = name) {
  /** @param {unknown[]} args */
  const compare = (...args) => {
    if (args.length < 2) {
      throw coded(TypeError, "ERR_MISSING_ARGS", 'The "actual" and "expected" arguments must be specified');
    }
    const [actual, expected] = args;
    if (test(actual, expected) !== wanted) throw failures().failure({ actual, expected, operator }, args.slice(2));
  };
  return Object.defineProperty(compare, "name", { value: name });
}

/** @param {"match" | "doesNotMatch"} operator @param {unknown} text @param {unknown} pattern @param {unknown[]} said */
function matching(operator, text, pattern, said) {
  if (!(pattern instanceof RegExp)) throw invalidType("regexp", "an instance of RegExp", pattern);
  if (typeof text === "string" && pattern.test(text) === (operator === "match")) return;
  throw failures().failure({ actual: text, expected: pattern, operator }, said, () => {
    if (typeof text !== "string") {
      return `The "string" argument must be of type string. Received type ${typeof text} (${show(text)})`;
    }
    const verb = operator === "match" ? "did not match" : "was expected to not match";
    return `The input ${verb} the regular expression ${show(pattern)}. Input:\n\n${show(text)}\n`;
  });
}

/** @param {unknown[]} args */
function ok(...args) {
  if (args[0]) return;
  const facts = { actual: args[0], expected: true, operator: "==" };
  if (args.length === 0) throw failures().failure(facts, [], () => "No value argument passed to `assert.ok()`");
  throw failures().failure(facts, args[1] == null ? [] : args.slice(1));
}

/** @type {Record<string, (...args: any[]) => unknown>} */
const methods = {
  ok,
  fail(message) {
    if (message instanceof Error) throw message;
    const error = new AssertionError({ operator: "fail", message: message ?? "Failed" });
    throw Object.assign(error, { generatedMessage: message == null });
  },
  equal: comparison("equal", isLooselyEqual, true, "=="),
  notEqual: comparison("notEqual", isLooselyEqual, false, "!="),
  deepEqual: comparison("deepEqual", isLooselyDeepEqual, true),
  notDeepEqual: comparison("notDeepEqual", isLooselyDeepEqual, false),
  deepStrictEqual: comparison("deepStrictEqual", isStrictlyDeepEqual, true),
  notDeepStrictEqual: comparison("notDeepStrictEqual", isStrictlyDeepEqual, false),
  strictEqual: comparison("strictEqual", Object.is, true),
  notStrictEqual: comparison("notStrictEqual", Object.is, false),
  match: (text, pattern, ...said) => matching("match", text, pattern, said),
  doesNotMatch: (text, pattern, ...said) => matching("doesNotMatch", text, pattern, said),
  throws: (run, ...args) => thrown().expectError("throws", thrown().outcomeOf(run), args),
  doesNotThrow: (run, ...args) => thrown().expectNoError("doesNotThrow", thrown().outcomeOf(run), args),
  async rejects(source, ...args) {
    thrown().expectError("rejects", await thrown().laterOutcomeOf(source), args);
  },
  async doesNotReject(source, ...args) {
    thrown().expectNoError("doesNotReject", await thrown().laterOutcomeOf(source), args);
  },
  ifError(value) {
    if (value != null) throw failures().unwanted(value);
  },
};
defineUnsupported(methods, "assert.", "partialDeepStrictEqual Assert");

/** @param {unknown[]} args */
const assert = (...args) => ok(...args);
/** @param {unknown[]} args */
const strict = (...args) => ok(...args);

Object.assign(strict, { AssertionError }, methods, {
  equal: methods.strictEqual,
  notEqual: methods.notStrictEqual,
  deepEqual: methods.deepStrictEqual,
  notDeepEqual: methods.notDeepStrictEqual,
  strict,
});

module.exports = Object.assign(assert, { AssertionError }, methods, { strict });
