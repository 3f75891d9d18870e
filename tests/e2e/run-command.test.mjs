// Tests the commands `loopscope run FILE` and `loopscope explore FILE`.
import assert from "node:assert/strict";
import { test } from "node:test";
import { createWorkspace } from "./support/command.mjs";

// Returns a function that runs a command in a directory that contains `files`, and returns `[status, stdout, stderr]`.
function createCommandRunner(files) {
  const workspace = createWorkspace(files);
  return (commandLine, input, command = "run") => Object.values(workspace[command](commandLine, { input }));
}

test("run writes the same stdout and stderr as Node.js, and exits with the script's exit code", () => {
  const runCommand = createCommandRunner({
    "a.js": "[1].forEach((n) => console.log(n)); console.error('e'); process.stdout.write('end'); process.exitCode = 4",
    "throws.js": "console.log(1);\nnull.x",
    "large-output.js": "for (let n = 0; n < 20000; n++) console.log('x'.repeat(99))",
    "empty.js": "",
    "job.json": '{"steps": ["one", {"op": "throw", "message": "no"}]}',
  });
  assert.deepEqual(runCommand("a.js"), [4, "1\nend", "e\n"]);
  const expectedStderr = "Uncaught TypeError: Cannot read properties of null (reading 'x')\n    at throws.js:2:1\n";
  assert.deepEqual(runCommand("throws.js"), [1, "1\n", expectedStderr]);
  assert.equal(runCommand("large-output.js")[1].length, 2_000_000);
  assert.deepEqual(runCommand("empty.js"), [0, "", ""]);
  assert.deepEqual(runCommand("-", "console.log(require('path').relative('.', __filename))"), [0, "[stdin]\n", ""]);
  assert.deepEqual(runCommand("job.json"), [1, "one\n", "loopscope: error thrown at /steps/1: no\n"]);
});

test("query parameters are accepted as options, before or after the file", () => {
  const runCommand = createCommandRunner({
    "a.js": "console.log(process.env, process.argv.slice(2))",
    "random.js": "console.log(Math.random())",
    "spin.js": "for (;;);",
    "type.mjs": "console.log(typeof require)",
  });
  assert.equal(runCommand("--env A=1 a.js x --env=B=2 -- --y")[1], "{ A: '1', B: '2' } [ 'x', '--y' ]\n");
  assert.deepEqual(runCommand("random.js --seed 3"), runCommand("--seed 3 random.js"));
  assert.deepEqual([runCommand("type.mjs")[1], runCommand("type.mjs --type commonjs")[1]], ["undefined\n", "function\n"]);
  const [status, , stderr] = runCommand("spin.js --deadline-ms 50");
  assert.deepEqual([status, /error deadline .* 50 ms\.\n {4}at spin\.js:1:9\n$/.test(stderr)], [1, true], stderr);
  const result = JSON.parse(runCommand("a.js --format json --name n --start request")[1]);
  assert.deepEqual([result.name, result.output, result.trace[0].phase], ["n", ["{} []"], "poll"]);
  assert.equal(JSON.parse(runCommand("a.js --format json --trace false")[1]).trace, undefined);
  assert.deepEqual(runCommand("spin.js --format node"), [0, "for (;;);", ""]);
});

test("a .js file has the type of the nearest package.json, even one above the root", () => {
  const orderScript = "Promise.resolve().then(() => console.log('promise')); process.nextTick(console.log, 'tick'); export {};";
  const moduleTypeScript = "console.log(typeof require)";
  const runCommand = createCommandRunner({
    "package.json": '\ufeff{"type": "module"}\r\n',
    "src/order.js": orderScript,
    "src/kind.js": moduleTypeScript,
    "src/kind.cjs": moduleTypeScript,
    "node_modules/kind.js": moduleTypeScript,
    "untyped/package.json": "{}",
    "untyped/order.js": orderScript,
    "common/package.json": '{"type": "commonjs"}',
    "common/order.js": orderScript,
    "broken/package.json": '{\n"type": "module",\n}',
    "broken/kind.js": moduleTypeScript,
  });
  assert.deepEqual(runCommand("--root src src/order.js"), [0, "tick\npromise\n", ""]);
  assert.deepEqual(runCommand("untyped/order.js"), [0, "promise\ntick\n", ""]);
  const commandLines = ["src/kind.js", "src/kind.js --type commonjs", "src/kind.cjs", "node_modules/kind.js"];
  assert.deepEqual(commandLines.map((commandLine) => runCommand(commandLine)[1]), ["undefined\n", "function\n", "function\n", "function\n"]);
  assert.match(runCommand("common/order.js")[2], /not valid JavaScript/);
  const [status, , stderr] = runCommand("broken/kind.js");
  assert.equal(status, 2);
  assert.match(stderr, /broken\/package\.json:2:17: .*trailing comma/);
});

test("explore reports its verdict in its exit code, and prints a replay command for each outcome", () => {
  const race = "let late; setTimeout(() => (late = true)); setImmediate(() => { console.log(late, process.env.A, process.argv[2]);";
  const runCommand = createCommandRunner({
    "deterministic.js": "console.log(1)",
    "racy.js": `${race} })`,
    "flaky.js": `${race} if (late) null.x })`,
  });
  const explore = (commandLine) => runCommand(commandLine, undefined, "explore");
  assert.deepEqual(["deterministic.js --same", "racy.js", "racy.js --same", "flaky.js"].map((commandLine) => explore(commandLine)[0]), [0, 0, 1, 1]);
  assert.match(explore("deterministic.js")[1], /^One outcome, complete\./);
  assert.equal(JSON.parse(explore("racy.js --jitter-ms 0 --format json")[1]).outcomes.length, 1);
  const [, report] = explore("flaky.js --env A=1 -- x");
  assert.match(report, /^FAILS in 1 of 2 outcomes, complete\./);
  const [, replay] = [...report.matchAll(/replay: loopscope run (.*)/g)][1];
  assert.deepEqual(runCommand(replay).slice(0, 2), [1, "true 1 x\n"]);
  assert.match(explore("racy.js --env A=it's")[1], /--env 'A=it'\\''s' --schedule/);
  assert.deepEqual(runCommand("deterministic.js --schedule 1-p0.1")[0], 2);
  assert.deepEqual(runCommand("- --clock virtual", "setTimeout(() => console.log(Date.now() % 1e8), 1e7)"), [0, "99600000\n", ""]);
});

test("invalid input produces a one-line error message that names the cause", () => {
  const runCommand = createCommandRunner({ "a.js": "1", "bad.js": "\nlet 1", "directory/b": "" });
  for (const [commandLine, expectedStatus, expectedMessage] of [
    ["", 2, /needs a file/],
    ["missing.js", 2, /cannot read missing\.js: No such file/],
    ["directory", 2, /cannot read directory: Is a directory/],
    ["a.js --port 1", 2, /unknown option --port/],
    ["a.js --format xml", 2, /--format must be/],
    ["a.js --seed x", 2, /--seed must be/],
    ["a.js --env A", 2, /KEY=VALUE/],
    ["a.js --root nowhere", 2, /cannot open --root/],
    ["bad.js", 1, /bad\.js:2:5: .* line 2, column 5/],
  ]) {
    const [status, stdout, stderr] = runCommand(commandLine);
    assert.deepEqual([status, stdout, stderr.split("\n").length], [expectedStatus, "", 2], commandLine);
    assert.match(stderr, expectedMessage);
  }
  assert.match(runCommand("--help")[1], /^Usage: loopscope run .*--deadline-ms/s);
});
