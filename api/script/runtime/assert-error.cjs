// assert.AssertionError.
"use strict";

const { expectType } = require("./errors.cjs");

/** @param {unknown} value */
function shortened(value) {
  if (typeof value !== "string") return value;
  const lines = value.split("\n", 11);
  if (lines.length > 10) return [...lines.slice(0, 10), "..."].join("\n");
  return value.length > 512 ? `${value.slice(0, 512)}...` : value;
}

class AssertionError extends Error {
  /** @param {{ message?: unknown, actual?: unknown, expected?: unknown, operator?: any }} options */
  constructor(options) {
    expectType("options", "object", options);
    const { message, actual, expected, operator } = options;
    const own = message == null ? undefined : String(message);
    const isWhole = own !== undefined && operator !== "strictEqual" && operator !== "deepStrictEqual";
    super(isWhole ? own : require("./assert-message.cjs").messageFor(actual, expected, operator, own));
    /** @type {string} */
    const frames = String(this.stack).slice(super.toString().length);
    this.generatedMessage = !message;
    Object.defineProperty(this, "name", { value: "AssertionError", writable: true, configurable: true });
    this.code = "ERR_ASSERTION";
    this.actual = actual;
    this.expected = expected;
    this.operator = operator;
    this.diff = "simple";
    this.stack = this.toString() + frames;
  }

  toString() {
    return `${this.name} [${this.code}]: ${this.message}`;
  }

  /** The message already shows the two values, so they are only outlined. @param {number} _ @param {object} options */
  [Symbol.for("nodejs.util.inspect.custom")](_, options) {
    const properties = { ...Object.getOwnPropertyDescriptors(this), stack: { value: this.stack } };
    const copy = Object.create(Object.getPrototypeOf(this), properties);
    Object.assign(copy, { actual: shortened(this.actual), expected: shortened(this.expected) });
    return require("./inspect.cjs").inspect(copy, { ...options, customInspect: false, depth: 0 });
  }
}

module.exports = { AssertionError };
