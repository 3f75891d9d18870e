// The loop runs every nextTick before it moves on, so a chain of them starves a timer. Use setImmediate in place of
// process.nextTick, and the timer runs after the first slice.
setTimeout(() => console.log("the 1 ms timer"), 1);

/** @param {number} left */
function slice(left) {
  const end = performance.now() + 8;
  while (performance.now() < end);
  if (left > 1) process.nextTick(slice, left - 1);
}
process.nextTick(slice, 4);
