// Installs a build into a temporary directory, and checks the installed server.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { createTempDirectory } from "../support/temp-directory.mjs";
import { BUILD_DIR, startServer } from "../support/server.mjs";

export const runCommand = (program, args, options = {}) =>
  execFileSync(program, args, { encoding: "utf8", stdio: "pipe", maxBuffer: Infinity, ...options });

export const readText = (...parts) => fs.readFileSync(path.join(...parts), "utf8");

export const findCaptures = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);

// Returns a CMake cache variable of a configured build directory.
export const getCacheVariable = (build, name) => findCaptures(readText(build, "CMakeCache.txt"), new RegExp(`^${name}:\\w+=(.*)`, "gm"))[0];

// Returns the installation prefix.
export function installBuild(build = BUILD_DIR) {
  const prefix = createTempDirectory();
  runCommand("cmake", ["--install", build, "--prefix", prefix]);
  return prefix;
}

// This script needs the engine, one of loopscope's modules, and each module from Debian.
const SCRIPT = `
  const bytes = Buffer.alloc(4);
  bytes.writeFloatBE(1.5);
  setImmediate(() => console.log({ path: require("path").join("a", "..", "b") }));
  console.log(bytes.toString("base64"));
`;

// Runs the server with no file from outside `prefix`.
export async function checkInstalledServer(prefix) {
  const examples = path.join(prefix, "share/loopscope/examples");
  const command = ["env", "--chdir=/", path.join(prefix, "bin/loopscope")];
  const server = await startServer(["--scripts", "--root", path.join(examples, "files")], { command });
  try {
    const order = await server.run(readText(examples, "order.json"));
    assert.deepEqual(order.output, ["start", "end", "promise", "timeout"]);
    const reading = await server.run([{ op: "readFile", path: "4k.txt" }]);
    assert.equal(reading.trace[1].bytes, 4096);
    assert.deepEqual((await server.run(SCRIPT)).output, ["P8AAAA==", "{ path: 'b' }"]);
    assert.match((await server.get("/")).text, /<title>/);
  } finally {
    await server.stop();
  }
}
