// util.inspect: its arguments and settings. The text is made in inspect-printer.cjs.
"use strict";

const defaults = require("./inspect-defaults.cjs");
const { Printer } = require("./inspect-printer.cjs");

/**
 * @param {unknown} value
 * @param {any} [given] the options, or showHidden in the old form (value, showHidden, depth, colors)
 * @param {any[]} rest
 * @returns {string}
 */
function inspect(value, given, ...rest) {
  const options = { ...defaults };
  if (rest[0] !== undefined) options.depth = rest[0];
  if (rest[1] !== undefined) options.colors = rest[1];
  if (typeof given === "boolean") options.showHidden = given;
  else Object.assign(options, given);
  options.maxArrayLength ??= Infinity;
  options.maxStringLength ??= Infinity;
  return new Printer(options, inspect).print(value, 0, 0);
}

inspect.custom = Symbol.for("nodejs.util.inspect.custom");

Object.defineProperty(inspect, "defaultOptions", {
  get: () => defaults,
  set(options) {
    require("./errors.cjs").expectType("options", "object", options);
    Object.assign(defaults, options);
  },
});

for (const name of /** @type {const} */ (["colors", "styles"])) {
  Object.defineProperty(inspect, name, {
    get: () => require("./inspect-colors.cjs").theme[name],
    set(table) {
      require("./inspect-colors.cjs").theme[name] = table;
    },
    enumerable: true,
    configurable: true,
  });
}

module.exports = { inspect };
