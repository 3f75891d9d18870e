// Tests --jobs, /saved and /run.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { sendRawRequest, formatRequestHead } from "./support/raw.mjs";
import { waitForResult } from "./support/results.mjs";
import { createTestDirectory } from "./support/temp-directory.mjs";
import { BINARY, FILES_DIR, REPO_DIR, createCleanEnv, startTestServer, waitUntil } from "./support/server.mjs";
import { FOREVER_MS, fail, timeout } from "./support/steps.mjs";
import { getAllocatedBytes, waitForMetrics } from "./support/usage.mjs";

const serializeJob = (job) => (typeof job === "string" ? job : JSON.stringify(Array.isArray(job) ? { steps: job } : job));
const saveJob = (server, name, job) => server.request("PUT", `/saved/${name}`, { body: serializeJob(job) });
const listSavedNames = async (server) => (await server.get("/saved")).body.saved.map(({ name }) => name);
const getOutput = async (server, target) => (await server.get(target)).body.output;

function createDirectoryWithFiles(t, files) {
  const resolvePath = createTestDirectory(t);
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(resolvePath(name)), { recursive: true });
    fs.writeFileSync(resolvePath(name), text);
  }
  return resolvePath;
}

test("--jobs serves each job and script under its file's name, with no --scripts", async (t) => {
  const resolvePath = createDirectoryWithFiles(t, {
    "steps.json": '\ufeff{"steps":\r\n["json"]}\r\n',
    "named.JSON": '{"name": "its own", "deadline_ms": 900000, "steps": [{"op": "setTimeout", "ms": 800000}]}',
    "block.js": '{ console.log(require("./lib/word.js"), __filename); }',
    "common.cjs": "console.log(typeof require)",
    "a module é+.v2.mjs": "console.log(typeof require)",
    "lib/word.js": 'module.exports = "neighbour"',
    "directory.js/inner.json": "[",
    ".hidden.json": "[",
    "steps.json~": "[",
    "notes.txt": "[",
    "package.json": '{"type": "commonjs"}',
    "package-lock.json": "{}",
  });
  fs.symlinkSync("steps.json", resolvePath("link.json"));
  const server = await startTestServer(t, ["--jobs", resolvePath(), "--root", resolvePath(), "--workers", "2"]);
  assert.deepEqual(await listSavedNames(server), ["a module é+.v2", "block", "common", "link", "named", "steps"]);
  const outputs = { steps: "json", link: "json", block: "neighbour /block.js", common: "function", "a%20module%20%C3%A9+.v2": "undefined" };
  for (const [name, line] of Object.entries(outputs)) {
    for (const port of [server, server.admin]) assert.deepEqual(await getOutput(port, `/run/${name}`), [line]);
  }
  assert.equal((await server.get("/run/steps")).body.name, "steps");
  const shortDeadlineServer = await startTestServer(t, ["--jobs", resolvePath(), "--max-deadline-ms", "300"]);
  const { body: named } = await shortDeadlineServer.get("/run/named");
  assert.deepEqual([named.name, named.error.message], ["its own", "The job ran past its deadline of 300 ms."]);
  assert.deepEqual(await getOutput(server, "/run/common?type=module"), ["undefined"]);
  assert.equal((await server.get("/run/steps.json")).status, 404);
  assert.match((await saveJob(server, "mine", "console.log(1)")).body.detail, /--scripts/);
});

test("an invalid file prevents startup, and the error names the file and line", (t) => {
  const cases = [
    [{ "a.json": '{"steps": [\n"a",\n]}' }, /a\.json:2:4: .*trailing comma/],
    [{ "a.json": '{"steps": [\r\n "a,]", {"op": "nextTick", "DO": [{},\r\n  1]}]}' }, /a\.json:2:35: .* At \/steps\/1\/do\/0$/m],
    [{ "a.json": '{"name": "steps",\n "steps": [[1, 2]\n]}' }, /a\.json:2:12: /],
    [{ "a.json": '{"steps": [{"op": "busy", "ms": 1},\n\n {"ms": 1,\n  "op": "setTimout"}]}' }, /a\.json:4:3: Unknown op/],
    [{ "a.json": '{"steps": [\n{"op": "readFile", "path": "x"}]}' }, /a\.json:2:20: .*--root/],
    [{ "a.json": "console.log(1)" }, /a\.json:1:1: .*not JSON/],
    [{ "a.json": "" }, /a\.json: .*empty/],
    [{ "a.js": "1", "b.mjs": "1;\nlet let" }, /b\.mjs:2:\d+: .*not valid JavaScript/],
    [{ "a.js": "1", "a.json": '{"steps": []}' }, /a\.json: another file .* "a"/],
    [{ "a\u001b.js": "1" }, /a\?\.js: .*control character/],
    [{}, /cannot open --jobs .*No such file/, "missing"],
  ];
  for (const [files, errorPattern, subdirectory] of cases) {
    const args = ["--port", "0", "--jobs", createDirectoryWithFiles(t, files)(subdirectory)];
    const { status, stdout, stderr } = spawnSync(BINARY, args, { encoding: "utf8", env: createCleanEnv(), timeout: 20_000 });
    assert.match(stderr, errorPattern);
    assert.deepEqual([status, stdout, stderr.split("\n").length], [1, "", 2], stderr);
  }
});

