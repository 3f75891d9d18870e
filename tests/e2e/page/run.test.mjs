// The editor, the player and the timeline, with JSON jobs.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { after, before, test } from "node:test";
import { FILES_DIR, REPO_DIR, startServer } from "../support/server.mjs";
import { expectText, expectTexts, expectValue, launchBrowser, withPage } from "./browser.mjs";
import { clickAndReadClipboard, CLIPBOARD_OPTIONS, getMarkedText, getQueuedLabels, replaceEditorText, runExample, runText } from "./run-view.mjs";

const ORDER_EXAMPLE_NAME = "a promise runs before a timeout";
let browser, server;
before(async () => {
  [browser, server] = await Promise.all([launchBrowser(), startServer(["--root", FILES_DIR, "--grace-ms", "0"])]);
});
after(() => Promise.all([browser.close(), server.stop()]));

const withRunView = (runScenario, options) => withPage(browser, `${server.url}/#/run`, runScenario, options);
const getTimelineRange = (page) => page.getAttribute("#timeline canvas", "aria-label");

async function getCurrentStep(page) {
  return {
    source: await getMarkedText(page, "running"),
    ring: await page.locator("#step-ring .ring > text").last().textContent(),
    chain: await page.locator("#chain b").allTextContents(),
    microtasks: await getQueuedLabels(page, "microtask"),
    timers: await getQueuedLabels(page, "timers"),
    output: await page.locator("#output li").allTextContents(),
  };
}

test("an example runs, and the player steps through it forwards and backwards", () =>
  withRunView(async (page) => {
    const examplesDirectory = path.join(REPO_DIR, "examples");
    const names = fs.readdirSync(examplesDirectory).filter((file) => file.endsWith(".json"))
      .map((file) => JSON.parse(fs.readFileSync(path.join(examplesDirectory, file), "utf8")).name);
    await runExample(page, ORDER_EXAMPLE_NAME);
    assert.deepEqual((await page.locator("#json-examples option").allTextContents()).sort(), names.sort());
    await expectText(page, "#counter", "1 of 3");
    const { source, ...mainStep } = await getCurrentStep(page);
    assert.match(source, /^"steps": \[.*"end"\n\]$/s);
    assert.deepEqual(mainStep, {
      ring: "in poll",
      chain: ["main"],
      microtasks: ["then “promise”"],
      timers: ["setTimeout “timeout”"],
      output: ["start", "end"],
    });

    const expectedHandlerStep = {
      source: '{"then": ["promise"]}',
      ring: "drained in poll",
      chain: ["main", "then"],
      microtasks: [],
      timers: ["setTimeout “timeout”"],
      output: ["start", "end", "promise"],
    };
    await page.keyboard.press("ArrowRight");
    assert.deepEqual(await getCurrentStep(page), expectedHandlerStep);
    await page.click("#forward");
    assert.deepEqual(await getCurrentStep(page), {
      source: '{"op": "setTimeout", "ms": 0, "do": ["timeout"]}',
      ring: "in timers",
      chain: ["main", "setTimeout"],
      microtasks: [],
      timers: [],
      output: ["start", "end", "promise", "timeout"],
    });
    await page.keyboard.press("ArrowLeft");
    assert.deepEqual(await getCurrentStep(page), expectedHandlerStep);

    await page.click("#chain button >> nth=0");
    await expectText(page, "#counter", "1 of 3");
    await page.keyboard.press("Space");
    await expectText(page, "#counter", "3 of 3");
    await expectText(page, "#play", "Play");
  }));

