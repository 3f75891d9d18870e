// `explore` and `run` exit with 0 only if the job really passed.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { createWorkspace } from "./support/command.mjs";
import { FILES_DIR, SANITIZED, startTestServer } from "./support/server.mjs";

const RACE = 'setTimeout(() => console.log("timeout")); setImmediate(() => console.log("immediate"));';
const MANY_READS = `const read = () => require("fs/promises").readFile(__filename);
(async () => { for (let n = 0; n < 40; n++) await Promise.all([read(), read()]); })();`;

test("a search that stops early exits with 3, and names what multiplied its runs", () => {
  const { explore, exploreAsJson } = createWorkspace({
    "reads.js": MANY_READS,
    "fails.js": `${MANY_READS} process.exitCode = 7;`,
    "spin.js": "for (;;);",
    "clock.js": `const start = Date.now();\nrequire("fs").readFile(__filename, () => {\n  if (Date.now() - start > 1e6) throw 1;\n});`,
  });
  const { exitStatus, incomplete_because, multiplied_by } = exploreAsJson("--same --runs 30 reads.js");
  assert.deepEqual([exitStatus, incomplete_because], [3, "runs"]);
  assert.deepEqual(multiplied_by.map(({ operation, step }) => [operation, step]), [["read", "reads.js:1:43"]]);
  const { status, stdout } = explore("--runs 30 clock.js");
  assert.equal(status, 3);
  assert.match(stdout, /^One outcome, not complete\. The result is inconclusive\.\n/);
  assert.match(stdout, /multiplied the runs:\n {2}the clock reading at clock\.js:3:12, with \d+ schedules/);
  assert.equal(explore("--runs 1000000000 --deadline-ms 300 reads.js").status, 3);
  assert.equal(explore("--deadline-ms 100 spin.js").status, 3);
  assert.equal(explore("--runs 30 fails.js").status, 1);
});

const UNSUPPORTED_CALLS = [
  ['require("node:child_process")', "child_process"],
  ['await import("node:worker_threads")', "worker_threads"],
  ['process.getBuiltinModule("os")', "os"],
  ['require("fs").writeFileSync("a", "")', "fs.writeFileSync"],
  ['await require("fs/promises").stat("a")', "fs.promises.stat"],
  ["new Intl.NumberFormat()", "Intl"],
  ["for await (const chunk of process.stdin);", "process.stdin"],
  ["process.loadEnvFile()", "process.loadEnvFile"],
  ["Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1)", "Atomics.wait"],
  ['require("fs").readFileSync("../secret.txt")', "../secret.txt"],
  ['await require("fs/promises").readFile("../secret.txt")', "../secret.txt"],
  ['require("fs").existsSync("../missing.txt")', "../missing.txt"],
  ['await fetch("http://127.0.0.1:8/")', "127.0.0.1:8"],
];

for (const [call, name] of UNSUPPORTED_CALLS) {
  test(`${call} makes the result inconclusive`, () => {
    const { run, explore, exploreAsJson } = createWorkspace({
      "secret.txt": "",
      "project/package.json": {},
      "project/caught.js": `(async () => {\n  try { ${call} } catch {}\n  console.log("end");\n})();`,
      "project/uncaught.js": `(async () => { ${call} })();`,
    });
    const options = { cwd: "project" };
    const { status, stdout, stderr } = run("caught.js", options);
    assert.deepEqual([status, stdout], [3, "end\n"]);
    assert.match(stderr, /^loopscope: unsupported at caught\.js:2:\d+: /);
    assert.ok(stderr.endsWith(`--ignore-unsupported ${name}\n`), stderr);
    assert.ok(explore("caught.js", options).stdout.split("\n")[0].includes(name));
    const result = exploreAsJson("--same caught.js", options);
    assert.deepEqual([result.exitStatus, result.complete, result.incomplete_because], [3, false, "unsupported"]);
    assert.deepEqual(result.unsupported.map((each) => each.name), [name]);

    const ignore = `--ignore-unsupported other --ignore-unsupported ${name}`;
    assert.deepEqual(run(`${ignore} caught.js`, options), { status: 0, stdout: "end\n", stderr: "" });
    assert.equal(explore(`${ignore} --same caught.js`, options).status, 0);
    assert.equal(run("--ignore-unsupported other caught.js", options).status, 3);
    for (const args of ["uncaught.js", `${ignore} uncaught.js`]) {
      assert.deepEqual([run(args, options).status, explore(args, options).status], [3, 3], args);
    }
  });
}

test("a script's own failure stays its own, and an error that wraps an unsupported call does not", () => {
  const caught = 'try { require("net") } catch (cause) {';
  const { run, explore } = createWorkspace({
    "exits.js": `${caught} process.exit(5) }`,
    "throws.js": `${caught} } throw new Error("own")`,
    "race.js": `${caught} } ${RACE}`,
    "wraps.js": `${caught} throw new Error("cannot load", { cause }) }`,
    "any.js": 'Promise.any([import("net"), Promise.reject(1)])',
    "one-order.js": 'let isLate; setTimeout(() => (isLate = true)); setImmediate(() => isLate && require("net"))',
  });
  const statuses = ["exits", "throws", "wraps", "any"].map((name) => [run(`${name}.js`).status, explore(`${name}.js`).status]);
  assert.deepEqual(statuses, [[5, 1], [1, 1], [3, 3], [3, 3]]);
  assert.deepEqual(["race.js", "--same race.js", "--same one-order.js"].map((args) => explore(args).status), [3, 1, 3]);
});

