// After a main script, nextTicks run before promises. Add `await null` as the last line, and the two change places:
// a module with a top-level await itself runs in a microtask, and that queue is emptied first.
Promise.resolve().then(() => console.log("promise"));
process.nextTick(() => console.log("nextTick"));
