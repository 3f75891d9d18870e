// Tests file reads in scripts.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { MIB } from "./support/jobs.mjs";
import { createTestDirectory } from "./support/temp-directory.mjs";
import { assertOutOfMemory, assertSameOnNode, assertStops, getInconclusiveOutput, getOutput, createSource } from "./support/script-io.mjs";
import { FILES_DIR, startTestServer, waitUntil } from "./support/server.mjs";
import { getAllocatedBytes } from "./support/usage.mjs";

function createRootDirectory(t) {
  const resolvePath = createTestDirectory(t);
  fs.mkdirSync(resolvePath("root/directory"), { recursive: true });
  const files = { "a.txt": "h\u00e9llo", empty: "", bad: Buffer.of(0xef, 0xbb, 0xbf, 0xff, 0x61), "../secret": "no" };
  for (const [name, content] of Object.entries(files)) fs.writeFileSync(resolvePath(`root/${name}`), content);
  fs.writeFileSync(resolvePath("root/long"), Array.from({ length: 100_000 }, (_, i) => i).join());
  for (const size of [4, 24, 65]) {
    fs.writeFileSync(resolvePath(`root/${size}m`), "");
    fs.truncateSync(resolvePath(`root/${size}m`), size * MIB);
  }
  fs.symlinkSync("a.txt", resolvePath("root/link"));
  fs.symlinkSync("loop", resolvePath("root/loop"));
  fs.symlinkSync("../secret", resolvePath("root/out"));
  fs.symlinkSync(resolvePath("secret"), resolvePath("root/absolute"));
  return resolvePath("root");
}

const DIFFERENTIAL_SCRIPTS = {
  "the sync, callback and promise APIs return the content in each encoding": async () => {
    const fs = require("fs");
    const readFunctions = [fs.readFileSync, require("util").promisify(fs.readFile), require("fs/promises").readFile];
    for (const read of readFunctions) {
      for (const path of ["a.txt", "directory/../link", Buffer.from("empty"), "bad"]) {
        for (const options of [undefined, null, "utf8", "UTF-8", "latin1", "hex", { encoding: "base64", flag: "r" }]) {
          console.log(JSON.stringify(await read(path, options)));
        }
      }
      console.log((await read("long", "utf8")).split(",").every((number, i) => number === `${i}`));
      console.log(await read(require("url").pathToFileURL("a.txt"), "utf8"));
    }
  },

  "errors have Node's fields": async () => {
    const fs = require("fs");
    const printError = ({ name, message, ...fields }) => console.log(name, message, fields);
    for (const path of ["missing", "", "a.txt/x", "loop", "x".repeat(5000)]) {
      await new Promise((resolve) => resolve(fs.readFileSync(path))).catch(printError);
      await fs.promises.readFile(path).catch(printError);
      await new Promise((resolve) => fs.readFile(path, (...args) => resolve(printError(...args), console.log(args.length))));
    }
    await fs.promises.readFile("directory").catch(({ code, errno, syscall }) => console.log(code, errno, syscall));
    await new Promise(() => fs.readFileSync("directory")).catch(printError);
  },

  "invalid arguments throw or reject": async ({ printResult }) => {
    const fs = require("fs");
    for (const args of [[], [{}], ["a\0"], ["a.txt", "nope"], ["a.txt", 1], [new URL("http://a/")]]) {
      await printResult(() => fs.readFileSync(...args));
      await printResult(() => fs.readFile(...args, console.log));
      await fs.promises.readFile(...args).catch((error) => console.log(error.code));
    }
  },

  "a read's callback runs in the poll phase": ({ printWithMarkers }) => {
    require("fs").readFile("a.txt", () => {
      setTimeout(() => console.log("timeout"));
      printWithMarkers("read");
      process.nextTick(() => console.log("tick"));
    });
    process.nextTick(() => console.log("first"));
  },

  "a signal aborts a read before it starts or while it is in flight": async () => {
    const fs = require("fs");
    const printError = (error) => console.log(error.name, error.code, error.cause);
    fs.readFile("a.txt", { signal: AbortSignal.abort("early") }, printError);
    await fs.promises.readFile("a.txt", { signal: AbortSignal.abort("promised") }).catch(printError);
    const controller = new AbortController();
    fs.readFile("a.txt", { signal: controller.signal }, printError);
    controller.abort("late");
    console.log("aborted");
  },

  "existsSync matches Node.js for valid and invalid paths": () => {
    const paths = ["a.txt", "empty", "directory", "65m", "missing", "loop", "", "a\0", {}];
    console.log(paths.map((path) => require("fs").existsSync(path)).join());
  },
};

