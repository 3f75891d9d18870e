// How inspect writes strings, numbers and the other values that have no parts.
"use strict";

/** @type {Record<string, string>} */
const ESCAPES = { "\b": "\\b", "\t": "\\t", "\n": "\\n", "\f": "\\f", "\r": "\\r", "\\": "\\\\", "'": "\\'" };
const NEEDS_CARE = /[^ -&(-[\]-~]/;

/** @param {string} char */
function escapeChar(char) {
  const hex = char.charCodeAt(0).toString(16);
  return ESCAPES[char] ?? (hex.length > 2 ? `\\u${hex}` : `\\x${hex.toUpperCase().padStart(2, "0")}`);
}

/** Escapes controls, backslashes, lone surrogates and, if it is the mark, the single quote. @param {string} text */
const escape = (text, mark = "'") =>
  text.replace(/[\p{Cc}\p{Cs}\\']/gu, (char) => (char === "'" && mark !== "'" ? char : escapeChar(char)));

/** Uses the first kind of quotation mark that the text lacks. @param {string} text */
function quote(text) {
  if (!NEEDS_CARE.test(text)) return `'${text}'`;
  const mark = ["'", '"', "`"].find((mark) => !text.includes(mark) && !(mark === "`" && text.includes("${"))) ?? "'";
  return mark + escape(text, mark) + mark;
}

/** @param {number | bigint} number @param {boolean} inThrees */
function numeral(number, inThrees) {
  let text = Object.is(number, -0) ? "-0" : String(number);
  if (inThrees && !text.includes("e")) {
    const [whole, fraction] = text.split(".");
    text = whole.replace(/\B(?=(\d{3})+$)/g, "_") + (fraction ? `.${fraction.replace(/\d{3}\B/g, "$&_")}` : "");
  }
  return typeof number === "bigint" ? `${text}n` : text;
}

/** @param {number} count @param {string} noun */
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/**
 * @param {any} value
 * @param {typeof import("./inspect-defaults.cjs")} options
 * @param {(text: string, kind: string) => string} paint
 * @param {number} indent
 * @returns {string}
 */
function primitive(value, options, paint, indent) {
  const type = typeof value;
  if (type === "number" || type === "bigint") return paint(numeral(value, options.numericSeparator), type);
  if (type !== "string") return paint(String(value), value === null ? "null" : type);
  const leftOut = value.length - options.maxStringLength;
  /** @type {string} */
  const text = leftOut > 0 ? value.slice(0, options.maxStringLength) : value;
  const tail = leftOut > 0 ? `... ${counted(leftOut, "more character")}` : "";
  const fits = text.length <= 16 || text.length <= options.breakLength - indent - 4 || options.compact === true;
  if (fits) return paint(quote(text), type) + tail;
  const lines = text.split(/(?<=\n)/).map((line) => paint(quote(line), type));
  return lines.join(` +\n${" ".repeat(indent + 2)}`) + tail;
}

module.exports = { primitive, numeral, quote, escape, counted };
