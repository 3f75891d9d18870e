// Scripts in the Run view: the editor, the player and Explore.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { after, before, test } from "node:test";
import { diffLines } from "../../../api/web/run/diff.js";
import { FILES_DIR, REPO_DIR, startServer } from "../support/server.mjs";
import { expectText, expectTexts, expectValue, launchBrowser, withPage } from "./browser.mjs";
import {
  clickAndReadClipboard, CLIPBOARD_OPTIONS, getEditorText, getMarkedLine, getMarkedText, getQueuedLabels, replaceEditorText,
  runExample, runText, waitForEditor,
} from "./run-view.mjs";

const RACE_SCRIPT = 'setTimeout(() => console.log("timeout"));\nsetImmediate(() => console.log("immediate"));';
let browser, server;
before(async () => {
  [browser, server] = await Promise.all(
    [launchBrowser(), startServer(["--scripts", "--grace-ms", "0", "--root", FILES_DIR, "--jobs", path.join(REPO_DIR, "examples")])],
  );
});
after(() => Promise.all([browser.close(), server.stop()]));

const withRunView = (runScenario, options) => withPage(browser, `${server.url}/#/run`, runScenario, options);
const readExample = (file) => fs.readFileSync(path.join(REPO_DIR, "examples", file), "utf8").trimEnd();
const runShellCommand = (input) => JSON.parse(execFileSync("sh", { input, encoding: "utf8", stdio: "pipe" }));

test("the page starts with hello.js, with line numbers and syntax highlighting, and runs it", () =>
  withRunView(async (page) => {
    await expectValue(() => getEditorText(page), readExample("hello.js"));
    await expectTexts(page, ".CodeMirror-code .CodeMirror-linenumber", ["1", "2", "3", "4", "5"]);
    await expectTexts(page, ".cm-string", ['"start"', '"timeout"', '"promise"', '"end"']);
    const scripts = fs.readdirSync(path.join(REPO_DIR, "examples"), { recursive: true }).filter((file) => file.endsWith(".js"));
    assert.deepEqual((await page.locator("#script-examples option").allTextContents()).sort(), scripts.sort());
    assert.ok(await page.isHidden("#no-scripts"));
    await page.keyboard.press("Control+Enter");
    await expectText(page, "#summary h2", "hello.js");
    await expectText(page, "#counter", "1 of 3");
    await page.keyboard.press("End");
    await expectTexts(page, "#output li", ["start", "end", "promise", "timeout"]);
    assert.match(await page.getAttribute("#time .time-bar", "aria-label"), /running/);
  }));

test("each script in the menu runs to completion", () =>
  withRunView(async (page) => {
    await waitForEditor(page);
    for (const name of await page.locator("#script-examples option").allTextContents()) {
      if (name === "race/flaky.js") continue; // it fails intermittently, and the next test covers it
      await runExample(page, name);
      await expectText(page, "#summary", new RegExp(`^done${name}`));
      assert.doesNotMatch(await page.textContent("#result"), /undefined/, name);
    }
  }));

test("exploring the flaky example finds its failure", () =>
  withRunView(async (page) => {
    await runExample(page, "race/flaky.js", "#explore");
    await expectText(page, "#outcome-count", "2 outcomes, of which 1 failed");
    await expectText(page, "#outcomes .problem", /the chapters are out of order/);
  }));

test("a saved script's source locations resolve with its own file name", async () => {
  const { id } = (await server.get("/run/hello?wait=false")).body;
  await withPage(browser, `${server.url}/#/jobs/${id}`, async (page) => {
    await page.click("#last");
    assert.match(await page.textContent("#facts"), /hello\.js:/);
    assert.equal(await getMarkedLine(page, "running"), readExample("hello.js").split("\n").findIndex((line) => line.includes("setTimeout")) + 1);
  });
});

