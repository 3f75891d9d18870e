// The message of a comparison that failed.
"use strict";

const { inspect } = require("./inspect.cjs");
const { diffLines } = require("./line-diff.cjs");

const LEGEND = "+ actual - expected";
const SKIPPED = "\n... Skipped lines";
const MAX_LINES = 50;
const CONTEXT_LINES = 5;

/** One property to a line and in a fixed order, so that lines can be compared. @param {unknown} value */
const show = (value) =>
  inspect(value, {
    compact: false,
    sorted: true,
    depth: 1000,
    maxArrayLength: Infinity,
    getters: true,
    customInspect: false,
    showHidden: false,
    showProxy: false,
  });

/** @param {unknown} value */
const isObject = (value) => typeof value === "object" && value !== null;

/** @param {string} text @param {number} most */
const cut = (text, most) => (text.length > most ? `${text.slice(0, most - 3)}...` : text);

/** Stacks are not compared, so they would only clutter the difference. @param {Error} error @returns {Error} */
function withoutStack(error) {
  const copy = Object.assign(Object.create(Object.getPrototypeOf(error)), error);
  Object.defineProperty(copy, "message", { value: error.message });
  if (!Object.hasOwn(error, "cause")) return copy;
  const { cause } = error;
  return Object.defineProperty(copy, "cause", { value: cause instanceof Error ? withoutStack(cause) : cause });
}

/**
 * A line that differs only in its last comma has just gained or lost a neighbour.
 * @param {string} a
 * @param {string} b
 */
const commonButForComma = (a, b) => (a === b || a === `${b},` ? a : `${a},` === b ? b : undefined);

/** @param {string[]} actual @param {string[]} expected @param {boolean} ignoresCommas */
function changedLines(actual, expected, ignoresCommas) {
  const edits = diffLines(actual, expected, ignoresCommas ? commonButForComma : (a, b) => (a === b ? a : undefined));
  const lines = [];
  let note = "";
  /** @type {string[]} */
  let same = [];
  for (const [sign, line] of edits) {
    if (sign === " ") {
      same.push(`  ${line}`);
      continue;
    }
    if (same.length > CONTEXT_LINES + 2) {
      same.splice(CONTEXT_LINES, same.length - CONTEXT_LINES - 1, "...");
      note = SKIPPED;
    }
    lines.push(...same, `${sign} ${line}`);
    same = [];
  }
  return `${LEGEND}${note}\n\n${[...lines, ...same.slice(0, CONTEXT_LINES)].join("\n")}`;
}

/** For two values of one line each. @param {unknown[]} values @param {string} a @param {string} b */
function changedLine(values, a, b) {
  const quotes = 2 * values.filter((value) => typeof value === "string").length;
  if (a.length + b.length - quotes <= 12 && values.some((value) => value !== 0)) return `\n${a} !== ${b}`;
  const at = a.length + b.length <= 80 ? a.split("").findIndex((char, n) => char !== b[n]) : -1;
  return `${LEGEND}\n\n+ ${a}\n- ${b}${at > 2 ? `\n  ${" ".repeat(at)}^` : ""}`;
}

/** @param {unknown} actual @param {unknown} expected @param {string} operator @param {string | undefined} own */
function difference(actual, expected, operator, own) {
  const values = [actual, expected];
  const [a, b] = values.map((value) => show(value).split("\n"));
  const areObjects = values.every(isObject);
  let heading = `Expected values to be strictly ${operator === "strictEqual" ? "equal" : "deep-equal"}:`;
  if (operator === "strictEqual" && (areObjects || values.every((value) => typeof value === "function"))) {
    heading = 'Expected "actual" to be reference-equal to "expected":';
  }
  let body;
  if (a.length === 1 && b.length === 1 && !areObjects) {
    body = changedLine(values, a[0], b[0]);
  } else if (a.join("\n") !== b.join("\n")) {
    body = changedLines(a, b, isObject(actual));
  } else {
    heading = "Values have same structure but are not reference-equal:";
    body = (a.length > MAX_LINES ? [SKIPPED, ...a.slice(0, MAX_LINES), "...}"] : ["", ...a]).join("\n");
  }
  return `${own || heading}\n${body}\n`;
}

/** @param {unknown} actual @param {string} operator */
function sameness(actual, operator) {
  let wish = "not to be strictly deep-equal to";
  if (operator === "notStrictEqual") {
    wish = Object(actual) === actual ? 'not to be reference-equal to "expected"' : "to be strictly unequal to";
  }
  const lines = show(actual).split("\n");
  if (lines.length > MAX_LINES) lines.splice(MAX_LINES - 4, Infinity, "...");
  const text = lines.join("\n");
  return `Expected "actual" ${wish}:${text.length > 5 ? "\n\n" : " "}${text}${lines.length > 1 ? "\n" : ""}`;
}

/** @param {string} a @param {string} b @param {string} operator */
function sideBySide(a, b, operator) {
  const not = operator === "notDeepEqual" ? " not" : "";
  if (not && a === b) return cut(`Expected "actual" not to be loosely deep-equal to:\n\n${a}`, 1024);
  const [left, right] = [cut(a, 512), cut(b, 512)];
  if (!not && operator !== "deepEqual") return `${left} ${operator} ${right}`;
  return `Expected values${not} to be loosely deep-equal:\n\n${left}\n\nshould${not} loosely deep-equal\n\n${right}`;
}

/**
 * @param {unknown} actual
 * @param {unknown} expected
 * @param {string} operator
 * @param {string} [own] the script's message, which heads a difference
 */
function messageFor(actual, expected, operator, own) {
  if (actual instanceof Error && expected instanceof Error) [actual, expected] = [actual, expected].map(withoutStack);
  if (operator === "strictEqual" || operator === "deepStrictEqual") return difference(actual, expected, operator, own);
  if (operator === "notStrictEqual" || operator === "notDeepStrictEqual") return sameness(actual, operator);
  return sideBySide(show(actual), show(expected), operator);
}

module.exports = { messageFor };
