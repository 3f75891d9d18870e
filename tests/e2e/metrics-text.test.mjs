// Tests GET /metrics in Prometheus's text format. The tests in prometheus/ scrape it with a real Prometheus server.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { test } from "node:test";
import { scrapeMetrics } from "./support/exposition.mjs";
import { connect, formatPost } from "./support/raw.mjs";
import { FILES_DIR, startTestServer } from "./support/server.mjs";
import { FOREVER_MS, busy, createEndlessJob, fail, immediate, timeout } from "./support/steps.mjs";
import { waitForMetrics } from "./support/usage.mjs";

test("Accept chooses the format", async (t) => {
  const server = await startTestServer(t);
  const getContentType = async (accept, query = "") => {
    const { headers } = await server.get(`/metrics${query}`, { headers: { accept } });
    assert.equal(headers.get("vary"), "Accept");
    return headers.get("content-type");
  };
  const [JSON_TYPE, TEXT_TYPE] = ["application/json", "text/plain; version=0.0.4; charset=utf-8"];
  const expected = {
    "*/*": JSON_TYPE,
    "application/json, text/plain, */*": JSON_TYPE,
    "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8": JSON_TYPE,
    "text/plain;q=0.5, application/json;q=0.51": JSON_TYPE,
    "text/plain;q=0": JSON_TYPE,
    "text/plain": TEXT_TYPE,
    "Text/*": TEXT_TYPE,
    "text/plain, */*": TEXT_TYPE,
    "application/openmetrics-text;version=1.0.0;q=0.5,text/plain;version=0.0.4;q=0.2,*/*;q=0.1": TEXT_TYPE,
  };
  for (const [accept, type] of Object.entries(expected)) assert.equal(await getContentType(accept), type, accept);
  assert.equal(await getContentType("application/json", "?format=prometheus"), TEXT_TYPE);
  assert.equal(await getContentType("text/plain", "?format=json"), JSON_TYPE);
  assert.equal((await server.get("/metrics?format=xml")).status, 400);
});

