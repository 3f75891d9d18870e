const { readFile } = require("node:fs/promises");

const cache = new Map();
let misses = 0;

async function load(key) {
  if (cache.has(key)) return cache.get(key);
  misses++;
  const { length } = await readFile("4k.txt");
  cache.set(key, length);
  return length;
}

async function handle(first, second) {
  return (await load(first)) + (await load(second));
}

const requests = [handle("a", "b"), handle("b", "c"), handle("c", "d"), handle("d", "a"), handle("a", "c")];
setTimeout(() => cache.clear(), 1);
Promise.all(requests).then(() => console.log("misses", misses));
