// Compares the evaluation order of random module graphs with real Node.js. To run more seeds than CI does:
//
//   ORDER_TREES=3000 ORDER_SEED=1 node tests/e2e/module-order.test.mjs
//
// About 1 graph in 400 then has a require in a cycle, which docs/scripts.md lists as a difference from Node.js.
import assert from "node:assert/strict";
import { test } from "node:test";
import { generateModules } from "../order/random-modules.mjs";
import { runProgram } from "./support/program.mjs";
import { writeTree } from "./support/temp-directory.mjs";
import { BINARY, createCleanEnv } from "./support/server.mjs";

const FIRST_SEED = Number(process.env.ORDER_SEED ?? 0);
const SEEDS = Array.from({ length: process.env.ORDER_TREES ?? 100 }, (_, n) => FIRST_SEED + n);

async function getOutcome(cwd, program, ...args) {
  const { stdout, exitStatus } = await runProgram(program, args, { cwd, env: createCleanEnv() });
  return { output: stdout.split("\n"), exitStatus };
}

for (const { name, main, files } of SEEDS.map(generateModules)) {
  test(`matches Node.js: ${name}`, async (t) => {
    const root = writeTree(files);
    const [actual, expected] = await Promise.all([getOutcome(root, BINARY, "run", main), getOutcome(root, process.execPath, main)]);
    assert.equal(typeof actual.exitStatus, "number");
    if (typeof expected.exitStatus === "string" || expected.output.join().includes("ERR_REQUIRE_ESM_RACE_CONDITION")) {
      return t.skip("Node.js aborts or reports a require race on this graph");
    }
    assert.notEqual(expected.output[0], "");
    assert.deepEqual(actual, expected);
  });
}
