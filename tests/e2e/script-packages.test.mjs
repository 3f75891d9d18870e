// Runs popular packages, unmodified from the repository's node_modules, and compares their output with real Node.js.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { runNode } from "./support/program.mjs";
import { createTempDirectory } from "./support/temp-directory.mjs";
import { REPO_DIR, startTestServer } from "./support/server.mjs";

// A symbolic link must not escape the root, so the root is the real parent directory of node_modules.
const ROOT = path.dirname(fs.realpathSync(path.join(REPO_DIR, "node_modules")));

// Delays are counted in loop iterations, so that machine load cannot change the order.
async function waitIterations(count, value) {
  while (count-- > 0) await new Promise(setImmediate);
  return value;
}

// Each script receives the package's namespace. For a CommonJS package, the namespace also has the exports as `default`.
const SCRIPTS = {
  async "p-limit"({ default: pLimit, limitFunction }) {
    const limit = pLimit(2);
    async function runTask(length, i) {
      console.log("start", i, limit.activeCount, limit.pendingCount);
      await waitIterations(length);
      if (i === 2) throw new Error("third");
      return i;
    }
    const all = [5, 1, 2, 0, 3].map((length, i) => limit(runTask, length, i));
    console.log("queued", limit.activeCount, limit.pendingCount);
    process.nextTick(() => console.log("tick"));
    console.log((await Promise.allSettled(all)).map((result) => result.value ?? result.reason.message));
    limit.concurrency = 3;
    console.log(await limit.map([3, 1], runTask));
    const single = limitFunction((n) => waitIterations(n, n).then(console.log), { concurrency: 1 });
    await Promise.all([single(2), single(1)]);
  },

  async "p-queue"({ default: PQueue }) {
    const queue = new PQueue({ concurrency: 2 });
    for (const event of ["active", "completed", "empty", "idle"]) {
      queue.addEventListener(event, ({ detail }) => console.log(event, detail, queue.size, queue.pending));
    }
    [0, 0, 1, 5, 3].forEach((priority, i) => queue.add(() => waitIterations(4 - i, i), { priority }));
    const controller = new AbortController();
    queue.add(() => waitIterations(1), { signal: controller.signal }).catch((error) => console.log(error.name));
    controller.abort();
    await queue.onIdle();
    await queue.add(() => new Promise(() => {}), { timeout: 5 }).catch((error) => console.log(error.name));
    const rateLimited = new PQueue({ interval: 20, intervalCap: 1, autoStart: false });
    const results = rateLimited.addAll([1, 2, 3].map((n) => () => n * n));
    console.log(rateLimited.isPaused, rateLimited.start().isPaused, await results);
  },

  async "async-mutex"({ Mutex, Semaphore, tryAcquire, withTimeout }) {
    const mutex = new Mutex();
    let balance = 0;
    const deposit = (n) => mutex.runExclusive(async () => console.log((balance = await waitIterations(4 - n, balance + n))));
    await Promise.all([1, 2, 3].map(deposit));
    const release = await mutex.acquire();
    await tryAcquire(mutex).acquire().catch((error) => console.log(error.message));
    await withTimeout(mutex, 5).acquire().catch((error) => console.log(error.message));
    mutex.acquire().catch((error) => console.log(error.message));
    mutex.cancel();
    release();
    const semaphore = new Semaphore(3);
    const runWeighted = (weight, i) => semaphore.runExclusive((available) => waitIterations(weight, console.log(i, available)), weight, i);
    await Promise.all([2, 2, 1, 3].map(runWeighted));
    console.log(mutex.isLocked(), semaphore.getValue());
  },

  async async({ auto, mapLimit, queue, retry, waterfall }) {
    const doubleAsync = (n, done) => waitIterations(n).then(() => done(null, n * 2));
    console.log(await mapLimit([3, 1, 2], 2, doubleAsync), await mapLimit([2, 1], 1, async (n) => waitIterations(n, -n)));
    console.log(await waterfall([(done) => doubleAsync(1, done), doubleAsync]));
    const sum = ["a", "b", async ({ a, b }) => a + b];
    console.log(await auto({ sum, a: (done) => doubleAsync(2, done), b: async () => 1 }));
    let attemptCount = 0;
    console.log(await retry({ times: 4, interval: 1 }, (done) => done(++attemptCount < 3 ? new Error() : null, attemptCount)));
    const jobs = queue(doubleAsync, 2);
    jobs.saturated(() => console.log("saturated"));
    jobs.push([5, 1, 2], (error, result) => console.log("done", result));
    process.nextTick(() => console.log("tick"));
    setImmediate(() => console.log("immediate"));
    await jobs.drain();
  },
};

function createSource(name, type) {
  const load = type === "module" ? `import * as namespace from "${name}";` : `const namespace = require("${name}");`;
  return `${load} ${waitIterations}; ({ ${SCRIPTS[name]} })["${name}"](namespace).then(() => console.log("the end"));`;
}

// The script runs from a file, because Node.js schedules a module from standard input in a different order.
async function getNodeOutput(source, type) {
  const directory = createTempDirectory();
  const file = path.join(directory, type === "module" ? "main.mjs" : "main.cjs");
  fs.symlinkSync(path.join(ROOT, "node_modules"), path.join(directory, "node_modules"));
  fs.writeFileSync(file, source);
  const { lines, stderr, exitStatus } = await runNode([file]);
  assert.equal(exitStatus, 0, stderr);
  return lines;
}

for (const name of Object.keys(SCRIPTS)) {
  test(`${name} runs as in Node.js, by require and by import`, async (t) => {
    const server = await startTestServer(t, ["--scripts", "--root", ROOT]);
    for (const type of ["commonjs", "module"]) {
      const source = createSource(name, type);
      const { output, error } = await server.run(source, `?type=${type}`);
      assert.equal(output.at(-1), "the end", JSON.stringify(error));
      assert.deepEqual(output, await getNodeOutput(source, type));
    }
  });
}
