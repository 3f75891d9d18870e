// Puts an object's printed entries together, on one line if they fit and otherwise one under another.
"use strict";

/** @typedef {import("./inspect-shape.cjs").Shape} Shape */
/** @typedef {typeof import("./inspect-defaults.cjs")} Options */

/** @param {string[]} entries @param {boolean} hasColors */
function lengthOf(entries, hasColors) {
  const text = entries.join("");
  return (hasColors ? require("./text-width.cjs").withoutEscapes(text) : text).length;
}

/** With `compact: true`, the brackets share the lines of the first and last entries. @type {typeof layOut} */
function layOutTightly({ lead = "", open, close }, entries, options, indent) {
  const start = lead ? `${open} ${lead}` : open;
  const fits = lengthOf(entries, options.colors) + entries.length <= options.breakLength && !lead.includes("\n");
  if (fits) return `${start} ${entries.join(", ")} ${close}`;
  const newline = `\n${" ".repeat(indent + 2)}`;
  return `${start}${start.length === 1 ? " " : newline}${entries.join(`,${newline}`)} ${close}`;
}

/**
 * @param {Shape} shape
 * @param {string[]} entries
 * @param {Options} options
 * @param {number} indent
 * @param {number} levels how far below this object the last one printed was
 * @returns {string}
 */
function layOut(shape, entries, options, indent, levels) {
  const { compact } = options;
  if (compact === true) return layOutTightly(shape, entries, options, indent, levels);
  const { lead = "", open, close, list } = shape;
  const start = lead ? `${lead} ${open}` : open;
  let rows = entries;
  if (compact && compact >= 1) {
    if (list && entries.length > 6) rows = require("./inspect-columns.cjs").inColumns(entries, list, options, indent);
    // Node.js keeps ten columns spare for the key that may stand in front.
    const width = indent + lead.length + open.length + lengthOf(entries, options.colors) + 2 * entries.length + 10;
    if (rows.length === entries.length && levels < compact && width <= options.breakLength) {
      const line = `${start} ${entries.join(", ")} ${close}`;
      if (!line.includes("\n")) return line;
    }
  }
  const newline = `\n${" ".repeat(indent)}`;
  return `${start}${newline}  ${rows.join(`,${newline}  `)}${newline}${close}`;
}

module.exports = { layOut };
