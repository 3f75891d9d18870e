// Measures the server's CPU time per request for the remaining routes, formats and request sizes.
import fs from "node:fs";
import path from "node:path";
import {
  BASE_URL, describeLoopscope, formatVerdict, measureRequestCost, PORT, postFile, resolveBenchPath, startTable,
  TEMP_DIR, withServer, writeJobFile,
} from "./harness.mjs";
import { createArray } from "./shapes.mjs";

const UPSTREAM = `127.0.0.1:${Number(PORT) + 2}`;
const smallJobFile = resolveBenchPath("jobs/small.json");

const fullTraceJobFile = writeJobFile("full-trace", { steps: [{ op: "repeat", times: 9999, do: [{ op: "nextTick", do: ["tick"] }] }] });
const mebibyteJobFile = writeJobFile("mebibyte", { steps: createArray(28000, (i) => ({ op: "nextTick", do: [`${i}`] })) });
const largeReadJobFile = writeJobFile("big-read", { steps: [{ op: "readFile", path: "64m" }] });
const writeHttpGetJob = (times) =>
  writeJobFile(`calls-${times}`, { steps: [{ op: "repeat", times, do: [{ op: "httpGet", url: `http://${UPSTREAM}/healthz` }] }] });

// The cases with `peers` use only features that peer.mjs implements.
const REQUEST_CASES = [
  { name: "/metrics, JSON", target: "/metrics", limitUs: 100 },
  { name: "/metrics, Prometheus", target: "/metrics?format=prometheus", limitUs: 100 },
  { name: "/healthz", target: "/healthz" },
  { name: "small job, 16 pipelined", file: smallJobFile, script: resolveBenchPath("pipeline.lua"), peers: true },
  { name: "small job, new connection", file: smallJobFile, flags: ["-H", "Connection: close"], peers: true },
  ...["text", "chrome", "node"].map((format) => ({ name: `small job as ${format}`, target: `/jobs?format=${format}`, file: smallJobFile })),
  { name: "10,000 entries as json", file: fullTraceJobFile, connections: 4, peers: true },
  ...["text", "chrome"].map((format) =>
    ({ name: `10,000 entries as ${format}`, target: `/jobs?format=${format}`, file: fullTraceJobFile, connections: 4 })),
  { name: "1 MiB job, untraced", target: "/jobs?trace=false", file: mebibyteJobFile, connections: 4, peers: true },
  { name: "1 MiB job as node", target: "/jobs?format=node", file: mebibyteJobFile, connections: 4 },
  { name: "64 MiB read", file: largeReadJobFile, connections: 1, peers: true },
  { name: "one httpGet", file: writeHttpGetJob(1) },
  { name: "16 httpGets", file: writeHttpGetJob(16), connections: 16 },
];

async function measureSubmitAndFetch({ getPreciseCpuUs }) {
  const body = fs.readFileSync(smallJobFile);
  const [clientCount, rounds] = [32, 300];
  const before = getPreciseCpuUs();
  await Promise.all(createArray(clientCount, async () => {
    for (let round = 0; round < rounds; round++) {
      const { id } = await (await fetch(`${BASE_URL}/jobs?wait=false`, { method: "POST", body })).json();
      while ((await (await fetch(`${BASE_URL}/jobs/${id}`)).json()).status === "running");
    }
  }));
  return (getPreciseCpuUs() - before) / (clientCount * rounds);
}

// A peer's last argument is its root directory.
const withTempRoot = ({ name, command }) => ({ name, command: [...command.slice(0, -1), TEMP_DIR] });

function measureCpuUs(server, { target = "/jobs", ...options }, seconds) {
  return withServer(server, (usage) => {
    const response = options.file && target === "/jobs" ? JSON.parse(postFile(BASE_URL + target, options.file)) : { status: "done" };
    if (response.status !== "done") throw new Error(`${options.name}: ${JSON.stringify(response.error)}`);
    return measureRequestCost(usage, BASE_URL + target, { ...options, seconds }).cpuUs;
  });
}

export async function benchmarkRequests({ server, peers, seconds }) {
  fs.writeFileSync(path.join(TEMP_DIR, "64m"), Buffer.alloc(64 << 20, "x"));
  const loopscopeServer = describeLoopscope(server, "--root", TEMP_DIR, "--allow-host", UPSTREAM);
  const upstream = { command: [server, "--port", UPSTREAM.split(":")[1]] };
  const printRow = startTable("Other requests: CPU µs for each request", "request", "loopscope", "best peer", "vs best peer", "target");
  await withServer(upstream, async () => {
    for (const requestCase of REQUEST_CASES) {
      const us = await measureCpuUs(loopscopeServer, requestCase, seconds);
      const peerResults = [];
      for (const peer of requestCase.peers ? peers : []) peerResults.push({ name: peer.name, us: await measureCpuUs(withTempRoot(peer), requestCase, seconds) });
      const [best] = peerResults.sort((a, b) => a.us - b.us);
      printRow(requestCase.name, us.toFixed(1), best ? `${best.us.toFixed(1)} (${best.name})` : "", best ? `${(best.us / us).toFixed(2)}x` : "",
        requestCase.limitUs ? `${requestCase.limitUs} µs: ${formatVerdict(us < requestCase.limitUs)}` : "");
    }
    printRow("202, then fetch", (await withServer(loopscopeServer, measureSubmitAndFetch)).toFixed(1), "", "", "");
  }, { cores: "1", baseUrl: `http://${UPSTREAM}` });
}
