// The Run view tracks the jobs that it starts, and supports keyboard and touch input.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { startTestServer, waitUntil } from "../support/server.mjs";
import { expectText, expectTexts, expectValue, launchBrowser, withPage } from "./browser.mjs";
import { ENDLESS_JOB, getEditorText, replaceEditorText, runExample, runText } from "./run-view.mjs";

const PHONE_OPTIONS = { viewport: { width: 390, height: 664 }, hasTouch: true, isMobile: true, userAgent: "Mozilla/5.0 (Linux; Android 14) Chrome/130.0 Mobile" };
let browser;
before(async () => (browser = await launchBrowser()));
after(() => browser.close());

async function withRunView(t, runScenario, options) {
  const server = await startTestServer(t, ["--scripts", "--workers", "2"]);
  await withPage(browser, `${server.url}/#/run`, (page) => runScenario(page, server), options);
}

const listJobStatuses = async (server) => (await server.admin.get("/jobs")).body.jobs.map(({ status }) => status);
const getFocusedId = (page) => page.evaluate(() => document.activeElement.id);

test("a double-click on Run starts one job, and one on Cancel keeps its result", (t) =>
  withRunView(t, async (page, server) => {
    await replaceEditorText(page, ENDLESS_JOB);
    await page.dblclick("#run");
    await expectText(page, "#summary .badge", "running");
    await page.keyboard.press("Control+Enter");
    await expectText(page, "#toast", /has not ended/);
    await page.dblclick("#cancel");
    await expectText(page, "#summary .badge", "cancelled");
    await expectTexts(page, "#output li", ["began"]);
    assert.deepEqual(await listJobStatuses(server), ["cancelled"]);
  }));

test("a running job stays displayed after a reload and after selecting an example, and Cancel moves the focus to the player", (t) =>
  withRunView(t, async (page, server) => {
    await runText(page, ENDLESS_JOB);
    await expectText(page, "#summary .badge", "running");
    await page.reload();
    await expectText(page, "#summary .badge", "running");
    await page.selectOption("#examples", { label: "hello.js" });
    assert.ok(await page.isVisible("#old"));
    await page.click("#cancel");
    await expectText(page, "#summary .badge", "cancelled");
    assert.deepEqual([await listJobStatuses(server), await getFocusedId(page)], [["cancelled"], "play"]);
  }));

test("a script that never yields can be cancelled from the main port", (t) =>
  withRunView(t, async (page, server) => {
    await runText(page, "for (;;);");
    await page.click("#cancel");
    await expectText(page, "#summary .badge", "cancelled");
    assert.deepEqual(await listJobStatuses(server), ["cancelled"]);
  }));

test("after a reload that loses the server's response, the page points to the Jobs view", (t) =>
  withRunView(t, async (page, server) => {
    await page.route(/wait=false/, (route) => route.fetch());
    await runText(page, ENDLESS_JOB);
    await expectValue(() => listJobStatuses(server), ["running"]);
    await page.reload();
    await expectText(page, "#placeholder", /no answer came.* Jobs/);
    await page.unrouteAll({ behavior: "ignoreErrors" });
  }));

test("a Cancel after another client's cancellation preserves the result", (t) =>
  withRunView(t, async (page, server) => {
    await runText(page, ENDLESS_JOB);
    const id = await page.textContent("#summary a");
    await page.route(/\/cancel$/, async (route) => {
      await server.admin.request("POST", `/jobs/${id}/cancel`);
      await route.continue();
    });
    await Promise.all([page.waitForResponse(/\/cancel$/), page.click("#cancel")]);
    await page.reload();
    await expectTexts(page, "#output li", ["began"]);
  }));

test("polling a job recovers from a network outage and from a request that hangs", (t) =>
  withRunView(t, async (page, server) => {
    await runText(page, ENDLESS_JOB);
    const id = await page.textContent("#summary a");
    await page.context().setOffline(true);
    await expectText(page, "#placeholder", /does not answer/);
    await page.context().setOffline(false);
    await expectText(page, "#placeholder", /comes when the job ends/);
    let isRequestIntercepted = false;
    await page.route(`**/jobs/${id}`, () => (isRequestIntercepted = true), { times: 1 });
    await waitUntil(() => isRequestIntercepted);
    await server.admin.request("POST", `/jobs/${id}/cancel`);
    await expectText(page, "#summary .badge", "cancelled");
  }));

test("a job opened by URL can be cancelled from another tab, and an untraced job shows its output", (t) =>
  withRunView(t, async (page, server) => {
    const id = await server.submit(ENDLESS_JOB);
    const otherTab = await page.context().newPage();
    for (const tab of [page, otherTab]) await tab.goto(`${server.url}/#/jobs/${id}`);
    await expectValue(() => getEditorText(page), JSON.stringify(ENDLESS_JOB));
    await otherTab.click("#cancel");
    await expectTexts(page, "#output li", ["began"]);

    const { body: untraced } = await server.post(["a", "b"], "?wait=false&trace=false");
    await page.goto(`${server.url}/#/jobs/${untraced.id}`);
    await expectTexts(page, "#output li", ["a", "b"]);
    assert.ok(await page.isHidden("#player"));
  }));

