// Compares the order of a script's callbacks with real Node.js. To run more seeds than CI does, or to reproduce one script:
//
//   ORDER_SCRIPTS=3000 ORDER_SEED=1 node tests/e2e/script-order.test.mjs
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { generateRejections } from "../order/random-rejections.mjs";
import { generateScript } from "../order/random-script.mjs";
import { CASES } from "../order/script-cases.mjs";
import { checkScriptTrace } from "../order/script-trace.mjs";
import { runNode } from "./support/program.mjs";
import { createTestDirectory } from "./support/temp-directory.mjs";
import { startTestServer } from "./support/server.mjs";

const FIRST_SEED = Number(process.env.ORDER_SEED ?? 0);
const SEEDS = Array.from({ length: process.env.ORDER_SCRIPTS ?? 75 }, (_, n) => FIRST_SEED + n);

// Node.js prints this warning to stderr, as it does fatal errors. Only its stdout is compared.
const UNSETTLED_WARNING = "Warning: Detected unsettled top-level await";

async function runOnNode(resolvePath, { source, type }) {
  const file = resolvePath(type === "module" ? "main.mjs" : "main.cjs");
  fs.writeFileSync(file, source);
  const { lines, exitStatus } = await runNode([file]);
  return { output: lines, exit_code: exitStatus };
}

test("callback order in scripts", async (t) => {
  const server = await startTestServer(t, ["--scripts"]);
  const resolvePath = createTestDirectory(t);
  const runOnServer = ({ source, type }, query = "") => server.run(source, `?type=${type}${query}`);
  const getOutcome = ({ output, exit_code }) => ({ output: output.filter((line) => line !== UNSETTLED_WARNING), exit_code });

  async function assertMatchesNode(script) {
    const [result, expected] = await Promise.all([runOnServer(script), runOnNode(resolvePath, script)]);
    assert.notEqual(expected.output.length, 0);
    assert.deepEqual(getOutcome(result), expected);
    checkScriptTrace(script.source, result);
    return expected;
  }

  for (const [name, source] of Object.entries(CASES)) {
    await t.test(name, () => assertMatchesNode({ source, type: "commonjs" }));
  }

  await t.test("neither an exitCode of 0 nor its removal hides an unsettled top-level await", async () => {
    for (const code of ["process.exitCode = 0", `process.on("exit", () => (process.exitCode = undefined))`]) {
      const source = `${code}; await new Promise(() => {});`;
      const result = await runOnServer({ source, type: "module" });
      assert.deepEqual([result.output, result.exit_code], [[UNSETTLED_WARNING], 13]);
      assert.equal((await runOnNode(resolvePath, { source, type: "module" })).exit_code, 13);
      checkScriptTrace(source, result);
    }
  });

  const outcomes = new Map();
  for (const script of [...SEEDS.map(generateScript), ...SEEDS.slice(0, SEEDS.length / 3).map(generateRejections)]) {
    await t.test(`matches Node.js: ${script.name}`, async () => outcomes.set(script, await assertMatchesNode(script)));
  }

  await t.test("a script has the same order with trace=false and among concurrent scripts", async () => {
    const scripts = [...outcomes.keys()].slice(0, 30);
    const concurrentResults = await Promise.all(scripts.map((script) => runOnServer(script, "&trace=false")));
    assert.deepEqual(concurrentResults.map(getOutcome), [...outcomes.values()].slice(0, 30));
  });
});
