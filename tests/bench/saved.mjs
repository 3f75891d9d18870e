// Compares saved JSON jobs at GET /run/NAME with peers that parse the job once, and measures the slow log's overhead.
import fs from "node:fs";
import path from "node:path";
import {
  BASE_URL, buildFloorServer, computeMedian, describeLoopscope, formatVerdict, measureInRounds, measureRequestCost,
  PORT, resolveBenchPath, runProgram, runWrk, startTable, withServer, writeJobFile,
} from "./harness.mjs";
import { JOB_SHAPES } from "./shapes.mjs";

const TARGET_SPEEDUP = 2;
const KERNEL_BOUND = 0.75;
const FLOOR_TARGET = 1.2;
const SLOW_LOG_TARGET = 0.03;

const putSavedJob = (baseUrl, file) => runProgram("curl", "-sf", "-H", "Expect:", "-X", "PUT", "--data-binary", `@${file}`, `${baseUrl}/saved/job`);
const formatRunUrl = (baseUrl, file) => `${baseUrl}/run/job${file.endsWith("-untraced.json") ? "?trace=false" : ""}`;

const createMeasurer = (file, seconds) => (server) =>
  withServer(server, (usage) => {
    if (server.name === "floor") return measureRequestCost(usage, BASE_URL, { seconds });
    putSavedJob(BASE_URL, file);
    const { status, callbacks, output } = JSON.parse(runProgram("curl", "-sf", formatRunUrl(BASE_URL, file)));
    return { workSummary: `${status}, ${callbacks} callbacks, ${output.length} lines`,
      ...measureRequestCost(usage, formatRunUrl(BASE_URL, file), { seconds }) };
  });

async function compareSavedJobs(title, files, { peers, server, rounds, seconds }) {
  const printRow = startTable(`${title}: CPU µs for each run`, "job", ...peers.map(({ name }) => name), "loopscope",
    "in the kernel", "vs best peer", "target");
  for (const file of files) {
    const job = path.parse(file).name;
    const results = await measureInRounds(job, [...peers, describeLoopscope(server), ...(job === "small" ? [buildFloorServer()] : [])],
      rounds, createMeasurer(file, seconds));
    const peerCostsUs = results.slice(0, peers.length).map(({ cpuUs }) => cpuUs);
    const [loopscopeResult, floorResult] = results.slice(peers.length);
    const speedup = Math.min(...peerCostsUs) / loopscopeResult.cpuUs;
    const target = floorResult
      ? `${(loopscopeResult.cpuUs / floorResult.cpuUs).toFixed(2)}x the floor's ${floorResult.cpuUs.toFixed(1)}, of ${FLOOR_TARGET}x: ` +
        `${formatVerdict(loopscopeResult.cpuUs <= floorResult.cpuUs * FLOOR_TARGET)}`
      : speedup < TARGET_SPEEDUP && loopscopeResult.kernelFraction > KERNEL_BOUND ? "bound by the kernel"
        : `${TARGET_SPEEDUP}x: ${formatVerdict(speedup >= TARGET_SPEEDUP)}`;
    printRow(job, ...[...peerCostsUs, loopscopeResult.cpuUs].map((us) => us.toFixed(1)),
      `${(loopscopeResult.kernelFraction * 100).toFixed(0)}%`, `${speedup.toFixed(2)}x`, target);
  }
}

// The overhead is smaller than the machine's drift, so two servers are measured in short alternating rounds and
// compared pairwise.
async function measureSlowLogOverhead({ server, rounds }) {
  const printRow = startTable("The slow log: CPU µs for each run", "job", "without", "with", "overhead", "target");
  const otherPort = String(Number(PORT) + 2);
  const baseUrls = [BASE_URL, `http://127.0.0.1:${otherPort}`];
  for (const file of [resolveBenchPath("jobs/small.json"), resolveBenchPath("jobs/wide.json")]) {
    const pairs = await withServer(describeLoopscope(server, "--slow-log", "0"), (withoutLog) =>
      withServer(describeLoopscope(server, "--port", otherPort), (withLog) => {
        for (const baseUrl of baseUrls) putSavedJob(baseUrl, file);
        return Array.from({ length: 4 * rounds + 1 }, () => [withoutLog, withLog].map(({ getPreciseCpuUs }, i) => {
          const before = getPreciseCpuUs();
          const { requests } = runWrk(formatRunUrl(baseUrls[i], file), { seconds: 1 });
          return (getPreciseCpuUs() - before) / requests;
        }));
      }, { baseUrl: baseUrls[1] }));
    const overhead = computeMedian(pairs.map(([withoutLog, withLog]) => withLog / withoutLog - 1));
    printRow(path.parse(file).name, ...[0, 1].map((i) => computeMedian(pairs.map((pair) => pair[i])).toFixed(2)), `${(overhead * 100).toFixed(1)}%`,
      `${SLOW_LOG_TARGET * 100}%: ${formatVerdict(overhead < SLOW_LOG_TARGET)}`);
  }
}

export async function benchmarkSavedJobs(options) {
  const directory = options.jobs ?? resolveBenchPath("jobs");
  await compareSavedJobs("Saved jobs", fs.readdirSync(directory).sort().map((name) => path.join(directory, name)), options);
  await measureSlowLogOverhead(options);
}

export const benchmarkOtherSavedJobs = (options) =>
  compareSavedJobs("Other saved jobs", Object.entries(JOB_SHAPES).map(([name, job]) => writeJobFile(name, job)), options);
