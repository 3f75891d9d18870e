// Tests the alerts and the dashboard's queries with promtool, at short scrape intervals and at Prometheus's default.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";
import { createTempDirectory } from "../support/temp-directory.mjs";
import { DOCKER_DIR, loadDashboard } from "./fleet.mjs";

const END_TIME = 900; // All times are in seconds.
const DAY = 86_400;
const BUCKET_BOUNDS = [0.1, 1, 10, "+Inf"];

// `series` maps each series name to a function of time, which returns undefined while the series is absent. Each of
// `checks` is a query, an evaluation time and the expected value. An empty result counts as 0.
function assertQueries(scrapeInterval, series, checks) {
  const formatSamples = (getValue) =>
    Array.from({ length: END_TIME / scrapeInterval + 1 }, (_, i) => getValue(i * scrapeInterval) ?? "stale").join(" ");
  const cases = {
    rule_files: [path.join(DOCKER_DIR, "prometheus/alerts.yml")],
    evaluation_interval: "10s",
    tests: [{
      interval: `${scrapeInterval}s`,
      input_series: Object.entries(series).map(([name, getValue]) => ({ series: name, values: formatSamples(getValue) })),
      promql_expr_test: checks.map(([query, time, value]) => ({
        expr: `sum(${query}) or vector(0)`,
        eval_time: `${time}s`,
        exp_samples: [{ labels: "{}", value }],
      })),
    }],
  };
  const file = path.join(createTempDirectory(), "cases.json");
  fs.writeFileSync(file, JSON.stringify(cases));
  const { status, stdout, stderr, error } = spawnSync("promtool", ["test", "rules", file], { encoding: "utf8" });
  assert.equal(status, 0, error ?? stdout + stderr);
}

const limitToInterval = (start, end, getValue) => (time) => (time >= start && time < end ? getValue(time) : undefined);
const startAt = (start, getValue) => limitToInterval(start, Infinity, getValue);

const createUptimeSeries = (start) => ({ 'loopscope_uptime_seconds{instance="a"}': startAt(start, (time) => time - start) });

// `getTimeOverBound` returns the total time for which the lag has exceeded a bound. The first scrape is 20 s after
// `start`.
const createLagSeries = (start, getTimeOverBound) => ({
  ...createUptimeSeries(start),
  ...Object.fromEntries(BUCKET_BOUNDS.map((le) => [
    `loopscope_loop_lag_seconds_bucket{instance="a", le="${le}"}`,
    startAt(start + 20, (time) => 1e6 * (time - start - (le === "+Inf" ? 0 : getTimeOverBound(le, time)))),
  ])),
});
const modelStall = (start, duration) => (bound, time) => Math.max(Math.min(time - start, duration) - bound, 0);
const formatFiringQuery = (name) => `ALERTS{alertname="Loopscope${name}", alertstate="firing"}`;
const formatHasFiredQuery = (name) => `max_over_time(${formatFiringQuery(name)}[1h])`;

// No evaluation time coincides with a scrape, where Prometheus 2 would fit two samples in a window of one interval.
for (const scrapeInterval of [2, 15, 60]) {
  test(`scraped every ${scrapeInterval} s, one long stall fires Stalled for a while, and never Lagging`, () =>
    assertQueries(scrapeInterval, createLagSeries(-DAY, modelStall(310, 9)), [
      [formatHasFiredQuery("Stalled"), 295, 0],
      [formatFiringQuery("Stalled"), 395, 1],
      [formatFiringQuery("Stalled"), 635, 0],
      [formatHasFiredQuery("Lagging"), END_TIME, 0],
    ]));

  test(`scraped every ${scrapeInterval} s, a stall before the first scrape fires only if the replica is new`, () => {
    assertQueries(scrapeInterval, createLagSeries(30, modelStall(40, 2)),
      [[formatFiringQuery("Stalled"), 95, 1], [formatFiringQuery("Stalled"), 395, 0]]);
    assertQueries(scrapeInterval, createLagSeries(30, modelStall(40, 0.9)), [[formatHasFiredQuery("Stalled"), END_TIME, 0]]);
    assertQueries(scrapeInterval, createLagSeries(-DAY, modelStall(-3600, 2)), [[formatHasFiredQuery("Stalled"), END_TIME, 0]]);
  });

  test(`scraped every ${scrapeInterval} s, lag over 100 ms fires Lagging at 2% of the time, and not at 0.5%`, () => {
    const modelSteadyLag = (fraction) => (bound, time) => (bound < 1 ? fraction * time : 0);
    assertQueries(scrapeInterval, createLagSeries(-DAY, modelSteadyLag(0.02)),
      [[formatFiringQuery("Lagging"), 395, 1], [formatHasFiredQuery("Stalled"), END_TIME, 0]]);
    assertQueries(scrapeInterval, createLagSeries(-DAY, modelSteadyLag(0.005)), [[formatHasFiredQuery("Lagging"), END_TIME, 0]]);
  });
}

// Grafana's rate window is four times the data source's configured scrape interval, or a minute by default.
for (const [scrapeInterval, window] of [[2, 8], [15, 60], [60, 60], [60, 240]]) {
  const setting = `scraped every ${scrapeInterval} s with a window of ${window} s`;
  const { panels } = loadDashboard(window);
  const getPanelQuery = (title) => panels.find((panel) => panel.title === title).targets[0].expr;

  test(`${setting}, each rate has a value only while its replica exists`, () => {
    const queries = panels.flatMap(({ targets }) => targets.map(({ expr }) => expr)).filter((expr) => /rate\(/.test(expr));
    const series = {};
    for (const name of queries.join(" ").match(/loopscope_\w+/g)) {
      for (const le of name.endsWith("_bucket") ? BUCKET_BOUNDS : [""])
        series[`${name}{instance="a", le="${le}"}`] = limitToInterval(0, 420, (time) => DAY + time);
    }
    const formatPositiveQuery = (query) => `(${query}) > 0`;
    assertQueries(scrapeInterval, series,
      queries.flatMap((query) => [[`count(${formatPositiveQuery(query)})`, 395, 1], [formatPositiveQuery(query), 425 + window, 0]]));
  });

  const requests = 'loopscope_http_requests_total{instance="a", code="418"}';
  const requestCountQuery = `round((${getPanelQuery("Requests")}) * ${window})`;

  test(`${setting}, the first request with a code and the first job with a name are counted`, () => {
    const job = BUCKET_BOUNDS.map((le) => [
      `loopscope_job_duration_seconds_bucket{instance="a", name="new", le="${le}"}`,
      startAt(300, () => (le === 0.1 ? 0 : 1)),
    ]);
    for (const start of [-DAY, 299]) {
      assertQueries(scrapeInterval, { ...createUptimeSeries(start), [requests]: startAt(300, () => 1), ...Object.fromEntries(job) }, [
        [requestCountQuery, 305, 1],
        [requestCountQuery, 305 + window, 0],
        [`round(1000 * ${getPanelQuery("Job duration, p99")})`, 305, 991],
      ]);
    }
  });

  test(`${setting}, an old total is not counted as an increase after failed scrapes`, () => {
    const addScrapeGap = (getValue) => (time) => (time < 120 || time >= 600 ? getValue(time) : undefined);
    const series = { 'loopscope_uptime_seconds{instance="a"}': addScrapeGap((time) => DAY + time), [requests]: addScrapeGap(() => 5000) };
    assertQueries(scrapeInterval, series, [[requestCountQuery, 605, 0]]);
  });
}
