// The commands lose nothing on standard streams that another process has made non-blocking.
import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { writeTree } from "./support/temp-directory.mjs";
import { BINARY, waitUntil } from "./support/server.mjs";

const LINE_COUNT = 9000;
const cwd = writeTree({
  "stdout.js": `for (let n = 0; n < ${LINE_COUNT}; n++) console.log("line", n, "x".repeat(40));`,
  "stderr.js": `process.stderr.write("x\\n".repeat(${LINE_COUNT} * 20));`,
  "bytes.js": "for (const byte of [255, 0xc3, 0xa9]) process.stdout.write(Uint8Array.of(byte));",
});
let pipeCount = 0;

// Node.js makes a child's descriptors 0 to 2 blocking, so the pipe is passed as 3, and the shell moves it.
function spawnOnPipe(fd, args) {
  const fifo = path.join(cwd, `pipe-${pipeCount++}`);
  execFileSync("mkfifo", [fifo]);
  const [reader, writer] = ["O_RDONLY", "O_WRONLY"].map((mode) => fs.openSync(fifo, fs.constants[mode] | fs.constants.O_NONBLOCK));
  const [childEnd, parentEnd] = fd === 0 ? [reader, writer] : [writer, reader];
  const child = spawn("sh", ["-c", `exec "$@" ${fd}>&3`, "sh", BINARY, ...args], { cwd, stdio: ["ignore", "ignore", "inherit", childEnd] });
  fs.closeSync(childEnd);
  const closed = once(child, "close");
  const isWaiting = () => child.exitCode !== null || isSleeping(child.pid);
  return { parentEnd, closed, waitUntilBlocked: () => waitUntil(isWaiting) };
}

const isSleeping = (pid) => / \(loopscope\) S /.test(fs.readFileSync(`/proc/${pid}/stat`, "utf8"));

for (const [fd, args, countLines, expected] of [
  [1, "run stdout.js", (output) => output.split("\n").length - 1, LINE_COUNT],
  [2, "run stderr.js", (output) => output.length / 2, LINE_COUNT * 20],
  [1, "run --format json stdout.js", (output) => JSON.parse(output).output.length, LINE_COUNT],
  [1, "explore --format json stdout.js", (output) => JSON.parse(output).outcomes[0].output.length, LINE_COUNT],
]) {
  test(`${args} waits while descriptor ${fd} is full`, async () => {
    const { parentEnd, closed, waitUntilBlocked } = spawnOnPipe(fd, args.split(" "));
    await waitUntilBlocked();
    assert.equal(countLines(await text(new net.Socket({ fd: parentEnd, writable: false }))), expected);
    assert.deepEqual(await closed, [0, null]);
  });
}

test("run waits for a script on an empty standard input", async () => {
  const { parentEnd, closed, waitUntilBlocked } = spawnOnPipe(0, ["run", "-"]);
  await waitUntilBlocked();
  fs.writeSync(parentEnd, "process.exitCode = 42");
  fs.closeSync(parentEnd);
  assert.deepEqual(await closed, [42, null]);
});

test("run prints bytes unchanged, and fails if it cannot write them", () => {
  assert.deepEqual([...execFileSync(BINARY, ["run", "bytes.js"], { cwd })], [255, 0xc3, 0xa9]);
  const full = fs.openSync("/dev/full", "w");
  const { status, stderr } = spawnSync(BINARY, ["run", "bytes.js"], { cwd, stdio: ["ignore", full, "pipe"], encoding: "utf8" });
  fs.closeSync(full);
  assert.deepEqual([status, stderr], [1, "loopscope: cannot write the output: No space left on device\n"]);
});