test("the text format", async (t) => {
  const spawnedAtMs = Date.now();
  const server = await startTestServer(t, ["--workers", "2"]);
  const readyAtMs = Date.now() + 1; // Date.now() rounds down.
  const formatDurationSeries = (name, status = "done") => `loopscope_job_duration_seconds_count{name="${name}",status="${status}"}`;
  const { duration_us } = await server.run({ name: "timer", steps: [timeout(30, busy(20))] });
  await server.run([fail("boom")]);
  await server.run({ name: 'a"b\\c\nd\r\x1b\x9bé', steps: [] });
  await server.submit(createEndlessJob("sleeper", timeout(FOREVER_MS)));
  for (const target of ["/jobs/1", "/jobs/2", "/nothing"]) await server.get(target);

  await t.test("has the same metrics as the JSON, in base units", async () => {
    const json = await waitForMetrics(server, ({ queues }) => queues.timers.depth === 1);
    const samples = await scrapeMetrics(server.admin);
    const expected = {
      'loopscope_phase_seconds_total{phase="timers"}': json.phases.timers.time_us / 1e6,
      'loopscope_phase_callbacks_total{phase="timers"}': 1,
      'loopscope_queue_depth{queue="timers"}': 1,
      'loopscope_queue_run_seconds_total{queue="timers"}': json.queues.timers.run_us / 1e6,
      loopscope_jobs_running: 1,
      loopscope_thread_pool_size: 8,
      'loopscope_jobs_total{status="failed"}': 1,
      'loopscope_http_requests_total{route="/jobs",code="200"}': 3,
      'loopscope_http_requests_total{route="/jobs",code="202"}': 1,
      'loopscope_http_requests_total{route="/jobs/{id}",code="404"}': 2,
      'loopscope_http_requests_total{route="other",code="404"}': 1,
      loopscope_http_request_duration_seconds_count: json.http.requests,
      'loopscope_job_duration_seconds_bucket{name="timer",status="done",le="0.05"}': 0,
      [formatDurationSeries("timer")]: 1,
      [formatDurationSeries("", "failed")]: 1,
      [formatDurationSeries('a\\"b\\\\c\\nd???é')]: 1,
    };
    assert.deepEqual(Object.fromEntries(Object.keys(expected).map((series) => [series, samples.get(series)])), expected);
    const seconds = samples.get(formatDurationSeries("timer").replace("_count", "_sum"));
    assert.ok(Math.abs(seconds * 1e6 - duration_us) <= 1);
    assert.ok(samples.get("loopscope_loop_active_seconds_total") >= json.loop.active_us / 1e6);
  });

  await t.test("has the process metrics", async () => {
    const scrapedAtMs = Date.now();
    const samples = await scrapeMetrics(server.admin);
    assert.ok(Math.abs(samples.get("process_open_fds") - fs.readdirSync(`/proc/${server.process.pid}/fd`).length) <= 2);
    const [startMs, uptimeMs] = ["process_start_time_seconds", "loopscope_uptime_seconds"].map((name) => samples.get(name) * 1000);
    assert.ok(startMs >= spawnedAtMs && startMs <= readyAtMs, `${startMs} is not in [${spawnedAtMs}, ${readyAtMs}]`);
    assert.ok(uptimeMs >= scrapedAtMs - readyAtMs && uptimeMs <= Date.now() + 1 - spawnedAtMs, `${uptimeMs} ms of uptime`);
    assert.ok(samples.get("process_cpu_seconds_total") > 0 && samples.get("process_resident_memory_bytes") > 2 ** 20);
  });

  await t.test("keeps the first 100 job names, and labels the rest `other`", async () => {
    for (let n = 2; n < 103; n++) await server.admin.run({ name: `name ${n}`, steps: [] });
    await server.run({ name: "timer", steps: [] });
    const samples = await scrapeMetrics(server);
    const counts = ["timer", "name 99", "name 100", "other"].map((name) => samples.get(formatDurationSeries(name)));
    assert.deepEqual(counts, [2, 1, undefined, 3]);
  });

  await t.test("passes promtool, and has no label that Prometheus sets itself", async () => {
    const { text } = await server.get("/metrics?format=prometheus");
    execFileSync("promtool", ["check", "metrics"], { input: text });
    assert.doesNotMatch(text, /[{,](job|instance)=/);
    assert.doesNotMatch(text, /^(?!#|loopscope_|process_)./m);
  });
});

test("under load, no counter decreases and every job is counted", async (t) => {
  const server = await startTestServer(t, ["--workers", "2", "--root", FILES_DIR]);
  const job = formatPost([
    { op: "readFile", path: "4k.txt", do: [{ op: "close" }] },
    timeout(1, { op: "promise", chain: [{ then: [] }] }),
    immediate({ op: "nextTick" }, { op: "choose", from: [{ weight: 50 }, { do: [busy(1.1)] }, { weight: 0.2, do: [busy(11)] }] }),
  ]);
  let [isLoading, sentCount] = [true, 0];
  const senders = Array.from({ length: 8 }, async () => {
    for (const connection = await connect(server); isLoading; sentCount++) assert.equal((await connection.sendRequest(job)).body.status, "done");
  });
  const scrapers = [server, server.admin].map(async (port) => {
    let previousSamples = new Map();
    for (const end = Date.now() + 3000; Date.now() < end || sentCount < 200; ) {
      const samples = await scrapeMetrics(port);
      for (const [series, value] of previousSamples) {
        if (/^\w+_(total|bucket|sum|count)\b/.test(series)) assert.ok(samples.get(series) >= value, `${series} fell from ${value}`);
      }
      const { queues, thread_pool, loop } = await port.metrics();
      assert.ok(Object.values(queues).every(({ depth, peak }) => depth <= peak && peak <= 100), JSON.stringify(queues));
      assert.ok(thread_pool.busy <= thread_pool.size && loop.utilization["1s"] <= 1);
      previousSamples = samples;
    }
  });
  await Promise.all([Promise.all(scrapers).finally(() => (isLoading = false)), ...senders]);
  const { jobs, queues } = await waitForMetrics(server, ({ jobs }) => jobs.running === 0);
  const counts = [jobs.done, ...["next_tick", "microtask", "timers", "immediate", "thread_pool"].map((name) => queues[name].total)];
  assert.deepEqual(counts, Array(6).fill(sentCount));
});
