import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { createTempDirectory } from "./temp-directory.mjs";

const outputDirectory = createTempDirectory();
let fileCount = 0;

// Runs `program` until it exits. Returns `stdout`, its complete `lines`, `stderr`, and the exit code or signal as `exitStatus`.
// Output is redirected to files. If the test read a pipe too slowly, a Node.js child would queue its writes. Queued writes keep
// its loop alive for extra iterations, and are lost if it exits.
export async function runProgram(program, args, { input, ...options } = {}) {
  const files = [1, 2].map(() => path.join(outputDirectory, String(fileCount++)));
  const descriptors = files.map((file) => fs.openSync(file, "w"));
  const child = spawn(program, args, { timeout: 60_000, ...options, stdio: [input ? "pipe" : "ignore", ...descriptors] });
  descriptors.forEach((descriptor) => fs.closeSync(descriptor));
  child.stdin?.end(input);
  const [code, signal] = await once(child, "close");
  const [stdout, stderr] = files.map((file) => fs.readFileSync(file, "utf8"));
  return { stdout, lines: stdout.split("\n").slice(0, -1), stderr, exitStatus: signal ?? code };
}

export const runNode = (args, options) => runProgram(process.execPath, args, options);
