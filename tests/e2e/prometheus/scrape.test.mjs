// A real Prometheus server scrapes two replicas, configured with only their addresses.
import assert from "node:assert/strict";
import { test } from "node:test";
import { startTestPrometheus } from "../support/prometheus.mjs";
import { startTestServer, waitUntil } from "../support/server.mjs";

const JOB_NAME = 'a "quoted\\" name\nof two lines, é';

test("Prometheus scrapes loopscope", async (t) => {
  const replicas = [await startTestServer(t, ["--max-block-ms", "600000"]), await startTestServer(t, ["--workers", "2"])];
  const prometheus = await startTestPrometheus(t, {
    global: { scrape_interval: "1s" },
    scrape_configs: [
      { job_name: "loopscope", static_configs: [{ targets: replicas.map(({ admin }) => `127.0.0.1:${admin.port}`) }] },
    ],
  });
  const queryValue = async (expression) => (await prometheus.query(expression))[0]?.value;
  const waitUntilTrue = (expression) => waitUntil(async () => (await prometheus.query(expression)).length, expression, 60_000);
  for (const replica of replicas) {
    for (let n = 0; n < 5; n++) await replica.run({ name: JOB_NAME, steps: [{ op: "setTimeout", ms: 30 }] });
  }

  await t.test("its default Accept header selects the text format", () => waitUntilTrue("sum(up) == 2"));

  await t.test("counters and buckets add up across replicas", async () => {
    await waitUntilTrue('sum(loopscope_http_requests_total{route="/jobs",code="200"}) == 10');
    const buckets = `loopscope_job_duration_seconds_bucket{name=${JSON.stringify(JOB_NAME)},status="done"}`;
    assert.equal(await queryValue(`sum(${buckets.replace("}", ',le="+Inf"}')})`), 10);
    assert.ok((await queryValue(`histogram_quantile(0.5, sum by (le) (${buckets}))`)) > 0.025);
    assert.equal(await queryValue("sum(loopscope_workers)"), 3);
  });

  await t.test("no label collides with a Prometheus target label", async () => {
    const labels = await prometheus.api("labels");
    assert.ok(labels.includes("phase"));
    assert.deepEqual(labels.filter((label) => label.startsWith("exported_")), []);
  });

  await t.test("a stall is visible while it is in progress", async () => {
    await replicas[0].admin.submit({ deadline_ms: 600_000, steps: [{ op: "busy", ms: 600_000 }] });
    await waitUntilTrue("max(irate(loopscope_loop_active_seconds_total[1m])) > 0.9");
    await waitUntilTrue("histogram_quantile(0.99, irate(loopscope_loop_lag_seconds_bucket[1m])) > 0.5");
    await waitUntilTrue("max(loopscope_stall_seconds) > 1");
  });
});