test("files in scripts", async (t) => {
  const root = createRootDirectory(t);
  const server = await startTestServer(t, ["--scripts", "--root", root]);
  for (const [name, script] of Object.entries(DIFFERENTIAL_SCRIPTS)) {
    await t.test(name, () => assertSameOnNode(server, script, {}, root));
  }

  await t.test("the root directory is /, and no path escapes it", async () => {
    const paths = ["/a.txt", "//directory/../a.txt", `${root}/a.txt`, "../secret", "/../secret", "out", "absolute"];
    const script = async ({ paths }) => {
      const fs = require("fs");
      for (const path of paths) {
        const sync = await new Promise((resolve) => resolve(fs.readFileSync(path, "utf8"))).catch((e) => e.code);
        const exists = await new Promise((resolve) => resolve(fs.existsSync(path))).catch((e) => e.code);
        console.log(exists, sync, await fs.promises.readFile(path, "utf8").catch((e) => e.message));
      }
    };
    const formatAccessError = (path) => `ERR_ACCESS_DENIED ERR_ACCESS_DENIED Cannot read '${path}': the path is outside the root directory (--root)`;
    assert.deepEqual(await getInconclusiveOutput(server, script, { paths }), [
      ...Array(2).fill("true h\u00e9llo h\u00e9llo"),
      `false ENOENT ENOENT: no such file or directory, open '${paths[2]}'`,
      ...paths.slice(3).map(formatAccessError),
    ]);
  });

  await t.test("an oversized file and unsupported calls throw specific errors", async () => {
    const script = async ({ printResult }) => {
      const fs = require("fs");
      await printResult(() => fs.promises.readFile("65m"));
      await printResult(() => fs.writeFileSync("a.txt", ""));
      await printResult(() => fs.promises.stat("a.txt"));
      await printResult(() => fs.readFileSync("a.txt", { flag: "w+" }));
      await printResult(() => fs.readFileSync(0));
    };
    const unsupportedErrors = Array(4).fill("threw Error ERR_LOOPSCOPE_LACKS");
    assert.deepEqual(await getInconclusiveOutput(server, script), ["threw Error EFBIG", ...unsupportedErrors]);
  });

  await t.test("a read's trace entry has its callback's source location and the thread pool metrics", async () => {
    const { trace } = await server.run('require("fs").readFile("a.txt",\n  function done() {});');
    const { op, phase, step, bytes, pool_run_us, scheduled_at } = trace[1];
    assert.deepEqual([op, phase, step, bytes, typeof pool_run_us], ["readFile", "poll", "main.js:2:3", 6, "number"]);
    assert.match(scheduled_at, /^main\.js:1:/);
  });

  await t.test("a deadline or a cancellation stops reads", async () => {
    await assertStops(server, () => {
      for (;;) require("fs").readFileSync("24m");
    });
    await assertStops(server, () => {
      const readRepeatedly = () => require("fs").readFile("4m", readRepeatedly);
      for (let i = 0; i < 8; i++) readRepeatedly();
    });
  });

  await t.test("a script can exit while its reads are in flight", async () => {
    const script = () => {
      for (let i = 0; i < 8; i++) require("fs").readFile("4m", () => console.log("never"));
      process.on("exit", () => require("fs").readFile("a.txt", () => console.log("never")));
      process.exit();
    };
    assert.deepEqual(await getOutput(server, script), []);
  });
});

test("without --root, a read fails with an error that names the option", async (t) => {
  const script = async ({ printResult }) => {
    await printResult(() => require("fs").existsSync("/"));
    await require("fs").promises.readFile("a.txt").catch((error) => console.log(error.code, error.message));
  };
  assert.deepEqual(await getInconclusiveOutput(await startTestServer(t, ["--scripts"]), script), [
    "threw Error ERR_ACCESS_DENIED",
    "ERR_ACCESS_DENIED Cannot read 'a.txt': this server reads no files without --root",
  ]);
});

test("file content counts toward the job's memory", async (t) => {
  const server = await startTestServer(t, ["--scripts", "--root", createRootDirectory(t), "--max-memory-mb", "64"]);
  await assertOutOfMemory(server, () => require("fs").readFileSync("24m"));
  await assertOutOfMemory(server, () => require("fs").readFile("24m", () => {}));

  const readSequentially = async () => {
    for (let i = 0; i < 20; i++) console.log((await require("fs").promises.readFile("4m")).length);
  };
  assert.deepEqual(await getOutput(server, readSequentially), Array(20).fill(`${4 * MIB}`));

  // Completed reads accumulate while the loop is blocked, but only up to the job's quota, a quarter of --max-memory-mb.
  const accumulateReads = () => {
    for (let i = 0; i < 100; i++) require("fs").readFile("4m", () => {});
    for (const end = Date.now() + 1500; Date.now() < end; );
  };
  let peakBytes = 0;
  const memoryReleased = waitUntil(async () => {
    const allocatedBytes = getAllocatedBytes((await server.admin.metrics()).memory);
    peakBytes = Math.max(peakBytes, allocatedBytes);
    return peakBytes > 8 * MIB && allocatedBytes < 4 * MIB;
  });
  assert.equal((await server.run(createSource(accumulateReads))).error.code, "memory");
  await memoryReleased;
  assert.ok(peakBytes < 20 * MIB, `${peakBytes} bytes`);
});

test("a posted script can read its own source, with or without --root", async (t) => {
  const script = `const fs = require("fs"); // é
    console.log(fs.existsSync(__filename), fs.readFileSync(__filename).length);
    fs.readFile(__filename, "utf8", (error, text) => console.log(error, text.length));`;
  for (const args of [[], ["--root", FILES_DIR]]) {
    const { output } = await (await startTestServer(t, ["--scripts", ...args])).run(script);
    assert.deepEqual(output, [`true ${script.length + 1}`, `null ${script.length}`]);
  }
});