test("the draft and its result persist while another job is viewed", (t) =>
  withRunView(t, async (page, server) => {
    const otherJobId = await server.submit(["other"]);
    await runText(page, "console.log('mine')");
    await expectTexts(page, "#output li", ["mine"]);
    await page.goto(`${server.url}/#/jobs/${otherJobId}`);
    await expectTexts(page, "#output li", ["other"]);
    await page.click("#editor");
    await page.keyboard.type("x");
    assert.equal(await getEditorText(page), '{"steps":["other"]}');
    await page.click('nav a[href="#/run"]');
    await expectTexts(page, "#output li", ["mine"]);
    assert.equal(await getEditorText(page), "console.log('mine')");
    await runText(page, "console.log('next')");
    await expectTexts(page, "#output li", ["next"]);
  }));

test("markup in a job is rendered as text, and long words do not overflow a phone's viewport", (t) =>
  withRunView(t, async (page) => {
    const tag = "<img id=planted src=x>&amp;";
    const markup = `">${tag}${"x".repeat(60)}`;
    async function expectLiteralText(...selectors) {
      for (const selector of selectors) await expectValue(async () => (await page.textContent(selector)).includes(tag), true);
      assert.equal(await page.locator("#planted").count(), 0);
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth), 0, String(selectors));
    }
    await runText(page, { steps: [{ op: markup }] });
    await expectLiteralText("#fault", "#drafts", "#editor");
    await runText(page, { name: markup, steps: [markup, { op: "setImmediate", do: [{ op: "throw", message: markup }] }, { op: "busy", ms: 30 }] });
    await expectLiteralText("#summary", "#notes", "#output", "#chain", "#facts .blame");
    await runText(page, `({ '${markup}'() { console.log('${markup}'); throw new Error('${markup}'); } })['${markup}']();`, "#explore");
    await expectLiteralText("#outcomes");
    await page.click("#outcomes button");
    await expectLiteralText("#stack", "#notes");
  }, { viewport: { width: 360, height: 740 } }));

test("Space plays after a click on a step button or a callback", (t) =>
  withRunView(t, async (page) => {
    await runText(page, { steps: [{ op: "setImmediate", times: 200 }] });
    for (const button of ["#forward", "#waiting .chip", "#zoom-in"]) {
      await page.click(button);
      await page.keyboard.press("Space");
      assert.equal(await page.textContent("#play"), "Pause", button);
      await page.keyboard.press("Space");
    }
  }));

test("a job name keeps its text direction, and a blank name is shown as “Unnamed job”", (t) =>
  withRunView(t, async (page) => {
    await runText(page, { name: "בדיקה test אחת", steps: [] });
    assert.equal(await page.locator("#summary h2 bdi").evaluate((name) => getComputedStyle(name).direction), "rtl");
    await runText(page, { name: "   ", steps: [] });
    await expectText(page, "#summary h2", "Unnamed job");
  }));

test("on a phone, controls are at least 44 px high, the player and the output fit the viewport, and a pinch zooms", (t) =>
  withRunView(t, async (page) => {
    await runExample(page, "hello.js");
    await expectText(page, "#counter", "1 of 3");
    await page.tap("#forward");
    assert.match(await page.innerText("#running-line:visible"), /^▶ 4: Promise/);
    const undersizedControls = await page.locator("#workbench :is(button, select, input):visible").evaluateAll((controls) =>
      controls.filter((control) => control.getBoundingClientRect().height < 44).map((control) => control.id || control.className));
    assert.deepEqual(undersizedControls, []);
    const [button, output] = [await page.locator("#forward").boundingBox(), await page.locator("#output").boundingBox()];
    assert.ok(button.y >= 0 && output.y + output.height <= PHONE_OPTIONS.viewport.height + 1, JSON.stringify({ button, output }));
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE_OPTIONS.viewport.width);

    const canvas = page.locator("#timeline canvas");
    await canvas.scrollIntoViewIfNeeded();
    const { x, y } = await canvas.boundingBox();
    const cdpSession = await page.context().newCDPSession(page);
    const createTouchPoints = (gap) => [-gap, gap].map((offset, id) => ({ id, x: x + 210 + offset, y: y + 80 }));
    assert.match(await canvas.getAttribute("aria-label"), /from 0 to/);
    await cdpSession.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: createTouchPoints(20) });
    for (const gap of [40, 60, 80]) await cdpSession.send("Input.dispatchTouchEvent", { type: "touchMove", touchPoints: createTouchPoints(gap) });
    await cdpSession.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
    await expectValue(() => canvas.getAttribute("aria-label"), /from [1-9]/);

    await page.tap("#editor"); // on a phone, CodeMirror uses contenteditable instead of a textarea
    await page.keyboard.type("x");
    await page.waitForSelector("#old");
  }, PHONE_OPTIONS));
