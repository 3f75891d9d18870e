// Checks that the latency that the server reports matches the latency that clients measure while the loop stalls.
import { setTimeout as sleep } from "node:timers/promises";
import { connect, formatPost } from "../e2e/support/raw.mjs";
import { BASE_URL, describeLoopscope, PORT, computeQuantile, startTable, formatVerdict, withServer } from "./harness.mjs";

const [SECONDS, REQUESTS_PER_SECOND] = [9, 500]; // The server's percentiles cover about ten seconds.
const STALLING_JOB = { steps: [{ op: "setInterval", ms: 1000, do: [{ op: "busy", ms: 300 }] }] };

// Sends requests at a constant rate without waiting for earlier responses, as real traffic does. Returns the latencies
// in µs.
async function runOpenLoopLoad() {
  const [idleConnections, latenciesUs, startMs] = [[], [], performance.now()];
  async function timeRequest() {
    const sentMs = performance.now();
    const connection = idleConnections.pop() ?? (await connect({ url: BASE_URL, port: PORT }));
    await connection.sendRequest(formatPost(["hi"]));
    idleConnections.push(connection);
    return (performance.now() - sentMs) * 1000;
  }
  for (let n = 0; n < SECONDS * REQUESTS_PER_SECOND; n++) {
    const delayMs = startMs + (n * 1000) / REQUESTS_PER_SECOND - performance.now();
    if (delayMs > 0) await sleep(delayMs);
    latenciesUs.push(timeRequest());
  }
  return Promise.all(latenciesUs).finally(() => idleConnections.forEach((connection) => connection.close()));
}

export async function benchmarkStalls({ server }) {
  const printRow = startTable("Latency with a 300 ms stall each second, in ms", "", "clients", "server", "target");
  await withServer(describeLoopscope(server), async () => {
    await fetch(`${BASE_URL}/jobs?wait=false`, { method: "POST", body: JSON.stringify(STALLING_JOB) });
    const latenciesUs = await runOpenLoopLoad();
    const { latency_us } = (await (await fetch(`${BASE_URL}/metrics`)).json()).http;
    for (const [key, fraction] of [["p95", 0.95], ["p99", 0.99]]) {
      const clientLatencyUs = computeQuantile(latenciesUs, fraction);
      printRow(key, ...[clientLatencyUs, latency_us[key]].map((us) => (us / 1000).toFixed(1)),
        `10%: ${formatVerdict(Math.abs(latency_us[key] / clientLatencyUs - 1) <= 0.1)}`);
    }
  });
}
