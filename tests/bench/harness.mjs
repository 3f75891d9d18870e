// Helpers that the benchmarks share. The server is pinned to core 0, and wrk to core 1.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

const isPortFree = (port) =>
  new Promise((resolve) => {
    const probe = net.createServer().on("error", () => resolve(false));
    probe.listen(port, "127.0.0.1", () => probe.close(() => resolve(true)));
  });

// Returns the first of four consecutive free ports, for two servers and their admin ports, so that no unrelated server
// receives the load. The ports are below the ephemeral range that wrk's connections use.
async function findFreePorts(firstPort = 18080) {
  const availability = await Promise.all([0, 1, 2, 3].map((offset) => isPortFree(firstPort + offset)));
  return availability.every(Boolean) ? firstPort : findFreePorts(firstPort + 4);
}

export const resolveBenchPath = (name) => fileURLToPath(new URL(name, import.meta.url));
export const PORT = String(await findFreePorts());
export const BASE_URL = `http://127.0.0.1:${PORT}`;
export const ROOT = resolveBenchPath("../../examples/files");

export const TEMP_DIR = fs.mkdtempSync(path.join(os.tmpdir(), "loopscope-bench-"));
process.on("exit", () => fs.rmSync(TEMP_DIR, { recursive: true }));

export const runProgram = (program, ...args) => execFileSync(program, args, { encoding: "utf8", maxBuffer: 1 << 28 });
export const computeQuantile = (values, fraction) => [...values].sort((a, b) => a - b)[Math.floor(values.length * fraction)];
export const computeMedian = (values) => computeQuantile(values, 0.5);
export const computeGeometricMean = (values) => values.reduce((product, value) => product * value) ** (1 / values.length);
export const formatVerdict = (isMet) => (isMet ? "met" : "MISSED");

export function writeJobFile(name, job) {
  const file = path.join(TEMP_DIR, `${name}.json`);
  fs.writeFileSync(file, JSON.stringify(job));
  return file;
}

// Prints the header of a Markdown table, and returns a function that prints a row.
export function startTable(title, ...headings) {
  const printRow = (...cells) => console.log(`| ${cells.join(" | ")} |`);
  console.log(`\n## ${title}\n`);
  printRow(...headings);
  printRow(...headings.map(() => "---"));
  return printRow;
}

export function describePeer(program, file = "peer.mjs") {
  const programName = path.basename(program);
  const version = runProgram(program, "--version").match(/\d+\.\d+/)[0];
  const runtime = [program, ...(programName === "deno" ? ["run", "-A"] : [])];
  return { name: `${programName} ${version}`, runtime, command: [...runtime, resolveBenchPath(file), PORT, ROOT] };
}

export function buildFloorServer() {
  const program = path.join(TEMP_DIR, "floor");
  runProgram("cc", "-O2", "-D_GNU_SOURCE", resolveBenchPath("floor.c"), "-o", program);
  return { name: "floor", command: [program, PORT] };
}

export const describeLoopscope = (program, ...args) => ({
  name: "loopscope",
  command: [program, "--port", PORT, "--root", ROOT, ...args],
});

export const postFile = (url, file) => runProgram("curl", "-sf", "-H", "Expect:", "--data-binary", `@${file}`, url);

async function waitUntilServing(baseUrl) {
  const emptyJobFile = writeJobFile("hello", { steps: [] });
  for (let attemptCount = 0; ; attemptCount++) {
    try {
      return postFile(`${baseUrl}/jobs`, emptyJobFile);
    } catch (error) {
      if (attemptCount === 100) throw error;
      await sleep(50);
    }
  }
}

// Starts a server, and calls `callback` with getters for its CPU time in µs and its memory in bytes.
export async function withServer({ command }, callback, { cores = "0", baseUrl = BASE_URL } = {}) {
  const server = spawn("taskset", ["-c", cores, ...command], { stdio: "ignore" });
  const exited = once(server, "exit");
  const readProcFile = (entry) => fs.readFileSync(`/proc/${server.pid}/${entry}`, "utf8");
  const readStatusBytes = (key) => readProcFile("status").match(new RegExp(`${key}:\\s+(\\d+)`))[1] * 1024;
  const tickUs = 1e6 / Number(runProgram("getconf", "CLK_TCK"));
  const readCpuTimesUs = () => readProcFile("stat").split(") ")[1].split(" ").slice(11, 13).map((count) => count * tickUs);
  try {
    await waitUntilServing(baseUrl);
    return await callback({
      // Includes threads that have exited, but has only the resolution of a clock tick.
      getCpuUs: () => readCpuTimesUs()[0] + readCpuTimesUs()[1],
      getKernelCpuUs: () => readCpuTimesUs()[1],
      // Has nanosecond resolution, but omits threads that have exited.
      getPreciseCpuUs: () =>
        fs.readdirSync(`/proc/${server.pid}/task`).reduce((sum, id) => sum + readProcFile(`task/${id}/schedstat`).split(" ")[0] / 1e3, 0),
      getResidentBytes: () => readStatusBytes("VmRSS"),
      getPeakResidentBytes: () => readStatusBytes("VmHWM"),
    });
  } catch (cause) {
    const [code, signal] = await Promise.race([exited, sleep(100, [])]);
    const failure = code === undefined ? "could not be measured" : `exited with ${signal ?? code}`;
    throw new Error(`${command.join(" ")} ${failure}`, { cause });
  } finally {
    server.kill("SIGKILL");
    await exited;
  }
}

// Runs wrk, which posts `file` if it is set. Throws if any request failed.
export function runWrk(url, { file, seconds, connections = 128, script, flags = [], args = [] }) {
  const targetArgs = file ? ["-s", script ?? resolveBenchPath("../../examples/post.lua"), url, "--", file, ...args] : [url];
  const report = runProgram("taskset", "-c", "1", "wrk", "-t1", `-c${connections}`, `-d${seconds}s`, "--timeout", "10s", ...flags, ...targetArgs);
  if (/Non-2xx|Socket errors/.test(report)) throw new Error(`requests to ${url} failed:\n${report}`);
  return { requests: Number(report.match(/(\d+) requests in/)[1]), rate: Number(report.match(/Requests\/sec:\s+([\d.]+)/)[1]) };
}

// Measures the server's CPU time per request. Unlike throughput, it remains valid when wrk is the bottleneck.
export function measureRequestCost(server, url, options) {
  runWrk(url, options); // Warms up the peers' JIT compilers.
  const [before, kernelBefore] = [server.getCpuUs(), server.getKernelCpuUs()];
  const { requests, rate } = runWrk(url, options);
  const totalCpuUs = server.getCpuUs() - before;
  return { cpuUs: totalCpuUs / requests, kernelFraction: (server.getKernelCpuUs() - kernelBefore) / totalCpuUs, rate,
    peakMb: server.getPeakResidentBytes() / 2 ** 20 };
}

// Measures each server once per round, and returns the medians of each. Throws if their `workSummary` values differ.
export async function measureInRounds(name, servers, rounds, measure) {
  const samples = servers.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [i, server] of servers.entries()) samples[i].push(await measure(server));
  }
  const workSummaries = new Set(samples.flat().map((sample) => sample.workSummary).filter(Boolean));
  if (workSummaries.size > 1) throw new Error(`${name}: the servers did different work: ${[...workSummaries].join(" / ")}`);
  return samples.map((serverSamples) =>
    Object.fromEntries(["cpuUs", "kernelFraction", "rate", "peakMb"].map((key) => [key, computeMedian(serverSamples.map((sample) => sample[key]))])));
}
