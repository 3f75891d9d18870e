// The shortest way from one list of lines to another, by Myers's algorithm.
"use strict";

// The work grows with the square of the changes. Beyond this many, all the remaining lines count as changed.
const MAX_CHANGES = 200;

/**
 * "+" is only in the first list, "-" only in the second, and " " in both. @typedef {[sign: string, line: string]} Edit
 */
/**
 * It has used `x` lines of the first list and `y` of the second. @typedef {{ x: number, y: number, last?: Step }} Path
 */
/** @typedef {{ edit: Edit, before?: Step }} Step */

/**
 * @param {string[]} first
 * @param {string[]} second
 * @param {(a: string, b: string) => string | undefined} common the line to show, if the two count as one
 * @returns {Edit[]}
 */
function diffLines(first, second, common) {
  /** @param {Path} path */
  function alongCommonLines({ x, y, last }) {
    for (let line; x < first.length && y < second.length && (line = common(first[x], second[y])) !== undefined; ) {
      last = { edit: [" ", line], before: last };
      x++;
      y++;
    }
    return { x, y, last };
  }
  /** @param {Path} path @returns {Path} */
  const add = ({ x, y, last }) => ({ x: x + 1, y, last: { edit: ["+", first[x]], before: last } });
  /** @param {Path} path @returns {Path} */
  const remove = ({ x, y, last }) => ({ x, y: y + 1, last: { edit: ["-", second[y]], before: last } });

  // Each round allows one more change. paths[n] is the one that gets furthest with n of its changes being "+".
  let paths = [alongCommonLines({ x: 0, y: 0 })];
  /** @param {Path} path */
  const linesLeft = ({ x, y }) => Math.abs(first.length - x) + Math.abs(second.length - y);
  while (paths.length <= MAX_CHANGES && paths.every(linesLeft)) {
    const shorter = paths;
    paths = Array.from({ length: shorter.length + 1 }, (_, n) => {
      const [fewer, same] = [shorter[n - 1], shorter[n]];
      return alongCommonLines(!fewer || (same && same.x > fewer.x) ? remove(same) : add(fewer));
    });
  }
  const inside = paths.filter(({ x, y }) => x <= first.length && y <= second.length);
  /** @type {Path} */
  let best = inside.reduce((a, b) => (linesLeft(b) < linesLeft(a) ? b : a), { x: 0, y: 0 });
  while (best.x < first.length) best = add(best);
  while (best.y < second.length) best = remove(best);
  const edits = [];
  for (let step = best.last; step; step = step.before) edits.push(step.edit);
  return edits.reverse();
}

module.exports = { diffLines };
