// Runs the commands `run` and `explore` in a temporary directory.
import { spawnSync } from "node:child_process";
import path from "node:path";
import { writeTree } from "./temp-directory.mjs";
import { BINARY, createCleanEnv } from "./server.mjs";

// Writes `files` to a new temporary `directory`. The returned `run` and `explore` accept their arguments as an array or as a
// space-separated string, and return `{ status, stdout, stderr }`. `exploreAsJson` returns the parsed report with `exitStatus`.
export function createWorkspace(files) {
  const directory = writeTree(files);
  const bindCommand =
    (...command) =>
    (args, { cwd = ".", env = {}, input } = {}) => {
      const options = { cwd: path.join(directory, cwd), input, env: { ...createCleanEnv(), ...env }, encoding: "utf8", maxBuffer: 2 ** 26 };
      const argumentList = Array.isArray(args) ? args : args.split(" ").filter(Boolean);
      const { status, stdout, stderr } = spawnSync(BINARY, [...command, ...argumentList], options);
      return { status, stdout, stderr };
    };
  function exploreAsJson(...args) {
    // A long search is many times slower under a sanitizer, and must not reach the default deadline.
    const { status, stdout } = bindCommand("explore", "--format", "json", "--deadline-ms", "500000")(...args);
    return { ...JSON.parse(stdout), exitStatus: status };
  }
  return { directory, run: bindCommand("run"), explore: bindCommand("explore"), exploreAsJson };
}