test("saving and running", async (t) => {
  const server = await startTestServer(t, ["--scripts", "--workers", "2"]);

  await t.test("a job is saved, replaced, fetched and deleted", async () => {
    const [first, second] = [await saveJob(server, "a", ["first"]), await saveJob(server.admin, "a", "console.log('é')")];
    assert.deepEqual([first.status, second.status, second.body], [201, 200, { name: "a", language: "javascript", bytes: 17 }]);
    assert.equal((await saveJob(server, "a", "let let")).status, 400);
    assert.equal((await server.get("/saved/a")).text, "console.log('é')");
    assert.deepEqual((await server.request("POST", "/run/a", { body: "ignored" })).body.output, ["é"]);
    assert.equal((await server.delete("/saved/a")).status, 200);
    for (const response of [await server.delete("/saved/a"), await server.get("/saved/a"), await server.get("/run/a")]) assert.equal(response.status, 404);
    for (const name of ["", ".a", "a/b", "a%2Fb", "a%00", "%ff", "a%0A", "x".repeat(257), "x".repeat(2000)]) {
      assert.match((await saveJob(server, name, [])).body.detail, /name is 1 to 256 bytes/, name);
    }
    assert.deepEqual(await listSavedNames(server), []);
    assert.equal((await server.request("POST", "/saved/a")).headers.get("allow"), "GET, HEAD, PUT, DELETE");
  });

  await t.test("the HTTP status reflects how the job ended, unless it calls respond", async () => {
    const cases = [[200, []], [500, [fail("boom")]], [500, "process.exit(3)"], [504, [timeout(FOREVER_MS)]], [418, [{ op: "respond", status: 418 }, fail("late")]]];
    for (const [status, job] of cases) {
      await saveJob(server, "job", job);
      for (const method of ["GET", "POST", "HEAD"]) {
        assert.equal((await server.request(method, `/run/job${status === 504 ? "?deadline_ms=20" : ""}`)).status, status);
      }
    }
  });

  await t.test("an execution continues after its saved job is deleted, and returns 503 when cancelled", async () => {
    await saveJob(server, "long", ["begun", timeout(FOREVER_MS)]);
    const pendingResponse = server.get("/run/long");
    const { id } = await waitUntil(async () => (await server.get("/jobs?status=running")).body.jobs[0]);
    await waitForMetrics(server, ({ queues }) => queues.timers.depth === 1);
    await server.delete("/saved/long");
    await server.request("POST", `/jobs/${id}/cancel`);
    const { status, body } = await pendingResponse;
    assert.deepEqual([status, body.status, body.output], [503, "cancelled", ["begun"]]);
  });

  await t.test("the trace is recorded, and sent only on request", async () => {
    await saveJob(server, "job", [timeout(1, "a")]);
    const expectedByQuery = { "": [false, true], "?trace=true": [true, true], "?format=json": [true, true], "?trace=false": [false, false] };
    for (const [query, expected] of Object.entries(expectedByQuery)) {
      const { body } = await server.get(`/run/job${query}`);
      assert.deepEqual(["trace" in body, "time_us" in body], expected, query);
    }
    assert.equal((await server.get(`/jobs/${(await server.get("/run/job")).body.id}`)).body.trace.length, 2);
    assert.match((await server.get("/run/job?format=text")).text, /setTimeout +\/steps\/0/);
    assert.match((await server.get("/run/job?format=node")).text, /setTimeout\(/);
    assert.equal((await waitForResult(server, (await server.get("/run/job?wait=false")).body.id)).trace.length, 2);
  });

  await t.test("each execution has its own settings, and shares no state with the next", async () => {
    const script = "globalThis.n = (globalThis.n ?? 0) + 1; setTimeout(() => console.log(n, { ...process.env }, Math.random()), 1)";
    await saveJob(server, "env", script);
    const { output } = await server.run(script, "?seed=7");
    for (let round = 0; round < 10; round++) { // In the later rounds, the script starts from its own heap snapshot.
      await Promise.all([0, 1, 2, 3].map(async (n) => {
        const { body } = await server.get(`/run/env?env.k=v${n}&seed=7&name=run${n}`);
        assert.deepEqual([body.name, body.output], [`run${n}`, [output[0].replace("{}", `{ k: 'v${n}' }`)]]);
      }));
    }
    const { body } = await server.get("/run/env");
    assert.deepEqual([body.name, body.output[0].slice(0, 4), body.output[0] === output[0]], ["env", "1 {}", false]);
    assert.equal((await server.get("/run/env?ms=1")).status, 400);
  });

  await t.test("a saved module keeps its source locations, and can be explored", async () => {
    const script = 'import { setTimeout as sleep } from "node:timers/promises";\nsetImmediate(() => console.log("a"));\nawait sleep(1);\nconsole.log("b", String(() => 1));';
    await saveJob(server, "race", script);
    const listSteps = ({ trace }) => trace.map(({ step, op }) => `${op} ${step}`);
    const posted = await server.run(script, "?clock=virtual");
    for (let n = 0; n < 12; n++) {
      const { body } = await server.get("/run/race?clock=virtual&trace=true");
      assert.deepEqual([listSteps(body), body.output], [listSteps(posted), posted.output]);
    }
    const listOutputs = ({ outcomes }) => outcomes.map(({ output }) => output);
    assert.deepEqual(listOutputs((await server.get("/run/race?explore=true")).body), listOutputs(await server.run(script, "?explore=true")));
  });

  await t.test("a cross-origin page cannot run a job", async () => {
    await saveJob(server, "job", []);
    const browserHeaders = ["User-Agent: Mozilla/5.0 (X11)", "Accept-Language: en"];
    const cases = [
      [403, "Sec-Fetch-Site: cross-site"],
      [403, "Sec-Fetch-Site: same-site", "Referer: http://localhost/"],
      [403, "Origin: http://example.com"],
      [403, "Referer: http://example.com/localhost"],
      [403, "Referer: http://localhost.example.com/"],
      [403, "Referer: nonsense"],
      [403, ...browserHeaders],
      [403, browserHeaders[0], "Accept-Language:", "Referer:"],
      [200, ...browserHeaders, "Sec-Fetch-Site: none"],
      [200, ...browserHeaders, "Sec-Fetch-Site: same-origin"],
      [200, ...browserHeaders, "Referer: http://localhost/#jobs"],
      [200, ...browserHeaders, "Origin: http://localhost"],
      [200, "User-Agent: Mozilla/5.0 (pc-x86_64-linux-gnu) Siege/4.0"],
    ];
    const { jobs } = await server.metrics();
    for (const [status, ...headers] of cases) assert.equal((await sendRawRequest(server, formatRequestHead("GET /run/job", ...headers))).status, status, String(headers));
    assert.equal((await server.metrics()).jobs.done, jobs.done + 5);
  });
});

test("saved jobs are limited in size and count, and free their memory when deleted", async (t) => {
  const server = await startTestServer(t, ["--max-memory-mb", "32"]);
  const largeJob = ["x".repeat(900_000)];
  const statuses = [];
  for (const name of "abcdea") statuses.push((await saveJob(server, name, largeJob)).status);
  assert.deepEqual(statuses, [201, 201, 507, 507, 507, 200]);
  for (const name of "ab") await server.delete(`/saved/${name}`);
  await waitForMetrics(server, ({ memory }) => getAllocatedBytes(memory) < 800_000);

  const names = Array.from({ length: 1000 }, (_, n) => String((n * 7919) % 1000));
  for (let n = 0; n < 1000; n += 20) await Promise.all(names.slice(n, n + 20).map((name) => saveJob(server, name, [name])));
  assert.deepEqual(await listSavedNames(server), names.sort());
  assert.deepEqual([(await saveJob(server, "more", [])).status, (await saveJob(server, "5", ["new"])).status], [507, 200]);
  assert.deepEqual([await getOutput(server, "/run/5"), await getOutput(server, "/run/999")], [["new"], ["999"]]);
});

test("the handler and mock examples run as saved jobs", async (t) => {
  const server = await startTestServer(t, ["--jobs", path.join(REPO_DIR, "examples"), "--root", FILES_DIR]);
  const runMock = async (query) => (await server.get(`/run/mock?${query}`)).body;
  assert.equal((await server.get("/run/handler?seed=1")).status, 200);
  const { time_us } = await runMock("env.ms=30&env.cpu_ms=20&clock=virtual");
  assert.deepEqual([time_us.timers, Math.floor(time_us.running / 1000)], [30_000, 20]);
  const results = await Promise.all(Array.from({ length: 100 }, (_, seed) => runMock(`env.ms=20&env.spread_ms=10&env.error_rate=0.3&seed=${seed}`)));
  const delays = results.flatMap(({ output }) => output[0]?.match(/^waited (\d+)/)?.[1] ?? []).map(Number);
  assert.ok(delays.length > 55 && delays.length < 85, `${delays.length} of 100 jobs succeeded`);
  assert.deepEqual([Math.min(...delays), Math.max(...delays)].map((ms) => Math.round(ms / 5) * 5), [10, 30]);
  assert.match((await runMock("env.error_rate=5")).error.message, /env\.error_rate must be a number from 0 to 1/);
});
