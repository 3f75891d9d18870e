// The cards of the Run view do not overlap at any scroll position.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { startTestServer } from "../support/server.mjs";
import { launchBrowser, withPage } from "./browser.mjs";
import { runText } from "./run-view.mjs";

let browser;
before(async () => (browser = await launchBrowser()));
after(() => browser.close());

// Scrolls through the page, and returns the source card's edges and the timeline's top at each position.
const measureWhileScrolling = (page) =>
  page.evaluate(() => {
    const getBounds = (id) => document.getElementById(id).getBoundingClientRect();
    return Array.from({ length: Math.ceil(document.documentElement.scrollHeight / 20) }, (_, index) => {
      scrollTo(0, index * 20);
      const { top, bottom } = getBounds("source-card");
      return { scrollY, top, bottom, timelineTop: getBounds("timeline-card").top };
    });
  });

for (const viewport of [{ width: 1280, height: 720 }, { width: 1920, height: 800 }]) {
  test(`at ${viewport.width} px the editor stays in view while scrolling, and stops above the timeline`, async (t) => {
    const server = await startTestServer(t, ["--scripts"]);
    const script = 'require("fs").readFile(__filename, () => console.log("read"));';
    await withPage(browser, `${server.url}/#/run`, async (page) => {
      const expectNoOverlap = async () => {
        await page.waitForSelector("#timeline-card");
        const positions = await measureWhileScrolling(page);
        assert.deepEqual(positions.filter(({ bottom, timelineTop }) => bottom > timelineTop), []);
        assert.ok(positions.some(({ scrollY, top }) => scrollY > 0 && top === 14));
        await page.click("#copy-curl", { trial: true });
      };
      await runText(page, script);
      await expectNoOverlap();
      await page.goto(`${server.url}/#/jobs/${await server.submit(script)}`);
      await page.waitForSelector("#edit-copy");
      await expectNoOverlap();
    }, { viewport });
  });
}
