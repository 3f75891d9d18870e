// The Live view.
import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, test } from "node:test";
import { FILES_DIR, REPO_DIR, startTestServer, waitUntil } from "../support/server.mjs";
import { createBlockingJob, expectText, expectTexts, expectValue, launchBrowser, LONG_BLOCK_LIMIT_ARGS, withPage } from "./browser.mjs";

let browser;
before(async () => (browser = await launchBrowser()));
after(() => browser.close());

const formatDepthSelector = (queue) => `[data-queue="${queue}"] dd >> nth=0`;
const readExample = (name) => JSON.parse(fs.readFileSync(`${REPO_DIR}/examples/${name}.json`, "utf8"));
const getChartPoints = (page, title) =>
  page.locator(`#charts .card:has-text("${title}") canvas`).evaluate((canvas) => window.Chart.getChart(canvas).data.datasets[0].data);

test("queue depths, busy threads and charts reflect the loop's state", async (t) => {
  const server = await startTestServer(t, ["--pool-size", "3"]);
  const createRepeatStep = (times, op) => ({ op: "repeat", times, do: [{ op, ms: 300_000 }] });
  await withPage(browser, server.url, async (page) => {
    await expectText(page, formatDepthSelector("timers"), "0");
    assert.deepEqual(
      (await page.locator("[data-queue]").evaluateAll((elements) => elements.map((element) => element.dataset.queue))).sort(),
      Object.keys((await server.metrics()).queues).sort(),
    );
    await server.submit({ deadline_ms: 600_000, steps: [createRepeatStep(7, "setTimeout"), createRepeatStep(5, "work")] });
    await expectText(page, formatDepthSelector("timers"), "7");
    await expectText(page, formatDepthSelector("thread_pool"), "2");
    await expectText(page, ".threads", "3 of 3 threads at work");
    await server.run(["one that ends"]);
    const listNonzeroSeries = () => window.Chart.getChart(document.querySelector("#charts .card:last-child canvas"))
      .data.datasets.filter(({ data }) => data.some(({ y }) => y > 0)).map(({ label }) => label);
    await expectValue(() => page.evaluate(listNonzeroSeries), ["done"]);
  });
});

test("an idle loop is shown as asleep until the demo button generates load in four phases", async (t) => {
  const server = await startTestServer(t);
  await withPage(browser, server.admin.url, async (page) => {
    await expectText(page, "#cycle .below", "asleep in poll");
    await page.click("#demo");
    for (const phase of ["timers", "poll", "check", "close"]) await expectText(page, `#cycle g[data-colour="${phase}"] .figure`, /^[1-9]/);
    await expectText(page, "#cycle .below", /ticks\/s/);
  });
});

test("the view defines the event loop and lag, and states the period of each metric", async (t) => {
  const server = await startTestServer(t);
  await withPage(browser, server.url, async (page) => {
    await expectText(page, "#intro", /event loop: one thread.*lag is how long/s);
    await expectTexts(page, "#headlines .hint", ["last second", "now", "last 10 s", "last 10 s", "now, main port", "now"]);
  });
});

test("a block is charted only for its duration, although the server's lag metric still includes it", async (t) => {
  const server = await startTestServer(t);
  await withPage(browser, server.admin.url, async (page) => {
    await waitUntil(async () => (await getChartPoints(page, "Longest block")).length);
    const { duration_us } = await server.run([{ op: "busy", ms: 1200 }]); // takes more than 1200 ms on a shared core
    await waitUntil(async () => (await getChartPoints(page, "Longest block")).some(({ y }) => y >= 1.2e6));
    const points = await waitUntil(async () => {
      const currentPoints = await getChartPoints(page, "Longest block");
      return currentPoints.at(-1).y < 1e6 && currentPoints;
    });
    assert.ok(points.filter(({ y }) => y >= 1.2e6).length <= 1 + Math.ceil(duration_us / 1e6 - 1.2), JSON.stringify(points));
    assert.ok((await server.metrics()).loop.lag_us.max > 1e6);
  });
});

