// util.format: fills in a template's % signs, and prints the other arguments after it.
"use strict";

const defaults = require("./inspect-defaults.cjs");
const { numeral } = require("./inspect-primitive.cjs");

/** @param {unknown} value @param {object} [options] */
const inspect = (value, options) => require("./inspect.cjs").inspect(value, options);

/** Whether the object's conversion to a string is not one of the language's own. @param {any} value */
function hasOwnText(value) {
  for (let parts; (parts = host.proxyParts(value)); value = parts[0]) if (parts[0] === null) return false;
  return ["toString", Symbol.toPrimitive].some((key) => {
    if (typeof value[key] !== "function") return false;
    let holder = value;
    while (holder !== null && !Object.hasOwn(holder, key)) holder = Object.getPrototypeOf(holder);
    const owner = holder && holder !== value && Object.getOwnPropertyDescriptor(holder, "constructor")?.value;
    return !/^(Object|Function|\w*Array|\w*Error|Date|RegExp|Number|String|Boolean|Symbol|BigInt)$/.test(owner?.name);
  });
}

/** @param {unknown} value */
function json(value) {
  try {
    return String(JSON.stringify(value));
  } catch (error) {
    if (error instanceof TypeError && /circular/.test(error.message)) return "[Circular]";
    throw error;
  }
}

/** @param {string} letter @param {any} value @param {Partial<typeof defaults> | undefined} options */
function convert(letter, value, options) {
  /** @param {number | bigint} number */
  const digits = (number) => numeral(number, options?.numericSeparator ?? defaults.numericSeparator);
  const type = typeof value;
  switch (letter) {
    case "s":
      if (type === "number" || type === "bigint") return digits(value);
      if (type !== "object" || value === null || hasOwnText(value)) return String(value);
      return inspect(value, { ...options, depth: 0, colors: false, compact: 3 });
    case "d":
      return digits(type === "bigint" ? value : type === "symbol" ? NaN : Number(value));
    case "i":
      return digits(type === "bigint" ? value : type === "symbol" ? NaN : parseInt(value));
    case "f":
      return digits(type === "symbol" ? NaN : parseFloat(value));
    case "j":
      return json(value);
    case "o":
      return inspect(value, { ...options, showHidden: true, showProxy: true, depth: 4 });
    case "O":
      return inspect(value, options);
    default:
      // %c takes a browser's CSS.
      return "";
  }
}

/** @param {object | undefined} options @param {unknown[]} args */
function fill(options, args) {
  const [template] = args;
  const words = [];
  let next = 0;
  if (typeof template === "string" && args.length > 1) {
    next = 1;
    const filled = template.replace(/%([sdifjoOc%])/g, (sign, letter) => {
      if (letter === "%") return letter;
      return next < args.length ? convert(letter, args[next++], options) : sign;
    });
    words.push(filled);
  }
  for (const value of args.slice(next)) words.push(typeof value === "string" ? value : inspect(value, options));
  return words.join(" ");
}

/** @param {unknown[]} args */
const format = (...args) => fill(undefined, args);

/** @param {object} options @param {unknown[]} args */
function formatWithOptions(options, ...args) {
  if (!Array.isArray(options)) require("./errors.cjs").expectType("inspectOptions", "object", options);
  return fill(options, args);
}

module.exports = { format, formatWithOptions };