test("a syntax error is marked, and the cursor moves to it", () =>
  withRunView(async (page) => {
    await runText(page, 'let a = 1;\nlet b = "😀"; console.log("open);\n');
    await expectText(page, "#fault", /string at line 2/);
    assert.deepEqual([await getMarkedText(page, "fault"), await getMarkedLine(page, "fault")], ['"open);', 2]);
    await page.keyboard.type("!");
    assert.match(await getEditorText(page), /log\(!"open/);
    assert.equal(await getMarkedText(page, "fault"), "");
    await page.keyboard.press("Tab");
    assert.equal(await page.evaluate(() => document.activeElement.id), "copy-link");
  }));

test("a script may begin with a bracket", () =>
  withRunView(async (page) => {
    for (const [text, line] of [["[1].forEach((n) => console.log(n));", "1"], ["{ const n = 2; console.log(n); }", "2"]]) {
      await runText(page, text);
      await expectTexts(page, "#output li", [line]);
    }
    assert.deepEqual(runShellCommand(await clickAndReadClipboard(page, "#copy-curl", /curl/)).output, ["2"]);
  }, CLIPBOARD_OPTIONS));

test("the player marks the running line and the scheduling line, and shows each output line's call stack", () =>
  withRunView(async (page) => {
    const lines = ["function note(text) {", "  console.log(text);", "}", "function later() {", '  note("one");', '  note("two");', "}", "setTimeout(later);"];
    await runText(page, lines.join("\n"));
    await expectText(page, "#counter", "1 of 2");
    await page.click("#forward");
    assert.deepEqual([await getMarkedLine(page, "running"), await getMarkedLine(page, "scheduled")], [4, 8]);
    const getStackFrames = async () => (await page.locator("#stack li").allTextContents()).map((frame) => frame.replace(/:\d+\)$/, ")"));
    assert.deepEqual(await getStackFrames(), ["note (main.js:2)", "later (main.js:6)"]);
    await page.click("#output button >> nth=0");
    assert.deepEqual(await getStackFrames(), ["note (main.js:2)", "later (main.js:5)"]);
    assert.equal(await getMarkedLine(page, "frame"), 2);
    await page.click("#stack button >> nth=1");
    assert.equal(await getMarkedLine(page, "frame"), 5);
  }));

test("every step explains why its callback runs next", () =>
  withRunView(async (page) => {
    await runText(page, `
      setImmediate(() => queueMicrotask(() => {}));
      Promise.resolve().then(() => { process.nextTick(() => {}); return Promise.resolve(); });
      process.nextTick(() => {});
      process.nextTick(() => {});
      process.on("exit", () => {});`);
    const expectedExplanations = [
      /^main .* runs first/,
      /^nextTick .* nextTicks run before microtasks/,
      /^nextTick .* until none is left/,
      /^then .* No nextTick is left/,
      /^thenable is the first of two .* even a nextTick waits/,
      /^resolve is the second of two .* even a nextTick waits/,
      /^nextTick .* The microtask queue is empty now/,
      /^setImmediate .* the check phase/,
      /^queueMicrotask .* no nextTick waits/,
      /^exit /,
    ];
    await expectText(page, "#counter", `1 of ${expectedExplanations.length}`);
    for (const explanation of expectedExplanations) {
      assert.match(await page.textContent("#why"), explanation);
      await page.keyboard.press("ArrowRight");
    }
  }));

test("pbkdf2 waits in the thread pool or I/O queue, and not in the microtask queue", () =>
  withRunView(async (page) => {
    await runText(page, 'require("crypto").pbkdf2("a", "b", 1000, 8, "sha256", function hashed() {});');
    await expectText(page, "#counter", "1 of 2");
    assert.deepEqual([...(await getQueuedLabels(page, "thread_pool")), ...(await getQueuedLabels(page, "io"))], ["pbkdf2 hashed"]);
    assert.deepEqual(await getQueuedLabels(page, "microtask"), []);
  }));

test("a rejection opens at the handler that threw, and not at its report", () =>
  withRunView(async (page) => {
    await runText(page, 'Promise.resolve()\n  .then(() => {\n    throw new Error("boom");\n  })\n  .then(() => {});');
    await expectText(page, "#counter", "2 of 4");
    await expectText(page, "#why", /^then .* The job failed here/);
    assert.deepEqual([await getMarkedLine(page, "running"), await getMarkedLine(page, "fault")], [2, 3]);
  }));

test("a retained job is shown with its own source, and a copy of it can be edited", async () => {
  const source = "// sent by another client\r\nsetTimeout(() => {\r\n  console.log(1);\r\n});\r\n";
  const id = await server.submit(source);
  await withPage(browser, `${server.url}/#/jobs/${id}`, async (page) => {
    await page.click("#forward");
    assert.equal(await getEditorText(page), source.replaceAll("\r", ""));
    assert.equal(await getMarkedLine(page, "running"), 2);
    assert.ok(await page.isHidden("#old"));
    await page.click("#edit-copy");
    await page.click("#run");
    await expectValue(async () => (await page.textContent("#summary a")) !== id, true);
    await page.click("#last");
    await expectTexts(page, "#output li", ["1"]);
  });
});

test("an invalid script is not copied", () =>
  withRunView(async (page) => {
    await replaceEditorText(page, "let = = 1");
    await page.click("#copy-curl");
    await expectText(page, "#fault", /not valid JavaScript/);
  }, CLIPBOARD_OPTIONS));

test("Explore lists the outcomes with their differences and reasons, and a click replays one", () =>
  withRunView(async (page) => {
    await runText(page, RACE_SCRIPT, "#explore");
    await expectText(page, "#outcome-count", "2 outcomes");
    await expectText(page, "#coverage", /^The search is complete/);
    const { outcomes } = (await server.get(`/jobs/${await page.textContent("#summary a")}`)).body;
    await expectTexts(page, "#outcomes .because", ["The undisturbed run, in which no time is lost.", `Because ${outcomes[1].because.join(", and ")}.`]);
    await expectTexts(page, "#outcomes > li:nth-child(2) :is(.same, .added)", outcomes[1].output);
    await expectTexts(page, "#outcomes :is(ins, del)", [outcomes[0].output[0], outcomes[0].output[0]]);
    for (const index of [0, 1]) {
      await page.click(`#outcomes .because >> nth=${index}`);
      await expectText(page, "#notes", new RegExp(`replay of outcome ${index + 1}\\.`));
      await page.click("#last");
      await expectTexts(page, "#output li", outcomes[index].output);
    }
    assert.deepEqual(runShellCommand(await clickAndReadClipboard(page, "#copy-curl", /curl/)).output, outcomes[1].output);
    await page.reload();
    await expectTexts(page, "#outcomes [aria-current] b", ["Outcome 2"]);
  }, CLIPBOARD_OPTIONS));

test("a failing outcome replays at its throw, and an incomplete search reports the reason", () =>
  withRunView(async (page) => {
    await runText(
      page,
      'let early = false;\nsetImmediate(() => (early = true));\nsetTimeout(() => {\n  if (!early) throw new Error("too soon");\n});',
      "#explore",
    );
    await expectText(page, "#outcome-count", "2 outcomes, of which 1 failed");
    await page.click('#outcomes > li:has([data-state="failed"]) button');
    await expectText(page, "#why", /The job failed here/);
    assert.equal(await getMarkedLine(page, "fault"), 4);
    await runText(page, "console.log(Math.random() < 2)", "#explore");
    await expectText(page, "#coverage", /is complete: .* draws random values, so 10 other seeds/);
    await runText(page, 'try { require("child_process").execSync("ls"); } catch {}', "#explore");
    await expectText(page, "#coverage", /not complete, because the job made an unsupported call/);
  }));

test("an exploration that another client started can be opened and replayed", async () => {
  const { body } = await server.post(RACE_SCRIPT, "?wait=false&explore=true");
  await withPage(browser, `${server.url}/#/jobs/${body.id}`, async (page) => {
    await page.click('[aria-label="Replay outcome 2"]');
    await expectText(page, "#notes", /replay of outcome 2\./);
  });
});

test("a diff contains both outputs, and marks the expected number of changed lines", () => {
  const longOutput = Array.from({ length: 500 }, (_, index) => String(index));
  const cases = [
    [[], ["a"], 1],
    [[..."abcde"], [..."acbde"], 2],
    [[..."aaa"], [..."aa"], 1],
    [[..."xaybz"], [..."ab"], 3],
    [longOutput, [...longOutput].reverse(), 1000],
  ];
  for (const [oldLines, newLines, expectedChangeCount] of cases) {
    const lines = diffLines(oldLines, newLines);
    const getTextsExcept = (excludedKind) => lines.filter(({ kind }) => kind !== excludedKind).map(({ text }) => text);
    assert.deepEqual([getTextsExcept("added"), getTextsExcept("missing"), getTextsExcept("same").length], [oldLines, newLines, expectedChangeCount]);
  }
});