test("a page opened during a block shows no averages over the server's uptime", async (t) => {
  const server = await startTestServer(t, LONG_BLOCK_LIMIT_ARGS);
  await waitUntil(async () => (await server.metrics()).uptime_s > 1);
  const id = await server.admin.submit(createBlockingJob("hog"));
  await waitUntil(async () => (await server.admin.metrics()).stalls[0]?.for_us > 2e6);
  await withPage(browser, `${server.admin.url}/healthz`, async (page) => {
    await page.addInitScript(() => {
      window.percentages = new Set();
      const recordPercentages = () =>
        document.querySelectorAll('#cycle :is(.headline, g[data-colour="check"] .figure)').forEach((text) => window.percentages.add(text.textContent));
      new MutationObserver(recordPercentages).observe(document, { subtree: true, childList: true });
    });
    await page.goto(server.admin.url);
    await expectText(page, '#cycle g[data-colour="check"] .figure', "100%");
    const percentages = await page.evaluate(() => [...window.percentages]);
    assert.deepEqual(percentages.filter((percentage) => parseFloat(percentage) < 95), []);
  });
  await server.admin.delete(`/jobs/${id}`);
});

test("a selected loop shows only its own metrics, and the demo button selects all loops", async (t) => {
  const server = await startTestServer(t, ["--workers", "2"]);
  const { id } = await server.run({ name: "slow one", steps: [{ op: "busy", ms: 30 }] });
  const { worker } = (await server.metrics()).slow.find(({ job }) => job === id);
  await withPage(browser, server.admin.url, async (page) => {
    await expectText(page, `#slow tr:has-text("${id}") .of-loop`, ` on loop ${worker}`);
    await page.selectOption("#worker", String(1 - worker));
    await expectText(page, "#cycle-title", `Loop ${1 - worker}, in the last second`);
    await expectTexts(page, "#slow a", []);
    await expectText(page, "#headlines div:last-child .hint", "now, all loops");
    await page.click("#demo");
    await expectText(page, "#cycle-title", "All 2 loops, in the last second");
    await expectText(page, "#toast", "Started some work, for 20 seconds.");
  });
});

test("nextTicks that starve a timer are reported once, with a link to their job", async (t) => {
  const server = await startTestServer(t);
  await withPage(browser, server.admin.url, async (page) => {
    const { id } = await server.run(readExample("starvation").steps);
    await expectText(page, '.panel[data-colour="next_tick"] .warning', new RegExp(`^Held the loop for [\\d.]+\\sm?s, \\d+\\ss ago: ${id}$`));
    await expectTexts(page, `#slow tr:has-text("${id}") [data-colour="next_tick"]`, ["nextTicks"]);
    await page.click('.panel[data-colour="next_tick"] a');
    await expectText(page, "#summary .badge", "done");
  });
});

test("a saturated pool shows a warning with the duration and the job", async (t) => {
  const server = await startTestServer(t, ["--root", FILES_DIR]);
  const { id, name } = await server.run(readExample("full-pool"));
  await withPage(browser, server.admin.url, async (page) => {
    await expectText(page, ".threads", "0 of 4 threads at work");
    await expectText(page, '.panel[data-colour="thread_pool"] .warning', new RegExp(`^Was full, and work waited for .*: ${name}$`));
    await expectText(page, "#pool-full", /busy for [\d.]+\sm?s in all/);
    assert.equal(await page.getAttribute("#pool-waits a", "href"), `#/jobs/${id}`);
  });
});

test("a slow callback's id stays selected, and the longest callback stays listed after many shorter ones", async (t) => {
  const server = await startTestServer(t);
  const { id } = await server.run({ name: "longest", steps: [{ op: "busy", ms: 600 }] });
  await withPage(browser, server.admin.url, async (page) => {
    await page.locator(`#slow code:text-is("${id}")`).selectText();
    await server.run({ name: "flood", steps: [{ op: "setInterval", ms: 1, times: 20, do: [{ op: "busy", ms: 11 }] }] });
    assert.ok((await server.metrics()).slow.findIndex(({ job }) => job === id) >= 16);
    const initialPointCount = (await getChartPoints(page, "Utilization")).length;
    await waitUntil(async () => (await getChartPoints(page, "Utilization")).length > initialPointCount + 1);
    assert.equal(await page.evaluate(() => String(getSelection())), id);
    await page.evaluate(() => getSelection().empty());
    await expectValue(async () => (await page.locator("#slow a").allTextContents()).join(), /^(flood,){4,7}longest$/);
  });
});

test("a page opened after many short blocks reports the longest block of the last minute", async (t) => {
  const server = await startTestServer(t);
  await server.run({ name: "longest", steps: [{ op: "setTimeout", do: [{ op: "busy", ms: 1000 }] }] });
  await server.run({ name: "flood", steps: [{ op: "setInterval", ms: 1, times: 80, do: [{ op: "busy", ms: 11 }] }] });
  await withPage(browser, server.admin.url, (page) => expectText(page, '.panel[data-colour="timers"] .warning', /^Held the loop for .*: longest$/));
});