test("importing a name that is unsupported is no call, and a static import has its own location", () => {
  const { run } = createWorkspace({
    "unused.mjs": 'import * as all from "node:process"; import { writeFile } from "node:fs"; console.log(typeof writeFile);',
    "main.mjs": 'import "./lib.mjs";',
    "lib.mjs": '// It needs "os".\nimport os from "os";',
    "optional.js": 'try { require("not-installed") } catch {}',
  });
  assert.deepEqual(run("unused.mjs"), { status: 0, stdout: "function\n", stderr: "" });
  assert.equal(run("optional.js").status, 0);
  const { unsupported, error } = JSON.parse(run("--format json main.mjs").stdout);
  assert.deepEqual(unsupported, [{ name: "os", message: "loopscope lacks the module os", step: "lib.mjs:2:16" }]);
  assert.equal(error.code, "unsupported");
  assert.equal(run("--ignore-unsupported node:os -", { input: 'try { require("os") } catch {}' }).status, 0);
});

test("a posted job that meets an unsupported call fails, and keeps its output", async (t) => {
  const server = await startTestServer(t, ["--scripts", "--root", FILES_DIR]);
  const script = 'try { require("tty") } catch {}\ntry { require("../a.js") } catch {}\nconsole.log("end")';
  const { status, exit_code, error, output, unsupported } = await server.run(script);
  assert.deepEqual([status, exit_code, error.code, error.step, output], ["failed", 3, "unsupported", "main.js:1:7", ["end"]]);
  assert.deepEqual(unsupported.map(({ name, step }) => [name, step]), [["tty", "main.js:1:7"], ["/../a.js", "main.js:2:7"]]);
  assert.equal((await server.run(script, "?ignore_unsupported=tty")).status, "failed");
  assert.equal((await server.run(script, "?ignore_unsupported=tty&ignore_unsupported=../a.js")).status, "done");
  assert.equal((await server.post(script, "?ignore_unsupported=")).status, 400);
  assert.equal((await server.run(script, "?explore=true")).incomplete_because, "unsupported");
  await server.request("PUT", "/saved/script", { body: script });
  assert.equal((await server.get("/run/script")).status, 500);
  const many = await server.run("for (let n = 0; n < 1000; n++) try { require(`../${n}`) } catch {}");
  assert.deepEqual([many.error.code, many.unsupported.length], ["unsupported", 32]);
});

test("a JSON job that catches the error of a denied path is inconclusive", () => {
  const { directory, run } = createWorkspace({
    "secret.txt": "",
    "root/job.json": { steps: [{ op: "promise", of: { op: "readFile", path: "link" }, chain: [{ catch: ["caught"] }] }] },
  });
  fs.symlinkSync("../secret.txt", path.join(directory, "root/link"));
  const { status, stdout } = run("job.json", { cwd: "root" });
  assert.deepEqual([status, stdout], [3, "caught\n"]);
});

test("outcomes are compared by all of their output", () => {
  const either = (early, late) => `let isLate; setTimeout(() => (isLate = true)); setImmediate(() => (isLate ? ${late} : ${early}));`;
  const different = {
    "lines.js": `console.log("\\n".repeat(10000)); ${RACE}`,
    "bytes.js": `console.log("x".repeat(1200000)); ${RACE}`,
    "stream.js": either('console.log("a")', 'console.error("a")'),
    "newline.js": either('console.log("a")', 'process.stdout.write("a")'),
    "binary.js": either("process.stdout.write(Uint8Array.of(254))", "process.stdout.write(Uint8Array.of(255))"),
    "job.json": {
      start: "script",
      steps: [{ op: "repeat", times: 10000, do: ["row"] }, { op: "setTimeout", do: ["a"] }, { op: "setImmediate", do: ["b"] }],
    },
  };
  const chunks = either('console.log("x".repeat(1200000))', '[1, 2].map(() => process.stdout.write("x".repeat(600000))) && console.log()');
  const { explore } = createWorkspace({ ...different, "chunks.js": chunks });
  for (const name of Object.keys(different)) {
    const { status, stdout } = explore(`--same ${name}`);
    assert.deepEqual([status, stdout.split("\n")[0]], [1, "A race: 2 outcomes, complete."], name);
  }
  assert.match(explore("lines.js").stdout, /differs from outcome 1 past the output limit/);
  assert.equal(explore("--same chunks.js").status, 0);
});

