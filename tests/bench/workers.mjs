// Measures the speedup from a second worker on a CPU-bound job, and the admin port's latency while the loop is blocked.
import { setTimeout as sleep } from "node:timers/promises";
import { BASE_URL, runWrk, describeLoopscope, computeMedian, PORT, writeJobFile, startTable, formatVerdict, withServer } from "./harness.mjs";

const BOTH_CORES = { cores: "0,1" };
const ADMIN_URL = `http://127.0.0.1:${Number(PORT) + 1}`;

export async function benchmarkWorkers({ server, rounds, seconds }) {
  const file = writeJobFile("heavy", { steps: [{ op: "nextTick", times: 100000 }] });
  const rates = [[], []];
  for (let round = 0; round < rounds; round++) {
    for (const [i, samples] of rates.entries()) {
      const measureRate = () => runWrk(`${BASE_URL}/jobs?trace=false`, { file, seconds, connections: 16 }).rate;
      samples.push(await withServer(describeLoopscope(server, "--workers", `${i + 1}`), measureRate, BOTH_CORES));
    }
  }
  const [oneWorkerRate, twoWorkerRate] = rates.map(computeMedian);
  startTable("Workers: jobs/s", "one", "two", "gain", "target")(
    oneWorkerRate.toFixed(0), twoWorkerRate.toFixed(0), `${(twoWorkerRate / oneWorkerRate).toFixed(2)}x`,
      `1.7x: ${formatVerdict(twoWorkerRate / oneWorkerRate >= 1.7)}`);
}

async function measureDurationMs(action) {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

async function measureScrapeAndCancel(step) {
  const body = JSON.stringify({ steps: [step] });
  const result = fetch(`${BASE_URL}/jobs`, { method: "POST", body }).then((response) => response.json());
  await sleep(100);
  let stalls;
  const scrapeMs = await measureDurationMs(async () => ({ stalls } = await (await fetch(`${ADMIN_URL}/metrics`)).json()));
  const cancelMs = await measureDurationMs(() => Promise.all([fetch(`${ADMIN_URL}/jobs/${stalls[0].job}`, { method: "DELETE" }), result]));
  if ((await result).status !== "cancelled") throw new Error("the job was not cancelled");
  return [scrapeMs, cancelMs];
}

export async function benchmarkBlockedLoop({ server }) {
  const printRow = startTable("On the admin port while the loop is blocked: worst of 20, in ms", "block", "/metrics",
    "DELETE until the job's response", "target");
  for (const step of [{ op: "busy", ms: 3000 }, { op: "nextTick", times: 1e15 }]) {
    const maximaMs = await withServer(describeLoopscope(server), async () => {
      const samples = [];
      while (samples.length < 20) samples.push(await measureScrapeAndCancel(step));
      return [0, 1].map((i) => Math.max(...samples.map((sample) => sample[i])));
    }, BOTH_CORES);
    printRow(step.op, ...maximaMs.map((ms) => ms.toFixed(1)), `50: ${formatVerdict(Math.max(...maximaMs) <= 50)}`);
  }
}
