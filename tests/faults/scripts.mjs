// Scripts that together cover every part of the runtime that allocates. All of them are deterministic.
const formatSource = (script, argument) => `(${script})(${JSON.stringify(argument)});`;

function scheduleCallbacks() {
  const scheduleMany = (schedule) => Array.from({ length: 30 }, (_, n) => schedule(() => n % 10 || console.log(n)));
  scheduleMany(process.nextTick);
  scheduleMany(queueMicrotask);
  scheduleMany((callback) => setImmediate(callback)).forEach((immediate, n) => n % 3 || clearImmediate(immediate));
  scheduleMany((callback) => setTimeout(callback, 1e6 * Math.random() + 1e6).unref());
  setImmediate(() => {
    const interval = setInterval(() => clearInterval(interval), 1);
    scheduleMany(setTimeout)[0].refresh();
  });
  process.once("beforeExit", () => setImmediate(console.log, "again")).on("exit", console.log);
}

async function rejectPromises() {
  process.on("unhandledRejection", (reason, promise) => promise.catch(() => console.log("late", reason)));
  process.on("rejectionHandled", () => console.log("handled"));
  for (let n = 0; n < 20; n++) Promise.reject(n);
  async function* generateValues() {
    yield* [1, Promise.resolve(2), { then: (resolve) => resolve(3) }];
  }
  for await (const n of generateValues()) console.log(await Promise.any([Promise.reject(0), n]).finally(() => {}));
}

function throwError() {
  process.on("exit", (code) => console.log("exit", code));
  console.log(new Map([["é\ud800", new Set([1]).values()]]), new Proxy([1], {}), Promise.resolve(1));
  process.stdout.write(new Uint8Array([0xff, 0x61, 0x0a]));
  setImmediate(function throwRangeError() {
    throw new RangeError("oops");
  });
}

// Catches every error, so an allocation failure that is reported as an ordinary exception appears in the output.
function catchErrors() {
  try {
    console.log(Buffer.from("x".repeat(100_000)).toString("hex").length, JSON.parse("[1]"), /a+/.exec("baa")[0]);
    console.log(new Function("return 1")(), 3n ** 100n, structuredClone({ a: [1] }));
  } catch (error) {
    console.log(error);
  }
  process.exit(3);
}

async function readFiles() {
  const fs = require("node:fs");
  console.log(fs.readFileSync("4k.txt", "utf8").length, fs.existsSync("missing"));
  console.log((await fs.promises.readFile("4k.txt")).length);
  fs.readFile("missing", (error) => console.log(error.code));
}

function computeHashes() {
  const crypto = require("node:crypto");
  console.log(crypto.createHash("sha256").update("a").copy().digest("hex"), crypto.randomUUID().length);
  console.log(crypto.pbkdf2Sync("a", "b", 1, 8, "sha1"));
  crypto.pbkdf2("a", "b", 1, 8, "sha1", (error, key) => {
    crypto.randomBytes(8, (error, bytes) => console.log(error, key, bytes.length));
  });
}

async function sendRequests(url) {
  console.log(await (await fetch(url, { headers: { a: "b" } })).text());
  require("node:http").get(url, (response) => response.on("end", () => console.log(response.statusCode)).resume());
}

const MODULE_SOURCE = `import { setTimeout } from "node:timers/promises";
console.log(await setTimeout(1, "waited"), typeof (await import("node:events")).once);`;

// `expectedOutcome` is the job's status, its error code or the HTTP status when no allocation fails.
export const createScripts = (url) => [
  { name: "scheduling", source: formatSource(scheduleCallbacks), expectedOutcome: "done" },
  { name: "rejections", source: formatSource(rejectPromises), expectedOutcome: "done" },
  { name: "throwing", source: formatSource(throwError), expectedOutcome: "thrown" },
  { name: "catching", source: formatSource(catchErrors), expectedOutcome: "exit", query: "?trace=false&env.A=1" },
  { name: "files", source: formatSource(readFiles), expectedOutcome: "done" },
  { name: "hashing", source: formatSource(computeHashes), expectedOutcome: "done" },
  { name: "requests", source: formatSource(sendRequests, url), expectedOutcome: "done" },
  { name: "a module", source: MODULE_SOURCE, expectedOutcome: "done" },
  { name: "a syntax error", source: "let a: number = 1;", expectedOutcome: 400 },
];