test("explore takes several files, and passes a script only the arguments after --", () => {
  const { explore } = createWorkspace({
    "ok.js": "console.log(process.argv.slice(2))",
    "fails.js": 'throw new Error("broken")',
    "invalid.js": "let 1",
    "unsupported.js": 'require("os")',
  });
  for (const [files, expected] of [
    ["ok.js ok.js", 0],
    ["ok.js fails.js", 1],
    ["invalid.js ok.js", 1],
    ["ok.js unsupported.js", 3],
    ["unsupported.js fails.js ok.js", 1],
  ]) {
    assert.equal(explore(`--same ${files}`).status, expected, files);
  }
  assert.match(explore("unsupported.js fails.js ok.js").stdout, /\n== ok\.js\nOne outcome.*\n3 files: 1 passed, 1 failed, 1 inconclusive\n$/s);
  const reports = explore("fails.js ok.js --format json -- a --b").stdout.trim().split("\n").map((line) => JSON.parse(line));
  assert.deepEqual(reports.map(({ file, outcomes }) => [file, outcomes[0].output]), [["fails.js", []], ["ok.js", ["[ 'a', '--b' ]"]]]);
  const { status, stdout, stderr } = explore("ok.js argument");
  assert.deepEqual([status, stdout], [2, ""]);
  assert.match(stderr, /cannot read argument: .* go after --/);
});

test("explore offers only the formats that it prints", () => {
  const { explore } = createWorkspace({ "fails.js": "throw 1" });
  for (const format of ["chrome", "node", "source"]) {
    const { status, stderr } = explore(`--format ${format} fails.js`);
    assert.deepEqual([status, stderr], [2, `loopscope: --format must be text or json for explore, not "${format}"\n`]);
  }
  assert.match(explore("--help").stdout, /--format FORMAT +print the report as text \(the default\) or json\n/);
});

test("random values are the same in every run of a seed", () => {
  const { run, explore, exploreAsJson } = createWorkspace({
    "unused.js": `crypto.randomUUID(); Math.random(); require("fs").readFile(__filename, () => console.log("read"));`,
    "printed.js": "console.log(crypto.randomUUID())",
    "race.js": `Math.random(); ${RACE}`,
    "fails.js": "if (Math.random() < 0.5) throw new Error()",
    "enables-race.js": `if (Math.random() < 0.5) { ${RACE.replace('console.log("immediate")', "process.exit()")} }`,
  });
  const unused = exploreAsJson("--same unused.js");
  assert.deepEqual([unused.exitStatus, unused.complete, unused.other_seeds, unused.outcomes.length], [0, true, 10, 1]);
  assert.equal(explore("--runs 5 unused.js").status, 3);

  const printed = exploreAsJson("printed.js");
  assert.deepEqual(printed.outcomes.map(({ random }) => random), [undefined, ...Array(10).fill(true)]);
  assert.equal(run(`printed.js --schedule ${printed.outcomes[3].schedule}`).stdout, `${printed.outcomes[3].output}\n`);
  assert.match(explore("printed.js").stdout, /^Random: 11 outcomes, complete\./);
  assert.deepEqual([printed.exitStatus, explore("--same printed.js").status, explore("fails.js").status], [0, 1, 1]);

  assert.deepEqual(exploreAsJson("race.js").outcomes.map(({ schedule }) => schedule), ["1-s0", "1-s0-p0.1"]);
  const [first, second] = exploreAsJson("enables-race.js").outcomes;
  assert.deepEqual([first.output, second.output, second.random, second.because.length], [[], ["timeout"], undefined, 2]);
});

test("the margin is the shortest stall that gives another outcome", { skip: SANITIZED && "its search has a time limit" }, () => {
  const read = 'require("fs").readFile(__filename,';
  const cases = {
    "timers.js": [10, "let isDone;\nsetTimeout(() => require('assert').ok(isDone), 20);\nsetTimeout(() => (isDone = true), 10);"],
    "elapsed.js": [490, "const start = Date.now();\nsetTimeout(() => {\n  if (Date.now() - start >= 500) throw 1;\n}, 10);"],
    "timeout.js": [50, `const timer = setTimeout(() => process.exit(1), 150);\n\n${read} () => clearTimeout(timer));`],
  };
  const { run, explore, exploreAsJson } = createWorkspace({
    ...Object.fromEntries(Object.entries(cases).map(([name, [, source]]) => [name, source])),
    "far.js": "setTimeout(() => console.log(1), 2000); setTimeout(() => console.log(2), 10)",
    "silent.js": "setTimeout(() => {}, 20); setTimeout(() => {}, 10)",
  });
  for (const [name, [expectedMs]] of Object.entries(cases)) {
    const { exitStatus, margin } = exploreAsJson(`--same ${name}`);
    assert.deepEqual([exitStatus, margin.ms, margin.step.split(":")[1]], [0, expectedMs, "3"], name);
    assert.equal(run(`${name} --schedule ${margin.outcome.schedule}`).status, 1, name);
  }
  assert.deepEqual([9, 10].map((ms) => explore(`--jitter-ms ${ms} timers.js`).status), [0, 1]);
  assert.match(explore("timers.js").stdout, /\nThe margin is 10 ms: a stall that long at timers\.js:3:12 makes the job fail\.\n/);
  for (const name of ["far.js", "silent.js"]) assert.deepEqual(exploreAsJson(name).margin, { exceeds_ms: 1000 }, name);
});
