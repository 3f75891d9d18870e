// Draws console.table.
"use strict";

const { invalidType } = require("./errors.cjs");
const { inspect } = require("./inspect.cjs");
const { widthOf } = require("./text-width.cjs");

/** A heading and its cells, which may have gaps. @typedef {[heading: string, cells: string[]]} Column */

/** @param {any} value */
function cell(value) {
  const isLarge = typeof value === "object" && value && !Array.isArray(value) && Object.keys(value).length > 2;
  return inspect(value, { depth: isLarge ? -1 : 0, maxArrayLength: 3, breakLength: Infinity });
}

/** @param {any[]} items @param {boolean} arePairs @returns {Column[]} */
function iterationColumns(items, arePairs) {
  /** @type {Column} */
  const index = ["(iteration index)", items.map((_, n) => cell(n))];
  if (!arePairs) return [index, ["Values", items.map(cell)]];
  return [index, ["Key", items.map(([key]) => cell(key))], ["Values", items.map(([, value]) => cell(value))]];
}

/** @param {any} data @param {string[] | undefined} wanted @returns {Column[]} */
function propertyColumns(data, wanted) {
  const index = Object.keys(data);
  /** An object, so that headings that are numbers come first. @type {Record<string, string[]>} */
  const columns = Object.create(null);
  /** @type {string[]} */
  const values = [];
  index.forEach((name, row) => {
    const item = data[name];
    const hasParts = Object(item) === item;
    if (!hasParts && !wanted) values[row] = cell(item);
    for (const key of wanted ?? (hasParts ? Object.keys(item) : [])) {
      (columns[key] ??= [])[row] = hasParts && Object.hasOwn(item, key) ? cell(item[key]) : "";
    }
  });
  /** @type {Column[]} */
  const last = values.length > 0 ? [["Values", values]] : [];
  return [["(index)", index], ...Object.entries(columns), ...last];
}

/** @param {any} data @param {string[] | undefined} wanted */
function columnsOf(data, wanted) {
  switch (host.classOf(data)) {
    case "Map":
      return iterationColumns([...data], true);
    case "Set":
      return iterationColumns([...data], false);
    case "Map Iterator":
      return iterationColumns(...host.iteratorPreview(data));
    case "Set Iterator": {
      const [items, arePairs] = host.iteratorPreview(data);
      return iterationColumns(arePairs ? items.flat() : items, false);
    }
    default:
      return propertyColumns(data, wanted);
  }
}

/** @param {Column[]} columns */
function draw(columns) {
  const texts = columns.map(([heading, cells]) => [heading, ...columns[0][1].map((_, row) => cells[row] ?? "")]);
  const widths = texts.map((column) => column.reduce((most, text) => Math.max(most, widthOf(text, true)), 0));
  const [headings, ...rows] = texts[0].map((_, row) => {
    const padded = texts.map((column, n) => column[row] + " ".repeat(widths[n] - widthOf(column[row], true)));
    return `│ ${padded.join(" │ ")} │`;
  });
  /** @param {string} joints */
  const rule = ([left, middle, right]) => left + widths.map((width) => "─".repeat(width + 2)).join(middle) + right;
  return [rule("┌┬┐"), headings, rule("├┼┤"), ...rows, rule("└┴┘")].join("\n");
}

/** What is no object comes back as it is. @param {unknown} data @param {string[] | undefined} wanted */
function tableOf(data, wanted) {
  if (wanted !== undefined && !Array.isArray(wanted)) throw invalidType("properties", "an instance of Array", wanted);
  return typeof data === "object" && data !== null ? draw(columnsOf(data, wanted)) : data;
}

module.exports = { tableOf };
