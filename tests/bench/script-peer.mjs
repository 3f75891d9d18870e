// The peer for scripts: each script runs in a new vm context on Node.js, Bun or Deno. It has no trace, limits or
// history, shares its modules between scripts, and may reuse code that it compiled from the same source, so the
// comparison is biased in the peer's favour.
//
//   node script-peer.mjs PORT | bun script-peer.mjs PORT | deno run -A script-peer.mjs PORT
import { createRequire } from "node:module";
import process from "node:process";
import { setImmediate, setTimeout } from "node:timers";
import { format } from "node:util";
import vm from "node:vm";
import { startHttpServer } from "./serve.mjs";

const require = createRequire(import.meta.url);
const { nextTick } = process;

function submitScript(url, text, respond) {
  const output = [];
  let status = "done";
  let pendingCount = 0;

  const trackPending = (schedule) => (callback, ...rest) => {
    pendingCount++;
    return schedule((...args) => {
      callback(...args);
      if (--pendingCount === 0) respondIfIdle();
    }, ...rest);
  };

  // An immediate runs after all nextTicks and microtasks, which may schedule more callbacks.
  function respondIfIdle() {
    pendingCount++;
    setImmediate(() => --pendingCount === 0 && respond(JSON.stringify({ status, output })));
  }

  const context = vm.createContext({
    console: { log: (...values) => void output.push(...format(...values).split("\n")) },
    process: { nextTick },
    setTimeout: trackPending(setTimeout),
    setImmediate: trackPending(setImmediate),
    queueMicrotask,
  });
  // A main script starts outside any microtask, so its nextTicks run before its microtasks.
  trackPending(setImmediate)(() => {
    try {
      vm.runInContext(`(function (require) {${text}\n})`, context)(require);
    } catch (error) {
      status = `failed with ${error}`;
    }
  });
}

startHttpServer(Number(process.argv[2]), "text", submitScript);
