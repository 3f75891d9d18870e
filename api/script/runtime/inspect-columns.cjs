// Sets the short items of a long array in columns.
"use strict";

const { widthOf } = require("./text-width.cjs");

/** @typedef {typeof import("./inspect-defaults.cjs")} Options */

/**
 * The figures are those that give Node's layout: about a square, with a character 2.5 times as high as wide.
 * @param {number[]} widths of the cells, each with its comma and space
 * @param {number} entryCount
 * @param {number} room
 * @param {number} most
 */
function countColumns(widths, entryCount, room, most) {
  const widest = widths.reduce((a, b) => Math.max(a, b), 0);
  const total = widths.reduce((a, b) => a + b, 0);
  const isUneven = widest > 8 && total <= 5 * widest;
  if (isUneven || 3 * widest >= room) return 1;
  const typical = Math.max(widest - 3 - Math.sqrt(widest - total / entryCount), 1);
  const forSquare = Math.round(Math.sqrt(2.5 * typical * widths.length) / typical);
  return Math.min(forSquare, Math.floor(room / widest), most);
}

/**
 * @param {string[]} entries
 * @param {ArrayLike<unknown>} list what was printed
 * @param {Options} options
 * @param {number} indent
 * @returns {string[]} the rows
 */
function inColumns(entries, list, options, indent) {
  // The note on the items left out has a row of its own.
  const cells = entries.length > options.maxArrayLength ? entries.slice(0, -1) : entries;
  const widths = cells.map((cell) => widthOf(cell, options.colors) + 2);
  const most = Math.min(4 * Number(options.compact), 15);
  const count = countColumns(widths, entries.length, options.breakLength - indent, most);
  if (count <= 1) return entries;

  const columns = Array(count).fill(0);
  widths.forEach((width, n) => (columns[n % count] = Math.max(columns[n % count], width)));
  const areNumbers = entries.every((_, n) => typeof list[n] === "number" || typeof list[n] === "bigint");
  const rows = [];
  let row = "";
  for (let n = 0; n < cells.length; n++) {
    const gap = " ".repeat(columns[n % count] - widths[n]);
    row += areNumbers ? gap + cells[n] : cells[n];
    if ((n + 1) % count === 0 || n + 1 === cells.length) {
      rows.push(row);
      row = "";
    } else {
      row += areNumbers ? ", " : `, ${gap}`;
    }
  }
  return rows.concat(entries.slice(cells.length));
}

module.exports = { inColumns };
