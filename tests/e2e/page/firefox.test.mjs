// Runs the main user flows in the Firefox on PATH.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after, before, test } from "node:test";
import puppeteer from "puppeteer-core";
import { startServer } from "../support/server.mjs";
import { expectValue } from "./browser.mjs";
import { getEditorText, getMarkedText, waitForEditor } from "./run-view.mjs";

// Firefox must contact no host except the server under test. With DNS disabled, it can connect only to IP addresses.
const OFFLINE_PREFERENCES = {
  "network.dns.disabled": true,
  "network.proxy.type": 0,
  "network.trr.mode": 5,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "app.normandy.enabled": false,
  "browser.region.network.url": "",
  "dom.push.connection.enabled": false,
  "media.gmp-manager.updateEnabled": false,
  "toolkit.telemetry.enabled": false,
};

let browser, server;
before(async () => {
  const executablePath = execFileSync("sh", ["-c", "command -v firefox-esr || command -v firefox"], { encoding: "utf8" }).trim();
  server = await startServer(["--scripts", "--grace-ms", "0"]);
  browser = await puppeteer.launch({ browser: "firefox", executablePath, extraPrefsFirefox: OFFLINE_PREFERENCES, timeout: 120_000 });
});
after(() => Promise.all([browser.close(), server.stop()]));

const getTexts = (page, selector) => page.$$eval(selector, (elements) => elements.map(({ textContent }) => textContent));
const expectText = (page, selector, expected) => expectValue(async () => (await getTexts(page, selector)).join("\n"), expected);

// Calls `runScenario` with a new page at `view`. Fails if a script throws or the Content-Security-Policy is violated.
async function withView(view, runScenario) {
  const context = await browser.createBrowserContext();
  const errors = [];
  try {
    const page = await context.newPage();
    page.on("pageerror", (error) => errors.push(error.message));
    await page.evaluateOnNewDocument(() =>
      addEventListener("securitypolicyviolation", (event) => reportError(new Error(event.violatedDirective))),
    );
    await page.setViewport({ width: 1440, height: 1000 });
    await page.goto(`${server.url}/#/${view}`);
    await runScenario(page);
  } finally {
    await context.close();
    assert.deepEqual(errors, []);
  }
}

async function replaceEditorText(page, text) {
  await waitForEditor(page);
  await page.click("#editor");
  await page.keyboard.down("Control");
  await page.keyboard.press("a");
  await page.keyboard.up("Control");
  await page.keyboard.type(text);
}

test("the default script runs, and the arrow keys step through it", () =>
  withView("run", async (page) => {
    await waitForEditor(page);
    await page.click("#run");
    await expectText(page, "#counter", "1 of 3");
    await page.keyboard.press("ArrowRight");
    await expectText(page, "#output li", "start\nend\npromise");
    await expectText(page, "#why", /^then /);
    await expectText(page, "#stack", /main\.js:4:/);
    assert.equal(await getMarkedText(page, "running"), "() =>");
  }));

test("a typed script is explored, an outcome is replayed, and the draft persists across a reload", () =>
  withView("run", async (page) => {
    const text = "setTimeout(console.log, 0, 1); setImmediate(console.log, 2)";
    await replaceEditorText(page, text);
    await page.click("#explore");
    await expectText(page, "#outcome-count", "2 outcomes");
    const output = await getTexts(page, "#outcomes > li:nth-child(2) :is(.same, .added)");
    await page.click('[aria-label="Replay outcome 2"]');
    await expectText(page, "#notes", /replay of outcome 2\./);
    await page.keyboard.press("End");
    await expectText(page, "#output li", output.join("\n"));
    await page.reload();
    await expectValue(() => getEditorText(page), text);
  }));

test("the Live and Jobs views load", async () => {
  await server.submit({ name: "a kept job", steps: [] });
  await withView("live", async (page) => {
    await expectText(page, "#headlines", /Job memory\d/);
    await page.click('nav a[href="#/jobs"]');
    await expectText(page, "#jobs", /a kept job/);
  });
});
