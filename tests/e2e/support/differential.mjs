// Supports differential tests: a script runs on loopscope and on the current Node.js, and the outputs must be equal.
import assert from "node:assert/strict";
import { runOnNode, runOnServer } from "./scripts.mjs";

// These functions are serialized into each script, so they must not refer to anything else in this file.
const SCRIPT_HELPERS = {
  /** Prints the return value of `action`, or the name and code of the error that it throws. */
  printResult: (action) => {
    try {
      console.log(action());
    } catch (error) {
      console.log("threw", error.name, error.code);
    }
  },

  /** Prints a line in each of the next `turnCount` microtask turns and 2 nextTicks, to show when other lines are printed. */
  printTurns: (turnCount = 6) => {
    const queueTurn = (n) => n <= turnCount && queueMicrotask(() => (console.log("turn", n), queueTurn(n + 1)));
    const queueTick = (n) => n <= 2 && process.nextTick(() => (console.log("tick", n), queueTick(n + 1)));
    queueTurn(1);
    queueTick(1);
  },

  /** Returns deterministic random functions: `pick` selects one item, and `pickSeveral` selects up to `maxCount` items. */
  createRandom: (seed) => {
    const drawBelow = (n) => (seed = (seed * 48271) % 2147483647) % n;
    const pick = (items) => items[drawBelow(items.length)];
    return { pick, pickSeveral: (items, maxCount) => Array.from({ length: drawBelow(maxCount + 1) }, () => pick(items)) };
  },
};

/** Returns source text that calls the function `script` with `SCRIPT_HELPERS` as its argument. */
export function createSource(script) {
  const helpers = Object.entries(SCRIPT_HELPERS).map(([name, helper]) => `${name}: ${helper}`);
  return `(${script})({ ${helpers.join(",\n")} });`;
}

export async function assertLikeNode(server, script) {
  const source = createSource(script);
  const [actual, expected] = [await runOnServer(server, source), runOnNode(source)];
  assert.equal(expected.exit_code, 0, expected.output.join("\n"));
  assert.notEqual(expected.output.length, 0);
  assert.deepEqual(actual.output, expected.output);
  assert.equal(actual.exit_code, 0);
}
