// Makes the error that a failed assertion throws.
"use strict";

const { AssertionError } = require("./assert-error.cjs");
const { coded, invalidType } = require("./errors.cjs");

/** @typedef {{ actual: unknown, expected: unknown, operator: string }} Facts */

/** @param {string} name @param {string} reason */
const ambiguous = (name, reason) =>
  coded(TypeError, "ERR_AMBIGUOUS_ARGUMENT", `The "${name}" argument is ambiguous. ${reason}`);

/**
 * An error with a message that is assert's own, unless the script gave one.
 * @param {Facts} facts
 * @param {unknown} own
 * @param {() => string} generate
 */
const explained = (facts, own, generate) =>
  Object.assign(new AssertionError({ ...facts, message: own || generate() }), { generatedMessage: !own });

/** @param {Function} describe @param {Facts} facts */
function described(describe, { actual, expected }) {
  try {
    const text = describe(actual, expected);
    return typeof text === "string" ? text : undefined;
  } catch {
    // The failed assertion matters more than its message.
    return undefined;
  }
}

/**
 * @param {Facts} facts
 * @param {unknown[]} said the script's last arguments: a template and its values, an error, a function or nothing
 * @param {() => string} [generate] the message, for an operator that compares no two values
 * @returns {Error}
 */
function failure(facts, said, generate) {
  const [first] = said;
  let message;
  if (typeof first === "string") {
    message = said.length > 1 ? require("./format.cjs").format(...said) : first;
  } else if (first instanceof Error || typeof first === "function") {
    if (said.length > 1) {
      const name = first.name || "anonymous";
      const what = first instanceof Error ? `was passed as error object "${first}"` : `with function "${name}"`;
      return ambiguous("message", `The error message ${what} has trailing arguments that would be ignored.`);
    }
    if (first instanceof Error) return first;
    message = described(first, facts);
  } else if (said.length > 0) {
    return invalidType("message", "one of type string or function", first);
  }
  return generate ? explained(facts, message, generate) : new AssertionError({ ...facts, message });
}

/** For ifError. Its stack goes on with the places that the unwanted error came from. @param {any} value */
function unwanted(value) {
  const hasMessage = typeof value === "object" && typeof value.message === "string";
  const text = hasMessage ? value.message || (value.constructor?.name ?? "") : require("./inspect.cjs").inspect(value);
  const message = `ifError got unwanted exception: ${text}`;
  const error = new AssertionError({ actual: value, expected: null, operator: "ifError", message });
  const frames = String(value.stack).match(/\n {4}at .*/g) ?? [];
  error.stack += frames.filter((frame) => !error.stack.includes(frame)).join("");
  return error;
}

module.exports = { failure, explained, ambiguous, unwanted };