test("each callback waits in its own queue, and completed pool work moves to the I/O queue", () =>
  withRunView(async (page) => {
    const ops = { next_tick: "nextTick", microtask: "queueMicrotask", immediate: "setImmediate", close: "close" };
    await runText(page, {
      steps: [
        ...Object.values(ops).map((op) => ({ op })),
        { op: "work", ms: 300, do: [{ op: "work", ms: 1 }, { op: "nextTick", do: [{ op: "busy", ms: 600 }] }] },
      ],
    });
    await expectText(page, "#counter", "1 of 8");
    for (const [queue, op] of Object.entries(ops)) assert.deepEqual(await getQueuedLabels(page, queue), [op]);
    assert.deepEqual([await getQueuedLabels(page, "thread_pool"), await getQueuedLabels(page, "io")], [["work"], []]);
    await page.keyboard.press("End");
    assert.match(await page.textContent("#facts .blame"), /^blocked by\S+ \/steps\/4\/do\/1 for \d/);
    await page.keyboard.press("ArrowLeft");
    assert.deepEqual([await getQueuedLabels(page, "thread_pool"), await getQueuedLabels(page, "io")], [[], ["work"]]);
  }));

test("an error is marked at its source location", () =>
  withRunView(async (page) => {
    const rejectionCases = [
      ['{"steps": ["a", {"op": "nextTick"}, {"op": "setTimeot"}]}', '"op": "setTimeot"', /^\/steps\/2\/op: .*"setTimeout"/],
      ['{"STEPS": ["]}\\"", {"Op": "CLOSE", "D\\u004f": [{"op": "busy"}]}]}', '{"op": "busy"}', /"ms" is missing/],
      ['{"steps": [{"op": "close", "A/b~": [1]}]}', '"A/b~": [1]', /Unknown key/],
      ['{"steps": [\n"😀", \'b\'\n]}', "'b'", /line 2, column 6/],
      ['{"steps": [\n"open, 1]\n}', '"open, 1]', /missing closing quote/],
      ['{"name": "x"}', '{"name": "x"}', /"steps" is missing/],
    ];
    for (const [text, expectedMarkedText, message] of rejectionCases) {
      await runText(page, text);
      await expectText(page, "#fault", message);
      assert.equal(await getMarkedText(page, "fault"), expectedMarkedText);
    }
    await runText(page, '{"steps": [{"op": "close", "do": ["a", {"op": "throw", "message": "boom"}]}]}');
    await expectText(page, "#notes", "thrown at /steps/0/do/1: boom");
    assert.equal(await getMarkedText(page, "fault"), '{"op": "throw", "message": "boom"}');
    assert.ok(await page.isHidden("#fault"));

    await replaceEditorText(page, '{"steps": ["another job"]}');
    await page.click("#back");
    assert.deepEqual([await getMarkedText(page, "fault"), await getMarkedText(page, "running")], ["", ""]);
  }));

test("the editor scrolls a long job to the running step", () =>
  withRunView(async (page) => {
    const lines = Array.from({ length: 200 }, (_, index) => `line ${index} `.repeat(index % 20));
    await runText(page, JSON.stringify({ steps: [...lines, { op: "close" }] }, null, 2));
    await page.click("#last");
    const [markBounds, editorBounds] = [await page.locator(".sign-running >> nth=0").boundingBox(), await page.locator("#editor").boundingBox()];
    assert.ok(
      editorBounds.height < 1000 && markBounds.y >= editorBounds.y && markBounds.y + markBounds.height <= editorBounds.y + editorBounds.height,
      JSON.stringify({ mark: markBounds, frame: editorBounds }),
    );
  }));

test("the copied command and script reproduce the job's output, and the trace downloads", () =>
  withRunView(
    async (page) => {
      const lines = ["it's $HOME `id` \\", "later"];
      await runText(page, { steps: [{ op: "setImmediate", do: [lines[1]] }, lines[0]] });
      await expectText(page, "#counter", "1 of 2");
      const runProgram = (program, input) => execFileSync(program, { input, encoding: "utf8", stdio: "pipe" });
      assert.deepEqual(JSON.parse(runProgram("sh", await clickAndReadClipboard(page, "#copy-curl", /curl/))).output, lines);
      assert.equal(runProgram(process.execPath, await clickAndReadClipboard(page, "#copy-node", /Node/)), `${lines.join("\n")}\n`);

      const [download] = await Promise.all([page.waitForEvent("download"), page.click("#download")]);
      const id = await page.textContent("#summary a");
      assert.equal(download.suggestedFilename(), `${id}.trace.json`);
      assert.equal(fs.readFileSync(await download.path(), "utf8"), (await server.get(`/jobs/${id}?format=chrome`)).text);

      await page.evaluate(() => delete Navigator.prototype.clipboard); // as when a remote host serves the page over plain HTTP
      await page.click("#copy-curl");
      assert.match(await page.inputValue("#copy-dialog[open] textarea"), /^curl /);
    },
    CLIPBOARD_OPTIONS,
  ));

