// The banners that report a blocked loop.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { startTestServer, waitUntil } from "../support/server.mjs";
import {
  createBlockingJob, createLongRunningJob, expectText, expectTexts, expectValue, getJobStatus, launchBrowser, LONG_BLOCK_LIMIT_ARGS,
  recordMutatingRequests, withPage,
} from "./browser.mjs";

let browser;
before(async () => (browser = await launchBrowser()));
after(() => browser.close());

test("on the admin port, a banner identifies the job that blocks a loop, and cancels it", async (t) => {
  const server = await startTestServer(t, [...LONG_BLOCK_LIMIT_ARGS, "--workers", "2"]);
  await withPage(browser, server.admin.url, async (page) => {
    await expectText(page, "#connection", "admin port");
    const id = await server.admin.submit(createBlockingJob("hog"));
    await expectText(page, "#stall-cause", "by hog at /steps/1, in the check phase.");
    await expectTexts(page, "#cycle .stalled .caption", ["check"]);
    await expectText(page, '#cycle g[data-colour="check"] .figure', "50%");
    const [{ worker }] = (await server.admin.metrics()).stalls;
    await page.selectOption("#worker", String(worker));
    await expectText(page, '#cycle g[data-colour="check"] .figure', "100%");

    await page.waitForSelector('#stall-cancel[aria-disabled="false"]');
    await page.focus("#demo");
    await page.press("#stall-cancel", "Enter");
    await expectText(page, "#toast", `Cancelled hog (${id}).`);
    assert.equal(await getJobStatus(server, id), "cancelled");
    await expectText(page, "#stall-time", /^Loop was blocked/);
    await page.waitForSelector("#stall", { state: "hidden" });
    assert.equal(await page.evaluate(() => document.activeElement.id), "demo");
    await expectText(page, `#slow tr:has-text("${id}") .place`, "an immediate /steps/1");
  });
});

test("on the main port with two workers, the banner cancels a stall of either loop", async (t) => {
  const server = await startTestServer(t, [...LONG_BLOCK_LIMIT_ARGS, "--workers", "2"]);
  await withPage(browser, server.url, async (page) => {
    await expectText(page, "#connection", "main port");
    for (const worker of [0, 1]) {
      // This leaves the browser with idle connections to both loops.
      await page.evaluate(() => Promise.all([1, 2, 3, 4, 5].map(() => fetch("jobs", { method: "POST", body: '{"steps":[{"op":"setTimeout","ms":50}]}' }))));
      const id = await server.admin.submit(createBlockingJob("hog"));
      const stall = await waitUntil(async () => (await server.admin.metrics()).stalls.find(({ job }) => job === id));
      assert.equal(stall.worker, worker);
      await page.waitForSelector(`#stall a[href$="${id}"]`);
      await page.click("#stall-cancel");
      await expectText(page, "#toast", `Cancelled hog (${id}).`);
      await expectValue(() => getJobStatus(server, id), "cancelled");
      await page.mouse.move(0, 0);
      await waitUntil(async () => !(await server.admin.metrics()).stalls.length);
      await server.admin.submit(createLongRunningJob("sends the next job to the other loop"));
    }
  });
});

test("on the main port, a block is reported as an unresponsive server, with a link to the admin port", async (t) => {
  const server = await startTestServer(t, LONG_BLOCK_LIMIT_ARGS);
  await withPage(browser, server.url, async (page) => {
    await expectText(page, "#connection", "main port");
    const id = await server.admin.submit(createBlockingJob("hog"));
    await page.waitForSelector("#silence");
    assert.equal(await page.getAttribute("#admin-link", "href"), `${server.admin.url}/`);
    await server.admin.delete(`/jobs/${id}`);
    await page.waitForSelector("#silence", { state: "hidden" });
    await page.waitForSelector(`#slow tr:has-text("${id}")`);
    assert.ok(await page.isHidden("#restart"));
  });
});

