// The patch series, applied to copies of the engine's source. Nothing is compiled.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { writeTree } from "../support/temp-directory.mjs";
import { BINARY, BUILD_DIR, REPO_DIR } from "../support/server.mjs";
import { getCacheVariable, findCaptures, readText, runCommand } from "./support.mjs";

const ENGINE = getCacheVariable(BUILD_DIR, "quickjs_SOURCE_DIR");
const PATCHES = path.join(REPO_DIR, "api/script/engine/patches");
const original = readText(ENGINE, "quickjs.c");

// Configures a project that only patches `source`, which it names with -DLOOPSCOPE_ENGINE.
function applyPatches(source) {
  const cwd = writeTree({
    "engine/quickjs.c": source,
    "engine/quickjs.h": readText(ENGINE, "quickjs.h"),
    "CMakeLists.txt": `cmake_minimum_required(VERSION 4.4)
      project(p NONE)
      include("${REPO_DIR}/cmake/Engine.cmake")
      include("${REPO_DIR}/api/script/engine/Patches.cmake")`,
  });
  const { status, stderr } = spawnSync("cmake", ["-B", "build", `-DLOOPSCOPE_ENGINE=${cwd}/engine`], { cwd, encoding: "utf8" });
  assert.equal(readText(cwd, "engine/quickjs.c"), source);
  return { status, stderr, output: path.join(cwd, "build/patched/quickjs.inc") };
}

test("the patches apply to a source whose lines have moved", () => {
  const prefix = "/* a new line */\n".repeat(50);
  const { status, stderr, output } = applyPatches(prefix + original);
  assert.equal(status, 0, stderr);
  assert.ok(readText(output) === prefix + readText(BUILD_DIR, "api/script/patched/quickjs.inc"));
});

for (const [change, before, after] of [
  ["a line that it replaces has changed", "            if (f < e)\n", "            if (e > f)\n"],
  ["a line of its context has changed", "a_mant = js_bigint_get_mant_exp(ctx, &f, a);", "a_mant = 0;"],
]) {
  test(`a patch fails the build if ${change}`, () => {
    const { status, stderr, output } = applyPatches(original.replace(before, after));
    assert.equal(status, 1);
    assert.match(stderr, /bigint-comparison\.patch\s+does\s+not\s+apply/);
    assert.ok(!fs.existsSync(output));
  });
}

test("each patch has a subject, a kind and a reason, and a speed patch has its figure", () => {
  const names = fs.readdirSync(PATCHES);
  assert.notEqual(names.length, 0);
  for (const name of names) {
    const header = readText(PATCHES, name).match(/^Subject: .+\nKind: (?<kind>hook|conformance|speed)\n\n(?<reason>[^]+?)\n\n--- a\//);
    assert.ok(header, name);
    if (header.groups.kind === "speed") assert.match(header.groups.reason, /\d%/, name);
  }
});

test("--version names the engine, with the version of its source", () => {
  const version = findCaptures(readText(ENGINE, "quickjs.h"), /^#define QJS_VERSION_(?:MAJOR|MINOR|PATCH) +(\d+)/gm).join(".");
  assert.equal(runCommand(BINARY, ["--version"]).split("\n")[1], `quickjs-ng ${version}`);
});
