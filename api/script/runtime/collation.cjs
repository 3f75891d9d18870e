// localeCompare, for English and accented Latin letters. The engine's version compares code points.
"use strict";

const { createUnsupportedError } = require("./errors.cjs");
const { requireEnglishLocale } = require("./locale.cjs");

const COLLATION_ORDER = "\t\n\v\f\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz";
const ACCENTS = "\u0301\u0300\u0306\u0302\u030c\u030a\u0308\u030b\u0303\u0307\u0327\u0328\u0304";
const ANY_ACCENT = new RegExp(`[${ACCENTS}]`, "g");

/** @param {string} text @param {number} index */
function getLetterRank(text, index) {
  const rank = COLLATION_ORDER.indexOf(text[index]);
  if (rank >= 0) return rank;
  throw createUnsupportedError(`localeCompare for U+${text.codePointAt(index)?.toString(16).toUpperCase().padStart(4, "0")}`);
}

/** @param {string} text @param {number} index */
const getAccentRank = (text, index) => ACCENTS.indexOf(text[index]) + 1;
/** @param {string} text @param {number} index */
const getCaseRank = (text, index) => (text[index] === text[index].toLowerCase() ? 0 : 1);

/**
 * Compares the ranks at the first index where `a` and `b` differ.
 * @param {string[]} texts @param {typeof getLetterRank} getRank
 */
function compareByRank([a, b], getRank) {
  if (a === b) return 0;
  let index = 0;
  while (a[index] === b[index]) index++;
  return Math.sign((index < a.length ? getRank(a, index) : -1) - (index < b.length ? getRank(b, index) : -1));
}

const RANKS = Array.from({ length: 128 }, (_, code) => COLLATION_ORDER.indexOf(String.fromCharCode(code).toLowerCase()));

/**
 * Returns the order of `a` and `b` if their ASCII prefixes decide it, and otherwise 0. This fast path covers most pairs,
 * and makes a sort ten times as fast.
 * @param {string} a @param {string} b
 */
function compareAsciiPrefixes(a, b) {
  for (let index = 0; ; index++) {
    const left = RANKS[a.charCodeAt(index)];
    const right = RANKS[b.charCodeAt(index)];
    if (!(left >= 0 && right >= 0)) return 0;
    if (left !== right) return left < right ? -1 : 1;
  }
}

/** Pads all numbers to one width, so that lexical order equals numeric order. @param {string[]} texts */
function padNumbers(texts) {
  const width = (texts.join().match(/\d+/g) ?? []).reduce((maxWidth, digits) => Math.max(maxWidth, digits.length), 0);
  return texts.map((text) => text.replace(/\d+/g, (digits) => digits.padStart(width, "0")));
}

module.exports = {
  /** @this {unknown} @param {unknown} other @param {unknown} [locales] @param {Intl.CollatorOptions} [options] */
  localeCompare(other, locales, options) {
    const usesDefaults = typeof this === "string" && typeof other === "string" && locales === undefined && options === undefined;
    const order = usesDefaults ? compareAsciiPrefixes(this, other) : 0;
    if (order) return order;
    requireEnglishLocale("localeCompare", locales, options ?? {}, ["numeric", "sensitivity"]);
    const { numeric, sensitivity = "variant" } = options ?? {};
    if (!["base", "accent", "case", "variant"].includes(sensitivity)) throw new RangeError(`No such sensitivity: ${sensitivity}`);
    const decomposed = [String.prototype.normalize.call(this, "NFD"), `${other}`.normalize("NFD")];
    const texts = numeric ? padNumbers(decomposed) : decomposed;
    const unaccented = texts.map((text) => text.replace(ANY_ACCENT, ""));
    /** @param {string} text */
    const toLowerCase = (text) => text.toLowerCase();
    /** @param {string} level */
    const isSensitiveTo = (level) => sensitivity === level || sensitivity === "variant";
    return (
      compareByRank(unaccented.map(toLowerCase), getLetterRank) ||
      (isSensitiveTo("accent") ? compareByRank(texts.map(toLowerCase), getAccentRank) : 0) ||
      (isSensitiveTo("case") ? compareByRank(unaccented, getCaseRank) : 0)
    );
  },
};