test("a click intended for one blocker never cancels the next", async (t) => {
  const server = await startTestServer(t, [...LONG_BLOCK_LIMIT_ARGS, "--workers", "2"]);
  await withPage(browser, server.admin.url, async (page) => {
    const mutatingRequests = recordMutatingRequests(page);
    const firstJobId = await server.admin.submit(createBlockingJob("first"));
    await expectText(page, "#stall-cause", /^by first/);
    const secondJobId = await server.admin.submit(createBlockingJob("second"));
    await expectText(page, "#stall-cause", /^by first.*Other loops that are blocked: 1/);
    await page.evaluate(() => {
      const cause = document.querySelector("#stall-cause");
      new MutationObserver(() => cause.textContent.includes("second") && document.querySelector("#stall-cancel").click())
        .observe(cause, { childList: true });
    });
    await page.dblclick("#stall-cancel");
    await expectText(page, "#stall-cause", /^by second/);
    await page.waitForSelector('#stall-cancel[aria-disabled="false"]');
    assert.deepEqual([...mutatingRequests], [`POST /jobs/${firstJobId}/cancel`]);
    assert.equal(await getJobStatus(server, secondJobId), "running");
    await server.admin.delete(`/jobs/${secondJobId}`);
  });
});

test("a page that receives events late keeps the same blocker, and does not report that the stall has ended", async (t) => {
  const server = await startTestServer(t, [...LONG_BLOCK_LIMIT_ARGS, "--workers", "2"]);
  await withPage(browser, server.admin.url, async (page) => {
    await server.admin.submit(createBlockingJob("first"));
    await expectText(page, "#stall-cause", /^by first/);
    await server.admin.submit(createBlockingJob("second"));
    await expectText(page, "#stall-cause", /^by first.*Other loops that are blocked: 1/);
    const bannerTexts = await page.evaluate(async () => {
      const [time, cause] = ["#stall-time", "#stall-cause"].map((selector) => document.querySelector(selector));
      const bannerTexts = [];
      // Each advance of the clock simulates five seconds in which the page could not run.
      const now = performance.now.bind(performance);
      performance.now = () => now() + 5000 * (bannerTexts.length + 1);
      await new Promise((resolve) => {
        const recordBannerText = () => bannerTexts.push(`${time.textContent.split(" for ")[0]} ${cause.textContent}`) === 8 && resolve();
        new MutationObserver(recordBannerText).observe(time.parentElement, { childList: true, subtree: true });
      });
      return [...new Set(bannerTexts)];
    });
    assert.deepEqual(bannerTexts, ["Loop blocked by first at /steps/1, in the check phase. Other loops that are blocked: 1."]);
  });
});

test("sixteen consecutive blocks of 300 ms show one uninterrupted banner", async (t) => {
  const server = await startTestServer(t);
  await withPage(browser, server.admin.url, async (page) => {
    await expectText(page, "#connection", "admin port");
    await page.evaluate(() => {
      const banner = document.querySelector("#stall");
      window.wasHidden = [true];
      new MutationObserver(() => banner.hidden === window.wasHidden.at(-1) || window.wasHidden.push(banner.hidden))
        .observe(banner, { attributes: true });
    });
    await server.run({ name: "jerky", steps: [{ op: "setInterval", ms: 1, times: 16, do: [{ op: "busy", ms: 300 }] }] });
    assert.deepEqual(await page.evaluate(() => window.wasHidden), [true, false]);
    await expectText(page, "#stall-cause a", "jerky");
  });
});

test("a blocking script's stack is in the banner, and stays under Slow callbacks", async (t) => {
  const server = await startTestServer(t, [...LONG_BLOCK_LIMIT_ARGS, "--scripts"]);
  await withPage(browser, server.admin.url, async (page) => {
    const id = await server.admin.submit("function spin() {\n  for (;;);\n}\nfunction render() {\n  spin();\n}\nsetTimeout(render, 1);");
    await expectText(page, "#stall-stack", /^spin \(.*\) ← render \(.*:5:\d+\)/);
    await page.click("#stall-cancel");
    await expectText(page, `#slow tr:has-text("${id}"):has-text("a timer") .frames`, /^spin \(.*\)render \(/);
  });
});
