// Runs test262's async tests as scripts, and fails if loopscope fails one that this Node.js passes.
// Unlike engine.mjs, it covers the core's scheduling and the built-ins that loopscope replaces.
//   node tests/test262/async.mjs TEST262_DIRECTORY [GLOB]
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { getCacheVariable, findCaptures, readText } from "../e2e/package/support.mjs";
import { createTempDirectory } from "../e2e/support/temp-directory.mjs";
import { BINARY, BUILD_DIR } from "../e2e/support/server.mjs";

const [root, pattern = "{built-ins,language}/**/*.js"] = process.argv.slice(2);
if (!root) {
  console.error("usage: node tests/test262/async.mjs TEST262_DIRECTORY [GLOB]");
  process.exit(2);
}
const scriptFile = path.join(createTempDirectory(), "main.cjs");
const unsupportedFeatures = findCaptures(readText(getCacheVariable(BUILD_DIR, "quickjs_SOURCE_DIR"), "test262.conf"), /^(\S+)=skip/gm);

// Returns the items of a `key: [a, b]` line in a test's front matter.
const parseList = (source, key) => source.match(new RegExp(`^${key}: *\\[(.*)\\]`, "m"))?.[1].match(/[^, ]+/g) ?? [];

// Returns a script that evaluates the test in the global scope. Tests leave rejections unhandled on purpose.
function createScript(source) {
  const harness = ["assert.js", "sta.js", "doneprintHandle.js", ...parseList(source, "includes")];
  const directive = parseList(source, "flags").includes("onlyStrict") ? '"use strict";' : "";
  const code = [directive, ...harness.map((name) => readText(root, "harness", name)), source].join("\n");
  return `globalThis.print = console.log;
    process.on("unhandledRejection", () => {});
    (0, eval)(${JSON.stringify(code)});`;
}

// Returns the output of a failed run, or null if the test passes.
function getFailure(program, ...args) {
  const { stdout, stderr } = spawnSync(program, [...args, scriptFile], { encoding: "utf8", timeout: 10_000 });
  return stdout === "Test262:AsyncTestComplete\n" ? null : `${stdout}${stderr}`.trim() || "no output";
}

const counts = { passed: 0, "fail on both": 0, "fail only on loopscope": 0 };
for (const file of fs.globSync(pattern, { cwd: path.join(root, "test") }).sort()) {
  const source = readText(root, "test", file);
  const flags = parseList(source, "flags");
  // Modules and fixtures need the test's own directory. engine.mjs runs those.
  if (!flags.includes("async") || flags.includes("module") || source.includes("_FIXTURE")) continue;
  if (parseList(source, "features").some((feature) => unsupportedFeatures.includes(feature))) continue;
  fs.writeFileSync(scriptFile, createScript(source));
  const failure = getFailure(BINARY, "run");
  if (!failure) counts.passed++;
  else if (getFailure(process.execPath)) counts["fail on both"]++;
  else {
    counts["fail only on loopscope"]++;
    console.log(`${file}: ${failure.split("\n")[0]}`);
  }
}
console.log(counts);
process.exitCode = counts["fail only on loopscope"] || !counts.passed ? 1 : 0;
