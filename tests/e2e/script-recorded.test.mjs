// Compares scripts with recorded Node.js results. Each script in order/scripts/ has one result, and each in order/races/ has
// every result that Node.js produced under injected stalls.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { runSaved } from "./support/scripts.mjs";
import { FILES_DIR, REPO_DIR, startTestServer } from "./support/server.mjs";

const MAX_ATTEMPTS = 3; // A machine stall can reorder real timers, as it can in Node.js.

const summarizeResult = ({ exit_code, output }) => ({ exit_code, text: output.map((line) => `${line}\n`).join("") });
const serializeAndSort = (results) => results.map((result) => JSON.stringify(result, ["exit_code", "text"])).sort();

function loadCases(directory) {
  const readFile = (name) => fs.readFileSync(path.join(REPO_DIR, "tests/order", directory, name), "utf8");
  return Object.entries(JSON.parse(readFile("expected.json"))).map(([name, expected]) => {
    const type = `type=${name.endsWith(".mjs") ? "module" : "commonjs"}`;
    const source = readFile(name);
    return { name, expected, source, type, runScript: (server, query = "") => server.run(source, `?${type}${query}`) };
  });
}

test("a script matches its recorded Node.js result, in real time and on the virtual clock", async (t) => {
  const server = await startTestServer(t, ["--scripts", "--root", FILES_DIR]);
  for (const { name, expected, runScript } of loadCases("scripts")) {
    await t.test(name, async () => {
      let result = summarizeResult(await runScript(server));
      for (let n = 1; n < MAX_ATTEMPTS && result.text !== expected.text; n++) result = summarizeResult(await runScript(server));
      assert.deepEqual(result, expected);
      assert.deepEqual(summarizeResult(await runScript(server, "&clock=virtual")), expected);
    });
  }
});

test("a saved script has the same trace as a posted one", async (t) => {
  const server = await startTestServer(t, ["--scripts", "--root", FILES_DIR]);
  const normalizeResult = ({ output, error, trace }) => ({
    output,
    error,
    trace: trace.map((entry) => ({ ...entry, stack: "is sampled", blocked_by: entry.blocked_by?.step })),
  });
  for (const { name, source, type, runScript } of loadCases("scripts")) {
    const posted = normalizeResult(await runScript(server, "&clock=virtual"));
    for (const saved of await runSaved(server, source, `${type}&clock=virtual&trace=true`, 20)) {
      assert.deepEqual(normalizeResult(saved), posted, name);
    }
  }
});

test("exploring a race finds exactly the recorded Node.js results, and each outcome replays", async (t) => {
  const server = await startTestServer(t, ["--scripts", "--root", FILES_DIR]);
  for (const { name, expected, runScript } of loadCases("races")) {
    await t.test(name, async () => {
      const { complete, runs, outcomes } = await runScript(server, "&explore=true");
      assert.deepEqual([complete, serializeAndSort(outcomes.map(summarizeResult))], [true, serializeAndSort(expected)]);
      assert.ok(runs <= 10, `${runs} runs`);
      for (const outcome of outcomes) {
        assert.deepEqual(summarizeResult(await runScript(server, `&schedule=${outcome.schedule}`)), summarizeResult(outcome));
      }
    });
  }
});
