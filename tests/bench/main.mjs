// Usage: node main.mjs --server build/loopscope --peer node --peer PATH/bun [SECTION]...
import os from "node:os";
import path from "node:path";
import { parseArgs } from "node:util";
import { benchmarkCommands } from "./commands.mjs";
import { benchmarkJobs, benchmarkOtherJobs } from "./compare.mjs";
import { benchmarkExploration } from "./explore.mjs";
import { benchmarkGrowth } from "./growth.mjs";
import { describePeer, runProgram } from "./harness.mjs";
import { benchmarkIdle } from "./idle.mjs";
import { benchmarkRequests } from "./requests.mjs";
import { benchmarkOtherSavedJobs, benchmarkSavedJobs } from "./saved.mjs";
import { benchmarkScripts } from "./scripts.mjs";
import { benchmarkStalls } from "./stalls.mjs";
import { benchmarkTimers } from "./timers.mjs";
import { benchmarkBlockedLoop, benchmarkWorkers } from "./workers.mjs";

const benchmarkLibrary = ({ server }) =>
  process.stdout.write(runProgram("taskset", "-c", "0", path.join(path.dirname(server), "tests/bench/bench_library")));

const sections = {
  jobs: benchmarkJobs,
  "other-jobs": benchmarkOtherJobs,
  saved: benchmarkSavedJobs,
  "other-saved": benchmarkOtherSavedJobs,
  scripts: benchmarkScripts,
  commands: benchmarkCommands,
  growth: benchmarkGrowth,
  explore: benchmarkExploration,
  timers: benchmarkTimers,
  idle: benchmarkIdle,
  ways: benchmarkRequests,
  workers: benchmarkWorkers,
  blocked: benchmarkBlockedLoop,
  stalls: benchmarkStalls,
  library: benchmarkLibrary,
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    server: { type: "string" },
    peer: { type: "string", multiple: true, default: ["node"] },
    jobs: { type: "string" },
    rounds: { type: "string", default: "3" },
    seconds: { type: "string", default: "2" },
  },
});
const unknownSection = positionals.find((name) => !(name in sections));
if (unknownSection) throw new Error(`Unknown section "${unknownSection}". Valid sections: ${Object.keys(sections).join(", ")}.`);

const options = { ...values, peers: values.peer.map((program) => describePeer(program)), rounds: Number(values.rounds) };
console.log(`${os.cpus().length} cores of ${os.cpus()[0].model}, Linux ${os.release()}`);
for (const name of positionals.length ? positionals : Object.keys(sections)) await sections[name](options);