test("the timeline zooms, pans and selects a callback", () =>
  withRunView(async (page) => {
    await runText(page, { steps: [{ op: "setTimeout", ms: 50, do: ["picked"] }] });
    await expectText(page, "#counter", "1 of 2");
    const fullRange = await getTimelineRange(page);
    await page.click("#timeline canvas", { position: { x: 700, y: 36 } }); // in the timers lane
    await expectTexts(page, "#output li", ["picked"]);
    await page.mouse.wheel(0, -400);
    await expectValue(() => getTimelineRange(page), /from [1-9]/);
    await page.mouse.down();
    await page.mouse.move(1400, 800);
    await page.mouse.move(4000, 800);
    await page.mouse.up();
    assert.match(await getTimelineRange(page), /from 0 to/);
    assert.notEqual(await getTimelineRange(page), fullRange);
    await page.click("#zoom-all");
    assert.equal(await getTimelineRange(page), fullRange);
  }));

test("a step in a trace of 10,000 entries creates under 400 elements and paints under 10,000 rectangles", () =>
  withRunView(async (page) => {
    await runText(page, { steps: [{ op: "repeat", times: 3000, do: [{ op: "setImmediate", times: 4, do: ["line"] }] }] });
    await expectText(page, "#counter", "1 of 10,000");
    await expectText(page, "#notes", /last 2,001 callbacks.*last 2,000 lines/);
    assert.equal((await getQueuedLabels(page, "immediate")).at(-1), "2,995 more");
    const { rectangleCount, elementCount } = await page.evaluate(() => {
      let rectangleCount = 0;
      CanvasRenderingContext2D.prototype.fillRect = () => rectangleCount++;
      document.querySelector("#last").click();
      return { rectangleCount, elementCount: document.querySelectorAll("#results *").length };
    });
    await expectText(page, "#counter", "10,000 of 10,000");
    assert.ok(rectangleCount > 0 && rectangleCount < 10_000, `${rectangleCount} rectangles for 20,000 bars`);
    assert.ok(elementCount < 400, `${elementCount} elements`);
    assert.equal(await page.getAttribute("#output li:last-child", "value"), "9999");
  }));

test("work waits for the pool in the order in which it was queued", () =>
  withRunView(async (page) => {
    await runExample(page, "a read waits behind a full pool");
    await expectText(page, "#counter", "1 of 6");
    assert.deepEqual(await getQueuedLabels(page, "thread_pool"), ["work", "work", "work", "work", "readFile “file read”"]);

    // Here the read always completes before three of the work items that were queued ahead of it.
    const workSteps = [{ op: "work", ms: 200 }, { op: "repeat", times: 3, do: [{ op: "work", ms: 900 }] }];
    await runText(page, { name: "uneven", steps: [...workSteps, { op: "readFile", path: "4k.txt" }] });
    await expectText(page, "#summary", /^doneuneven/);
    assert.deepEqual(await getQueuedLabels(page, "thread_pool"), ["work", "work", "work", "work", "readFile"]);
  }));

