import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { createTempDirectory } from "../support/temp-directory.mjs";
import { BUILD_DIR, REPO_DIR } from "../support/server.mjs";
import { getCacheVariable, checkInstalledServer, installBuild, readText, runCommand } from "./support.mjs";

// The engine takes half of a build, so the clone reuses its object if BUILD_DIR compiled the same files.
function getLauncherOptions() {
  const changes = runCommand("git", ["status", "--porcelain", "api/script/engine", "api/script/CMakeLists.txt", "cmake"], { cwd: REPO_DIR });
  if (changes || getCacheVariable(BUILD_DIR, "CMAKE_BUILD_TYPE") !== "Release") return [];
  const { output } = JSON.parse(readText(BUILD_DIR, "compile_commands.json")).find(({ file }) => file.endsWith("/engine/internals.c"));
  return [`-DCMAKE_C_COMPILER_LAUNCHER=${import.meta.dirname}/reuse-engine;${path.resolve(BUILD_DIR, output)}`];
}

test("a clone of the last commit builds with plain CMake, and its server outlives it", async () => {
  const clone = createTempDirectory();
  runCommand("git", ["clone", "--depth=1", pathToFileURL(REPO_DIR).href, clone]);
  // No test downloads anything.
  const engine = `-DLOOPSCOPE_ENGINE=${getCacheVariable(BUILD_DIR, "quickjs_SOURCE_DIR")}`;
  runCommand("cmake", ["-S", ".", "-B", "build", "-DBUILD_TESTING=OFF", engine, ...getLauncherOptions()], { cwd: clone });
  runCommand("cmake", ["--build", "build"], { cwd: clone });
  const prefix = installBuild(path.join(clone, "build"));
  fs.rmSync(clone, { recursive: true });
  await checkInstalledServer(prefix);
});
