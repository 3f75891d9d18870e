// Compares the runs per second of `explore` on one core with restarting the script on each peer, and counts the runs
// that each race needs.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { ROOT, resolveBenchPath, computeMedian, startTable, formatVerdict } from "./harness.mjs";

const TARGET_SPEEDUP = 40;
const START_COUNT = 30;

const runOnOneCore = (...command) => spawnSync("taskset", ["-c", "0", ...command], { cwd: ROOT, encoding: "utf8" });
const exploreFile = (server, file, ...options) => JSON.parse(runOnOneCore(server, "explore", file, "--format", "json", ...options).stdout);

// Returns the median runs per second of `action`, which returns its run count. The time includes process startup.
const measureRunRate = (rounds, action) =>
  computeMedian(
    Array.from({ length: rounds }, () => {
      const startMs = performance.now();
      return action() / ((performance.now() - startMs) / 1000);
    }),
  );

// A shell loop starts the processes, which is cheaper than spawning each one from Node.js.
function runRepeatedly(command) {
  const { status, stderr } = runOnOneCore("sh", "-ec", `for n in $(seq ${START_COUNT}); do "$@"; done`, "sh", ...command);
  if (status !== 0) throw new Error(`${command.join(" ")} failed: ${stderr}`);
  return START_COUNT;
}

export function benchmarkExploration({ server, peers, rounds }) {
  const printRow = startTable("Exploring: runs a second on one core", "script", ...peers.map(({ name }) => name), "loopscope", "vs best peer", "target");
  for (const name of ["timers.cjs", "reads.cjs"]) {
    const file = resolveBenchPath(`races/${name}`);
    const rates = peers.map(({ runtime }) => measureRunRate(rounds, () => runRepeatedly([...runtime, file])));
    const loopscopeRate = measureRunRate(rounds, () => exploreFile(server, file).runs);
    const speedup = loopscopeRate / Math.max(...rates);
    printRow(name, ...[...rates, loopscopeRate].map((rate) => rate.toFixed(0)), `${speedup.toFixed(0)}x`,
      `${TARGET_SPEEDUP}x: ${formatVerdict(speedup >= TARGET_SPEEDUP)}`);
  }
  const directory = resolveBenchPath("../order/races");
  const printRunCountRow = startTable("Exploring: the runs that each race needs", "race", "outcomes", "runs", "complete");
  for (const name of fs.readdirSync(directory).filter((fileName) => fileName.endsWith(".js"))) {
    const { outcomes, runs, complete } = exploreFile(server, path.join(directory, name));
    printRunCountRow(name, outcomes.length, runs, complete);
  }
}
