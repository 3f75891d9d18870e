// Measures the lateness of a timer on an idle loop, and the memory and CPU time of a million timers.
import { setTimeout as sleep } from "node:timers/promises";
import {
  BASE_URL, computeMedian, computeQuantile, describeLoopscope, formatVerdict, postFile, startTable, withServer,
  writeJobFile,
} from "./harness.mjs";

const MILLION = 1e6;
const createRepeatJob = (times, steps) => ({ steps: [{ op: "repeat", times, do: steps }] });

async function measureLateness({ server, peers }) {
  const file = writeJobFile("lateness", { steps: [{ op: "setTimeout", ms: 1, times: 2000 }] });
  const printRow = startTable("Lateness of a 1 ms timer, in µs", "server", "least", "p50", "p99", "target");
  let bestMedianUs = Infinity;
  for (const candidate of [...peers, describeLoopscope(server)]) {
    const { trace } = await withServer(candidate, () => JSON.parse(postFile(`${BASE_URL}/jobs`, file)));
    const latenessUs = trace.filter(({ op }) => op === "setTimeout").map(({ wait_us }) => wait_us - 1000);
    const target = `never early: ${formatVerdict(computeQuantile(latenessUs, 0) >= 0)}; ` +
      `half of ${bestMedianUs}: ${formatVerdict(computeMedian(latenessUs) <= bestMedianUs / 2)}`;
    printRow(candidate.name, ...[0, 0.5, 0.99].map((fraction) => computeQuantile(latenessUs, fraction)), peers.includes(candidate) ? "" : target);
    bestMedianUs = Math.min(bestMedianUs, computeMedian(latenessUs));
  }
}

async function measureTimerMemory({ server, peers }) {
  const body = JSON.stringify(createRepeatJob(MILLION, [{ op: "setTimeout", ms: 25000 }]));
  const printRow = startTable("A million pending timers", "server", "bytes for each", "target");
  for (const candidate of [...peers, describeLoopscope(server)]) {
    const bytes = await withServer(candidate, async ({ getResidentBytes }) => {
      const before = getResidentBytes();
      fetch(`${BASE_URL}/jobs?trace=false`, { method: "POST", body }).catch(() => {}); // The server is killed before it responds.
      await sleep(3000);
      return (getResidentBytes() - before) / MILLION;
    });
    printRow(candidate.name, bytes.toFixed(0), peers.includes(candidate) ? "" : `96: ${formatVerdict(bytes <= 96)}`);
  }
}

async function measureScaling({ server, rounds }) {
  const printRow = startTable("Setting and running timers: CPU ms", "delays", "100,000", "1,000,000", "ratio", "target");
  for (const delayCount of [1, 2000]) {
    const timerSteps = Array.from({ length: delayCount }, (_, i) => ({ op: "setTimeout", ms: 1 + i }));
    const costs = [];
    for (const count of [MILLION / 10, MILLION]) {
      const file = writeJobFile("timers", createRepeatJob(count / delayCount, timerSteps));
      const samples = [];
      while (samples.length < rounds) {
        samples.push(await withServer(describeLoopscope(server), ({ getPreciseCpuUs }) => {
          const before = getPreciseCpuUs();
          const { callbacks } = JSON.parse(postFile(`${BASE_URL}/jobs?trace=false`, file));
          if (callbacks !== count + 1) throw new Error(`expected ${count + 1} callbacks, but ${callbacks} ran`);
          return (getPreciseCpuUs() - before) / 1000;
        }));
      }
      costs.push(computeMedian(samples));
    }
    const ratio = costs[1] / costs[0];
    printRow(delayCount, ...costs.map((ms) => ms.toFixed(1)), ratio.toFixed(1), `12: ${formatVerdict(ratio <= 12)}`);
  }
}

export async function benchmarkTimers(options) {
  await measureLateness(options);
  await measureTimerMemory(options);
  await measureScaling(options);
}
