// Behaviour that all views share: escaping, titles, themes, storage and narrow viewports.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { startTestServer } from "../support/server.mjs";
import { createLongRunningJob, expectText, expectTexts, expectValue, launchBrowser, withPage } from "./browser.mjs";

let browser;
before(async () => (browser = await launchBrowser()));
after(() => browser.close());

const isDark = (page) => page.evaluate(() => getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 128);
const POOL_SATURATING_STEP = { op: "repeat", times: 5, do: [{ op: "work", ms: 50 }] };

test("markup in a job is rendered as text", async (t) => {
  const server = await startTestServer(t);
  const markup = '"><img id=planted src=x>&amp;';
  const steps = [markup, { op: "setImmediate", do: [{ op: "throw", message: markup }] }, { op: "busy", ms: 30 }];
  const failedJobId = await server.submit({ name: markup, steps });
  await server.run({ name: markup, steps: [POOL_SATURATING_STEP] });
  await withPage(browser, `${server.admin.url}/#/jobs/${failedJobId}`, async (page) => {
    async function expectLiteralText(selector) {
      await expectValue(async () => (await page.textContent(selector)).includes(markup), true);
      assert.equal(await page.locator("#planted").count(), 0, selector);
    }
    for (const selector of ["#summary", "#notes", "#output"]) await expectLiteralText(selector);
    await page.click("nav >> text=Jobs");
    await expectLiteralText("#job-rows");
    await page.click("nav >> text=Live");
    for (const selector of ["#slow", "#pool-waits", "#cycle"]) await expectLiteralText(selector);
    await server.admin.submit({ name: markup, steps: [{ op: "busy", ms: 9000 }] });
    await expectLiteralText("#stall");
    await page.click("#stall-cancel");
    await expectLiteralText("#toast");
  });
});

test("the Content-Security-Policy blocks inline scripts and markup from strings", async (t) => {
  const server = await startTestServer(t);
  const page = await browser.newPage();
  t.after(() => page.close());
  const response = await page.goto(server.url);
  assert.match(response.headers()["content-security-policy"], /^default-src 'none'; script-src 'self'; style-src 'self';/);
  await assert.rejects(page.evaluate(() => (document.body.innerHTML = "<b>")), /TrustedHTML/);
});

test("the theme follows the system until one is selected, and the selection persists and can be reset", async (t) => {
  const server = await startTestServer(t);
  const runScenario = async (page) => {
    assert.equal(await isDark(page), true);
    await page.emulateMedia({ colorScheme: "light" });
    await expectValue(() => isDark(page), false);
    await page.selectOption("#theme", "Dark");
    await page.reload();
    assert.equal(await isDark(page), true);
    await page.selectOption("#theme", "System");
    assert.equal(await isDark(page), false);
    await page.reload();
    await page.emulateMedia({ colorScheme: "dark" });
    await expectValue(() => isDark(page), true);
  };
  await withPage(browser, server.url, runScenario, { colorScheme: "dark" });
});

test("each view has its own title", async (t) => {
  const server = await startTestServer(t);
  await withPage(browser, server.url, async (page) => {
    assert.equal(await page.title(), "Live · loopscope");
    await page.click("nav >> text=Jobs");
    await expectValue(() => page.title(), "Jobs · loopscope");
  });
});

test("with storage denied, the page still accepts a token and a theme", async (t) => {
  const server = await startTestServer(t, [], { env: { LOOPSCOPE_TOKEN: "open sesame" } });
  await withPage(browser, server.url, async (page) => {
    await page.addInitScript(() => {
      function throwSecurityError() {
        throw new DOMException("Access is denied.", "SecurityError");
      }
      for (const name of ["localStorage", "sessionStorage", "BroadcastChannel"]) Object.defineProperty(window, name, { get: throwSecurityError });
    });
    await page.reload();
    await page.fill("#token", "open sesame");
    await page.keyboard.press("Enter");
    await expectText(page, "#connection", "main port");
    await page.selectOption("#theme", "Dark");
    assert.equal(await isDark(page), true);
  });
});

test("a job name keeps its text direction, and a blank name is replaced by the id", async (t) => {
  const server = await startTestServer(t);
  const hebrewName = "שלום world עולם";
  const blankNameIds = [await server.submit(createLongRunningJob("   ")), await server.submit(createLongRunningJob("\u200b"))];
  await server.submit(createLongRunningJob(hebrewName));
  await withPage(browser, `${server.url}/#/jobs`, async (page) => {
    await expectTexts(page, "#job-rows a", [hebrewName, ...[...blankNameIds].reverse()]);
    assert.equal(await page.locator("#job-rows a > *").first().evaluate((name) => getComputedStyle(name).direction), "rtl");
  });
});

test("on a phone, nothing overflows, controls are at least 44 px high, and jobs with the same name show their ids", async (t) => {
  const server = await startTestServer(t, ["--workers", "2"]);
  const name = "x".repeat(60);
  const job = { name, steps: [{ op: "busy", ms: 20 }, POOL_SATURATING_STEP] };
  await server.request("PUT", `/saved/${name}`, { body: JSON.stringify(job) });
  const ids = [await server.submit(job), await server.submit(job)];
  const runScenario = async (page) => {
    for (const [tab, content] of [["Live", "#pool-waits tr"], ["Jobs", "#job-rows .time-bar"]]) {
      await page.click(`nav >> text=${tab}`);
      await page.waitForSelector(content);
      const overflowCount = await page.locator("html, .scroll:visible").evaluateAll(
        (elements) => elements.filter((element) => element.scrollWidth > element.clientWidth).length,
      );
      assert.equal(overflowCount, 0, tab);
      const controls = page.locator(":is(button, select, input, nav a):visible");
      assert.deepEqual(
        await controls.evaluateAll((elements) => elements.filter((element) => element.offsetHeight < 44).map((element) => element.outerHTML)),
        [],
      );
    }
    for (const id of ids) assert.ok(await page.isVisible(`#job-rows >> text=${id}`));
  };
  await withPage(browser, server.url, runScenario, { viewport: { width: 360, height: 740 } });
});

test("metrics do not overflow their cells at any tested width", async (t) => {
  const server = await startTestServer(t);
  await server.run([{ op: "repeat", times: 1200, do: [{ op: "setImmediate" }, { op: "setTimeout", ms: 1 }] }, { op: "busy", ms: 120 }]);
  await withPage(browser, server.url, async (page) => {
    await page.waitForSelector(".panel dd");
    for (const width of [360, 660, 1020, 1110]) {
      await page.setViewportSize({ width, height: 800 });
      const listOverflowingMetrics = () =>
        [...document.querySelectorAll("#live dl > div")].filter((element) => element.scrollWidth > element.clientWidth).map((element) => element.textContent);
      assert.deepEqual(await page.evaluate(listOverflowingMetrics), [], `at ${width} px`);
    }
  });
});