test("“This step” on a queued read includes its waiting time in the viewport", () =>
  withRunView(async (page) => {
    const workSteps = { op: "repeat", times: 4, do: [{ op: "work", ms: 100 }] };
    await runText(page, { steps: [{ op: "setTimeout", ms: 400, do: [workSteps, { op: "readFile", path: "4k.txt" }] }] });
    await expectText(page, "#counter", "1 of 7");
    const { trace } = (await server.get(`/jobs/${await page.textContent("#summary a")}`)).body;
    const readEntry = trace.find(({ op }) => op === "readFile");
    await page.fill("#position", String(trace.indexOf(readEntry)));
    await page.click("#zoom-step");
    const [from, to] = [...(await getTimelineRange(page)).matchAll(/([\d.]+)(?:\s(µs|ms|s))?/g)].map(
      ([, value, unit = "µs"]) => value * { µs: 1, ms: 1e3, s: 1e6 }[unit],
    );
    assert.ok(from <= readEntry.start_us - readEntry.wait_us && to >= readEntry.start_us, JSON.stringify({ from, to, read: readEntry }));
  }));

test("a failed job opens at the callback that threw", () =>
  withRunView(async (page) => {
    const throwStep = { op: "throw", message: "boom" };
    const promiseStep = { op: "promise", chain: [{ then: [] }, { then: [] }] };
    const jobs = [
      [[{ op: "nextTick" }, { op: "setImmediate", do: [throwStep] }], "3 of 3", /^setImmediate .* The job failed here\.$/],
      [[{ op: "promise", chain: [{ then: [throwStep] }] }, promiseStep], "2 of 4", /^then .* The job failed here\.$/],
    ];
    for (const [steps, expectedCounter, expectedExplanation] of jobs) {
      await runText(page, { steps });
      await expectText(page, "#counter", expectedCounter);
      await expectText(page, "#why", expectedExplanation);
      assert.equal(await getMarkedText(page, "fault"), JSON.stringify(throwStep));
    }
  }));

test("all retained output is viewable: 82 lines of one callback, and a line after the 10,000th callback", () =>
  withRunView(async (page) => {
    const lines = Array.from({ length: 82 }, (_, index) => `line ${index + 1}`);
    await runText(
      page,
      { steps: [
        ...lines,
        { op: "setImmediate", times: 10_050 },
        { op: "promise", of: { op: "setImmediate", times: 10_051 }, chain: [{ then: ["the last"] }] },
      ] },
    );
    await expectText(page, "#counter", "1 of 10,000");
    await page.click("#all-output");
    await expectTexts(page, "#output li", [...lines, "the last"]);
    await expectTexts(page, "#output .later", ["the last"]);
  }));

test("the copied command and script include the execution's seed", () =>
  withRunView(async (page) => {
    const randomChoiceStep = { op: "choose", from: [{ do: ["heads"] }, { do: ["tails"] }] };
    await runText(page, { steps: [{ op: "repeat", times: 40, do: [randomChoiceStep] }] });
    await expectText(page, "#summary", /seed \d+/);
    const output = await page.locator("#output li").allTextContents();
    const runProgram = (program, input) => execFileSync(program, { input, encoding: "utf8", stdio: "pipe" });
    assert.deepEqual(JSON.parse(runProgram("sh", await clickAndReadClipboard(page, "#copy-curl", /curl/))).output, output);
    assert.equal(runProgram(process.execPath, await clickAndReadClipboard(page, "#copy-node", /Node/)), `${output.join("\n")}\n`);
  }, CLIPBOARD_OPTIONS));

test("an invalid job is not copied, and an unknown job disables the export buttons", () =>
  withRunView(async (page) => {
    for (const [button, text, reason] of [["#copy-curl", '{"steps": [', /not JSON/], ["#copy-node", '{"steps": 1}', /steps/]]) {
      await replaceEditorText(page, text);
      await page.click(button);
      await page.waitForSelector("#fault");
      await expectText(page, "#fault", reason);
      assert.ok(await page.isHidden("#toast"));
    }
    await page.goto(`${server.url}/#/jobs/gone-1`);
    await expectText(page, "#placeholder", /no job with the id/);
    assert.equal(await page.locator("#share button:enabled").count(), 0);
  }, CLIPBOARD_OPTIONS));

test("without --scripts, the page shows a notice and starts with a JSON example", () =>
  withRunView(async (page) => {
    await page.waitForSelector("#no-scripts");
    await expectText(page, "#language", "JSON");
    await runExample(page, "hello.js");
    await expectText(page, "#fault", /--scripts/);
  }));
