// How the engine's source is downloaded, from a local mirror. Nothing is compiled.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { createTempDirectory } from "../support/temp-directory.mjs";
import { REPO_DIR } from "../support/server.mjs";
import { createEngineArchive, createMirror, createSigningKey, hashFile } from "./mirror.mjs";
import { getCacheVariable, readText } from "./support.mjs";

const key = createSigningKey();

// Copies the parts of a checkout that download the engine, with version 1.0.0 pinned at the hash of `archive`.
function createCheckout(archive, env) {
  const cwd = createTempDirectory();
  for (const name of ["dev", "cmake"]) fs.cpSync(path.join(REPO_DIR, name), path.join(cwd, name), { recursive: true });
  fs.writeFileSync(path.join(cwd, "CMakeLists.txt"), "cmake_minimum_required(VERSION 4.4)\nproject(p NONE)\ninclude(cmake/Engine.cmake)\n");
  fs.writeFileSync(path.join(cwd, "cmake/get-engine"),
    readText(cwd, "cmake/get-engine").replace(/^version=.+\nsha256=.+/m, `version=1.0.0\nsha256=${hashFile(archive)}`));
  const spawnInCheckout = (program, ...args) => spawnSync(program, args, { cwd, env, encoding: "utf8" });
  return {
    dev: () => spawnInCheckout("./dev", "engine"),
    includePatches: () => fs.appendFileSync(path.join(cwd, "CMakeLists.txt"), `include("${REPO_DIR}/api/script/engine/Patches.cmake")\n`),
    configure: (build = "build") => spawnInCheckout("cmake", "-B", build),
    // Returns the engine version that a new build directory uses.
    version(build = "build") {
      const { status, stderr } = this.configure(build);
      assert.equal(status, 0, stderr);
      return readText(getCacheVariable(path.join(cwd, build), "quickjs_SOURCE_DIR"), "quickjs.c");
    },
  };
}

const externalArchive = createEngineArchive(createTempDirectory(), "1.0.0");

test("the pinned file comes from apt's mirror, once for all build directories", () => {
  const { archive, env } = createMirror("1.0.0", key);
  const project = createCheckout(archive, env);
  assert.equal(project.version("first"), "1.0.0");
  fs.rmSync(archive);
  assert.equal(project.version("second"), "1.0.0");
});

test("when the mirror no longer has it, it comes from the second URL", () => {
  const { env } = createMirror("1.1.0", key);
  assert.equal(createCheckout(externalArchive, { ...env, ENGINE_URL: `file:${externalArchive}` }).version(), "1.0.0");
});

test("a file with another hash is rejected, from either URL", () => {
  const { archive, env } = createMirror("1.0.0", key);
  const other = createEngineArchive(createTempDirectory(), "2.0.0");
  const { status, stderr } = createCheckout(other, { ...env, ENGINE_URL: `file:${archive}` }).configure();
  assert.equal(status, 1);
  assert.equal(stderr.match(/^E: Failed to fetch .+_1\.0\.0\.orig/gm).length, 2);
});

test("when it is unavailable, CMake suggests ./dev, which uses Debian's current source and reports that", () => {
  const project = createCheckout(externalArchive, createMirror("1.1.0", key).env);
  const plain = project.configure();
  assert.equal(plain.status, 1);
  assert.match(plain.stderr, /Run\s+\.\/dev\s+engine/);

  const dev = project.dev();
  assert.equal(dev.status, 0, dev.stderr);
  assert.match(dev.stderr, /1\.0\.0 is unavailable, so Debian's signed source of 1\.1\.0 is used instead/);
  assert.equal(project.version(), "1.1.0");
});

test("a current source to which a patch does not apply fails the build", () => {
  const project = createCheckout(externalArchive, createMirror("1.1.0", key).env);
  assert.equal(project.dev().status, 0);
  project.includePatches();
  const { status, stderr } = project.configure();
  assert.equal(status, 1);
  assert.match(stderr, /\.patch\s+does\s+not\s+apply\s+to\s+\S+instead-of-1\.0\.0/);
});

test("a current source that Debian has not signed is rejected", () => {
  const project = createCheckout(externalArchive, { ...createMirror("1.1.0", createSigningKey()).env, DEBIAN_KEYRING: key.keyring });
  const { status, stderr } = project.dev();
  assert.equal(status, 1);
  assert.match(stderr, /is not signed/);
  assert.equal(project.configure().status, 1);
});

test("a current source that was changed after the signing is rejected", () => {
  const { archive, env } = createMirror("1.1.0", key);
  fs.copyFileSync(externalArchive, archive);
  const project = createCheckout(externalArchive, env);
  const { status, stderr } = project.dev();
  assert.equal(status, 1);
  assert.match(stderr, /Failed to fetch .+_1\.1\.0\.orig/);
  assert.equal(project.configure().status, 1);
});
