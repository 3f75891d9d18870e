// It expects two reads to end in the order in which they began. They nearly always do.
const assert = require("node:assert");
const { readFile } = require("node:fs/promises");

/** @type {string[]} */
const book = [];

/** @param {string} title */
async function addChapter(title) {
  const text = await readFile(__filename, "utf8");
  book.push(`${title}: ${text.length} characters`);
}

Promise.all([addChapter("One"), addChapter("Two")]).then(() => {
  assert.ok(book[0].startsWith("One"), "the chapters are out of order");
  console.log(book.join("\n"));
});
