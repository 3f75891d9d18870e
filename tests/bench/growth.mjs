// Checks that ten times the input takes at most about ten times the server's CPU time.
import fs from "node:fs";
import path from "node:path";
import { BASE_URL, describeLoopscope, computeMedian, TEMP_DIR, startTable, formatVerdict, withServer } from "./harness.mjs";
import { createArray } from "./shapes.mjs";

const TARGET_RATIO = 12;
const generateLines = (count, createLine) => createArray(count, createLine).join("\n");

async function sendRequest(target, body) {
  const response = await fetch(BASE_URL + target, { method: body ? "POST" : "GET", body });
  const text = await response.text();
  if (!response.ok || /"status":"failed"|: failed after/.test(text.slice(0, 200))) throw new Error(`${target}: ${text.slice(0, 400)}`);
}

// The trailing comment makes each body unique, so the server compiles it in every round.
const createScriptRequest = (text, query = "") => (round) => sendRequest(`/jobs${query}`, `${text}\n// ${round}`);

function createImportRequest(count, extension, formatExport, formatImport) {
  for (let i = 0; i < count; i++) fs.writeFileSync(path.join(TEMP_DIR, `m${i}.${extension}`), formatExport(i));
  return createScriptRequest(generateLines(count, (i) => formatImport(`./m${i}.${extension}`)));
}

async function submitRetainedJobs(count) {
  for (let i = 0; i < count; i += 50) await Promise.all(createArray(50, () => sendRequest("/jobs?wait=false", '{"steps": ["kept"]}')));
}

const withRetainedJobs = (target) => async (count) => {
  await submitRetainedJobs(count);
  return () => sendRequest(target);
};

const generateFunctions = (count) => generateLines(count, (i) => `function f${i}(n) { return n + ${i}; }\nsetImmediate(() => f${i}(1));`);
const generateAwaits = (count) => `(async () => { for (let i = 0; i < ${count}; i++) await null; })();`;
const generateRejections = (count) => `process.on("unhandledRejection", () => {}).on("rejectionHandled", () => {});
const reject = () => Array.from({ length: ${count} }, () => Promise.reject());
const reported = reject();
setImmediate(() => (reject(), reported.forEach((promise) => promise.catch(() => {}))));`;

// Each case has a name, a base count, and a function that takes a count and returns the request to measure.
const CASES = [
  ["functions in a script, each scheduled once", 900, (count) => createScriptRequest(generateFunctions(count))],
  ["statements in a script", 3000, (count) => createScriptRequest(`let sum = 0;\n${generateLines(count, (i) => `sum += ${i} % 7;`)}`)],
  ["constants in a script", 2000, (count) => createScriptRequest(generateLines(count, (i) => `const c${i} = "text ${i}";`))],
  ["exports of an ES module", 2000, (count) => createScriptRequest(generateLines(count, (i) => `export const c${i} = ${i};`), "?type=module")],
  ["awaits in a row", 20000, (count) => createScriptRequest(generateAwaits(count))],
  ["timers at once", 5000, (count) => createScriptRequest(`for (let i = 0; i < ${count}; i++) setTimeout(() => {}, i % 20);`)],
  ["promises in one Promise.all", 5000, (count) => createScriptRequest(`Promise.all(Array.from({ length: ${count} }, async () => {}));`)],
  ["rejections, and as many handled late", 2000, (count) => createScriptRequest(generateRejections(count))],
  ["lines logged", 1000, (count) => createScriptRequest(`for (let i = 0; i < ${count}; i++) console.log("line", i);`)],
  ...["json", "text", "chrome"].map((format) =>
    [`a script's entries as ${format}`, 990, (count) => createScriptRequest(generateAwaits(count), `?format=${format}`)]),
  ["CommonJS modules", 200, (count) => createImportRequest(count, "cjs", (i) => `module.exports = ${i};`, (name) => `require("${name}");`)],
  ["ES modules", 200, (count) => createImportRequest(count, "mjs", (i) => `export default ${i};`, (name) => `import "${name}";`)],
  ["jobs kept", 2000, (count) => () => submitRetainedJobs(count)],
  ["kept jobs, to list the slowest 50", 2000, withRetainedJobs("/jobs?sort=duration&limit=50")],
  ["kept jobs, to search them", 2000, withRetainedJobs("/jobs?search=absent")],
];

const measureCpuMs = (server, rounds, prepareRequest, count) =>
  withServer(describeLoopscope(server, "--scripts", "--root", TEMP_DIR), async ({ getPreciseCpuUs }) => {
    const request = await prepareRequest(count);
    const samples = [];
    for (let round = 0; round <= rounds; round++) {
      const before = getPreciseCpuUs();
      await request(round);
      samples.push((getPreciseCpuUs() - before) / 1000);
    }
    return computeMedian(samples.slice(1)); // The first sample includes the initialization that all scripts share.
  });

export async function benchmarkGrowth({ server, rounds }) {
  const printRow = startTable("Growth: CPU ms", "what grows", "count", "ms", "ten times as many", "ratio", "target");
  for (const [name, count, prepareRequest] of CASES) {
    const smallMs = await measureCpuMs(server, rounds, prepareRequest, count);
    const largeMs = await measureCpuMs(server, rounds, prepareRequest, count * 10);
    printRow(name, count, smallMs.toFixed(2), largeMs.toFixed(2), (largeMs / smallMs).toFixed(1),
      `${TARGET_RATIO}: ${formatVerdict(largeMs <= smallMs * TARGET_RATIO)}`);
  }
}
