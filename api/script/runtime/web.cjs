// What the classes of the web's standards have in common.
"use strict";

const { coded } = require("./errors.cjs");

const custom = Symbol.for("nodejs.util.inspect.custom");

/** Gives each class its tag, and makes its members enumerable, as Web IDL asks. @param {Function[]} classes */
function publish(...classes) {
  for (const { prototype, name } of classes) {
    for (const key of Object.getOwnPropertyNames(prototype)) {
      if (key !== "constructor") Object.defineProperty(prototype, key, { enumerable: true });
    }
    Object.defineProperty(prototype, Symbol.toStringTag, { value: name, configurable: true });
  }
}

/** @param {number} count how many were passed @param {string[]} names those that must be */
function expectArguments(count, ...names) {
  if (count >= names.length) return;
  const subject = `"${names.join('" and "')}" argument${names.length > 1 ? "s" : ""}`;
  throw coded(TypeError, "ERR_MISSING_ARGS", `The ${subject} must be specified`);
}

/** @param {string} kind @returns {never} */
function invalidThis(kind) {
  throw coded(TypeError, "ERR_INVALID_THIS", `Value of "this" must be of type ${kind}`);
}

/**
 * The text for inspect: the name of the object's class, and `fields`.
 * @param {object} object
 * @param {object} fields
 * @param {any} options
 */
function showAs(object, fields, options) {
  const depth = typeof options?.depth === "number" ? options.depth - 1 : null;
  return `${object.constructor.name} ${require("./inspect.cjs").inspect(fields, { ...options, depth })}`;
}

module.exports = { custom, publish, expectArguments, invalidThis, showAs };
