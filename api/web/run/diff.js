// Compares two outputs, line by line.

/** @typedef {{kind: "same" | "added" | "missing", text: string}} Line */

const MAX_TABLE_CELLS = 100_000; // above this, every line between the first and last difference counts as changed

/** @param {Line["kind"]} kind @param {string[]} texts @returns {Line[]} */
const createLines = (kind, texts) => texts.map((text) => ({ kind, text }));

/**
 * Returns the diff of `oldLines` and `newLines`, based on their longest common subsequence.
 * @param {string[]} oldLines @param {string[]} newLines
 */
function alignLines(oldLines, newLines) {
  const lcsLengths = Array.from({ length: oldLines.length + 1 }, () => new Uint16Array(newLines.length + 1));
  for (let i = oldLines.length - 1; i >= 0; i--) {
    for (let j = newLines.length - 1; j >= 0; j--) {
      lcsLengths[i][j] = oldLines[i] === newLines[j] ? lcsLengths[i + 1][j + 1] + 1 : Math.max(lcsLengths[i + 1][j], lcsLengths[i][j + 1]);
    }
  }
  /** @type {Line[]} */
  const lines = [];
  let [i, j] = [0, 0];
  while (i < oldLines.length && j < newLines.length) {
    if (oldLines[i] === newLines[j]) {
      lines.push({ kind: "same", text: oldLines[i++] });
      j++;
    } else if (lcsLengths[i + 1][j] >= lcsLengths[i][j + 1]) {
      lines.push({ kind: "missing", text: oldLines[i++] });
    } else {
      lines.push({ kind: "added", text: newLines[j++] });
    }
  }
  return [...lines, ...createLines("missing", oldLines.slice(i)), ...createLines("added", newLines.slice(j))];
}

/** @param {string[]} oldLines @param {string[]} newLines @returns {Line[]} */
export function diffLines(oldLines, newLines) {
  const minLength = Math.min(oldLines.length, newLines.length);
  let [prefixLength, suffixLength] = [0, 0];
  while (prefixLength < minLength && oldLines[prefixLength] === newLines[prefixLength]) prefixLength++;
  while (prefixLength + suffixLength < minLength && oldLines.at(-1 - suffixLength) === newLines.at(-1 - suffixLength)) suffixLength++;
  const [oldMiddle, newMiddle] = [oldLines, newLines].map((lines) => lines.slice(prefixLength, lines.length - suffixLength));
  const middle = oldMiddle.length * newMiddle.length > MAX_TABLE_CELLS
    ? [...createLines("missing", oldMiddle), ...createLines("added", newMiddle)]
    : alignLines(oldMiddle, newMiddle);
  return [
    ...createLines("same", newLines.slice(0, prefixLength)),
    ...middle,
    ...createLines("same", newLines.slice(newLines.length - suffixLength)),
  ];
}
