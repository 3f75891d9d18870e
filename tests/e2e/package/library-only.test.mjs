import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { createTempDirectory } from "../support/temp-directory.mjs";
import { BUILD_DIR, REPO_DIR } from "../support/server.mjs";
import { getCacheVariable, installBuild, runCommand } from "./support.mjs";

// Returns options that let CMake find libuv, and no other library or file.
function getLibuvOnlyOptions() {
  const root = createTempDirectory();
  for (const directory of ["include", "lib"]) fs.mkdirSync(path.join(root, "usr", directory), { recursive: true });
  fs.symlinkSync(path.join(getCacheVariable(BUILD_DIR, "uv_INCLUDE_DIR"), "uv.h"), path.join(root, "usr/include/uv.h"));
  fs.symlinkSync(getCacheVariable(BUILD_DIR, "uv_LIBRARY"), path.join(root, "usr/lib/libuv.so"));
  return [`-DCMAKE_FIND_ROOT_PATH=${root}`, "-DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY", "-DCMAKE_FIND_ROOT_PATH_MODE_LIBRARY=ONLY"];
}

const configure = (build, ...options) =>
  runCommand("cmake", ["-S", REPO_DIR, "-B", build, "-DCMAKE_BUILD_TYPE=Debug", "-DLOOPSCOPE_ENGINE=/nowhere", ...getLibuvOnlyOptions(), ...options]);

test("with only libuv and no engine, the server cannot be built", () => {
  assert.throws(() => configure(createTempDirectory()), /Install the package/);
});

test("with only libuv, the library can be built and installed by itself", () => {
  const [build, program] = [createTempDirectory(), createTempDirectory()];
  configure(build, "-DLOOPSCOPE_LIBRARY_ONLY=ON");
  runCommand("cmake", ["--build", build]);
  const prefix = installBuild(build);
  assert.deepEqual(fs.readdirSync(prefix).sort(), ["include", "lib"]);

  runCommand("cmake", ["-S", path.join(REPO_DIR, "examples/library"), "-B", program, `-DCMAKE_PREFIX_PATH=${prefix}`]);
  runCommand("cmake", ["--build", program]);
  assert.match(runCommand(path.join(program, "order"), []), /^nextTick .*\npromise /m);
});
