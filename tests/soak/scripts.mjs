// The soak test's scripts. Most end with live timers, promises or reference cycles, which must be freed with the job.
const RETAINED_STATE = `const retained = { text: "x".repeat(50_000), timer: setInterval(() => retained, 1e6) };
  retained.self = new Promise(() => {}).then(() => retained);`;

const PENDING_WORK = `const crypto = require("crypto"); retained.hash = crypto.createHash("sha1").update("a");
  crypto.pbkdf2("a", "b", 2e9, 8, "sha1", () => {}); require("fs").readFile("4k.txt", () => {});`;

export const ENDLESS_SCRIPT = `${RETAINED_STATE} setInterval(() => Promise.reject(retained).catch(() => {}), 1);`;

// Allocates in small blocks until it exceeds its memory quota.
export const OUT_OF_MEMORY_SCRIPT = `${RETAINED_STATE} for (const all = []; ; ) all.push(new ArrayBuffer(2 ** 16));`;

// `code` is the expected error code, if the script must fail.
export const createScripts = (url) => [
  { source: `for (let n = 0; n < 50; n++) setTimeout(async () => console.log(await n, { n }), n % 3);` },
  { source: `import { setImmediate } from "node:timers/promises"; console.log(await setImmediate(new URL("a:b")));` },
  { source: `fetch("${url}").then((response) => response.text()); require("fs").promises.readFile("4k.txt");` },
  { source: `${RETAINED_STATE} ${PENDING_WORK} setTimeout(process.exit, 2);` },
  { source: `${RETAINED_STATE} retained.timer.unref(); process.once("beforeExit", () => setImmediate(() => {}));` },
  { source: `${RETAINED_STATE} process.nextTick(process.exit); queueMicrotask(() => retained);` },
  { source: `${RETAINED_STATE} setImmediate(process.exit, 3);`, code: "exit" },
  { source: `${RETAINED_STATE} setTimeout(() => retained.no.such);`, code: "thrown" },
  { source: `${RETAINED_STATE} Promise.reject(retained); Promise.reject(retained);`, code: "unhandled_rejection" },
  { source: `${RETAINED_STATE} setImmediate(() => new ArrayBuffer(2 ** 30));`, code: "memory" },
  { source: ENDLESS_SCRIPT, query: "&deadline_ms=5", code: "deadline" },
  { source: `${RETAINED_STATE} for (;;);`, query: "&deadline_ms=5", code: "deadline" },
];
