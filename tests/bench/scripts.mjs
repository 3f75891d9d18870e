// Measures the server's CPU time for each script in scripts/, and the memory of a waiting script.
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import {
  BASE_URL, computeGeometricMean, describeLoopscope, describePeer, formatVerdict, measureInRounds, measureRequestCost,
  postFile, resolveBenchPath, startTable, withServer,
} from "./harness.mjs";

const MEAN_TARGET = 5;
const TARGET_KB = 400;
const WAITING_JOB_COUNT = 300;
// The scripts with a `target` mostly schedule and wait. `compute` runs long, so it uses few connections, which leaves
// few of its jobs unfinished when a round ends.
const SCRIPTS = [
  { name: "typical", target: 4 },
  ...["puzzle", "retry", "limiter", "emitter", "awaits"].map((name) => ({ name, target: 2 })),
  { name: "typical", isVaried: true },
  { name: "objects" },
  { name: "compute", connections: 4 },
];

const getScriptPath = ({ name }) => resolveBenchPath(`scripts/${name}.js`);

const createMeasurer = (script, seconds) => (server) =>
  withServer(server, (usage) => {
    const [url, file] = [`${BASE_URL}/jobs${server.query ?? ""}`, getScriptPath(script)];
    const { status, output } = JSON.parse(postFile(url, file));
    if (status !== "done") throw new Error(`${script.name} is ${status} on ${server.name}`);
    return { workSummary: JSON.stringify(output),
      ...measureRequestCost(usage, url, { file, seconds, connections: script.connections, script: script.isVaried ? resolveBenchPath("varied.lua") : undefined }) };
  });

async function compareCpuTime(loopscopeServer, peers, { rounds, seconds }) {
  const printRow = startTable("Scripts: CPU µs for each", "script", ...peers.map(({ name }) => name), "loopscope", "untraced",
    "vs best peer", "untraced vs best peer", "target");
  const targetedSpeedups = [];
  for (const script of SCRIPTS) {
    const results = await measureInRounds(script.name, [...peers, loopscopeServer, { ...loopscopeServer, query: "?trace=false" }],
      rounds, createMeasurer(script, seconds));
    const costs = results.map(({ cpuUs }) => cpuUs);
    const bestPeerUs = Math.min(...costs.slice(0, peers.length));
    const speedups = costs.slice(peers.length).map((us) => bestPeerUs / us);
    printRow(script.isVaried ? `${script.name}, never the same text` : script.name, ...costs.map((us) => us.toFixed(1)),
      ...speedups.map((speedup) => `${speedup.toFixed(2)}x`),
      script.target ? `${script.target}x: ${formatVerdict(speedups[0] >= script.target)}` : "");
    if (script.target) targetedSpeedups.push(speedups[0]);
  }
  const mean = computeGeometricMean(targetedSpeedups);
  console.log(`\nGeometric mean of those with a target: ${mean.toFixed(2)}x, of ${MEAN_TARGET}x: ${formatVerdict(mean >= MEAN_TARGET)}`);
}

const fetchJson = async (target, options) => (await fetch(BASE_URL + target, options)).json();

// Starts `count` jobs of `script`, each kept running by an additional timer, and returns their ids.
async function startWaitingJobs(script, count) {
  const body = `${fs.readFileSync(getScriptPath(script), "utf8")}setTimeout(() => {}, 60000);\n`;
  const ids = [];
  while (ids.length < count) ids.push((await fetchJson("/jobs?wait=false&deadline_ms=60000", { method: "POST", body })).id);
  await sleep(500);
  return ids;
}

async function measureKilobytesPerJob(script, { getResidentBytes }) {
  // The first jobs also allocate the memory that all scripts share, so they are not measured.
  await startWaitingJobs(script, 20);
  const before = getResidentBytes();
  const ids = await startWaitingJobs(script, WAITING_JOB_COUNT);
  const bytes = getResidentBytes() - before;
  for (const id of ids) {
    const { status } = await fetchJson(`/jobs/${id}`);
    if (status !== "running") throw new Error(`${script.name}: job ${id} is ${status}, and should be waiting`);
  }
  return bytes / WAITING_JOB_COUNT / 1000;
}

async function measureWaitingMemory(loopscopeServer) {
  const printRow = startTable(`Scripts: resident memory for each of ${WAITING_JOB_COUNT} that wait`, "script", "KB", "target");
  for (const script of SCRIPTS.filter(({ isVaried }) => !isVaried)) {
    const kb = await withServer(loopscopeServer, (usage) => measureKilobytesPerJob(script, usage));
    printRow(script.name, kb.toFixed(0), script.name === "typical" ? `${TARGET_KB} KB: ${formatVerdict(kb <= TARGET_KB)}` : "");
  }
}

export async function benchmarkScripts(options) {
  const loopscopeServer = describeLoopscope(options.server, "--scripts");
  await compareCpuTime(loopscopeServer, options.peer.map((program) => describePeer(program, "script-peer.mjs")), options);
  await measureWaitingMemory(loopscopeServer);
}
