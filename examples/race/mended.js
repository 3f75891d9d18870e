// It expects nothing of the reads: Promise.all keeps its results in order, whichever ends first.
const assert = require("node:assert");
const { readFile } = require("node:fs/promises");

/** @param {string} title */
async function readChapter(title) {
  const text = await readFile(__filename, "utf8");
  return `${title}: ${text.length} characters`;
}

Promise.all([readChapter("One"), readChapter("Two")]).then((book) => {
  assert.ok(book[0].startsWith("One"), "the chapters are out of order");
  console.log(book.join("\n"));
});
