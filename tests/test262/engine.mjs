// Runs test262 on the patched and the unpatched engine, and fails if only the patched one fails a test.
//   node tests/test262/engine.mjs TEST262_DIRECTORY
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { getCacheVariable, findCaptures, readText, runCommand } from "../e2e/package/support.mjs";
import { createTempDirectory } from "../e2e/support/temp-directory.mjs";
import { BUILD_DIR } from "../e2e/support/server.mjs";

if (process.argv.length !== 3) {
  console.error("usage: node tests/test262/engine.mjs TEST262_DIRECTORY");
  process.exit(2);
}

// The engine's configuration lists the features that it supports, and expects ./test262 beside it.
const directory = createTempDirectory();
fs.copyFileSync(path.join(getCacheVariable(BUILD_DIR, "quickjs_SOURCE_DIR"), "test262.conf"), path.join(directory, "test262.conf"));
fs.symlinkSync(path.resolve(process.argv[2]), path.join(directory, "test262"));
const errorFile = path.join(directory, "test262_errors.txt");

// Returns a map from each failing test, with its mode, to the runner's line for it.
function findFailures(variant) {
  const target = `test262_${variant}`;
  runCommand("cmake", ["--build", BUILD_DIR, "--target", target]);
  fs.writeFileSync(errorFile, "");
  // -a runs each test in both sloppy and strict mode, and -u writes the failures to the error file.
  const { stderr, signal } = spawnSync(path.join(BUILD_DIR, "tests/test262", target), ["-c", "test262.conf", "-a", "-u"],
    { cwd: directory, encoding: "utf8", stdio: ["ignore", "ignore", "pipe"], maxBuffer: Infinity });
  const [summary] = findCaptures(stderr, /^Result: (\d+\/[1-9].*)/gm);
  if (!summary || signal) throw new Error(`${target} did not finish (signal ${signal}):\n${stderr}`);
  console.log(`${variant}: ${summary}`);
  const lines = readText(errorFile).matchAll(/^(test262\/\S+?):\d+: (strict mode: )?.*/gm);
  return new Map(lines.map(([line, file, mode = ""]) => [`${file} ${mode}`, line]));
}

// The backtrace hook makes `stack` an own property, as V8 does, so Node.js fails these tests too.
const requiresStackAccessor = (file) => /^features:.*\berror-stack-accessor\b/m.test(readText(directory, file));

const unpatched = findFailures("unpatched");
const patched = findFailures("patched");
const newFailures = [...patched.keys()].filter((key) => !unpatched.has(key));
const regressions = newFailures.filter((key) => !requiresStackAccessor(key.split(" ")[0]));
const fixes = [...unpatched.keys()].filter((key) => !patched.has(key));
for (const key of regressions) console.log(patched.get(key));
console.log({ regressions: regressions.length, "V8's own stack property": newFailures.length - regressions.length, fixed: fixes.length });
process.exitCode = regressions.length ? 1 : 0;
