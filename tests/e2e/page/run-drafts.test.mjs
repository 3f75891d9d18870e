// Drafts preserve all typed text, and a link transfers a job without running it.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { startServer } from "../support/server.mjs";
import { expectText, expectTexts, launchBrowser, withPage } from "./browser.mjs";
import {
  appendText, clickAndReadClipboard, CLIPBOARD_OPTIONS, expectDrafts, expectEditorText, formatLink, getEditorText,
  getMarkedText, replaceEditorText, runText, waitForEditor,
} from "./run-view.mjs";

let browser, server;
before(async () => {
  [browser, server] = await Promise.all([launchBrowser(), startServer(["--scripts", "--grace-ms", "0"])]);
});
after(() => Promise.all([browser.close(), server.stop()]));

const withRunView = (runScenario, options) => withPage(browser, `${server.url}/#/run`, runScenario, options);
const selectExample = (page) => page.selectOption("#examples", { label: "hello.js" });
const readStoredTexts = (page) => page.evaluate(() => JSON.parse(localStorage.getItem("drafts-1")).map(({ text }) => text));

async function openTab(page, url = `${server.url}/#/run`) {
  const tab = await page.context().newPage();
  await tab.goto(url);
  await waitForEditor(tab);
  return tab;
}

// Like the browser's Duplicate command, window.open copies the session storage.
async function duplicateTab(page) {
  const [duplicate] = await Promise.all([page.waitForEvent("popup"), page.evaluate(() => void window.open(location.href))]);
  await waitForEditor(duplicate);
  return duplicate;
}

// Fills the storage `name` to its quota.
const fillStorage = (page, name) =>
  page.evaluate((storageName) => {
    for (let [length, index] = [2 ** 22, 0]; length >= 1; index++) {
      try {
        window[storageName].setItem(`filler-${index}`, "x".repeat(length));
      } catch {
        length /= 2;
      }
    }
  }, name);

test("a draft persists after selecting an example, reloading and closing the tab", () =>
  withRunView(async (page) => {
    await replaceEditorText(page, "mine");
    await appendText(page, "123");
    await expectDrafts(page, ["mine123"]);
    await page.focus("#examples");
    await page.keyboard.press("ArrowDown");
    await expectEditorText(page, /console\.log/);
    await page.keyboard.press("ArrowUp");
    await expectEditorText(page, "mine123");
    await page.reload();
    await expectEditorText(page, "mine123");
    await page.selectOption("#examples", { label: "hello.js" });
    await page.close();
    await expectEditorText(await openTab(page), "mine123");
  }));

test("a paste over all of a draft keeps that draft", () =>
  withRunView(async (page) => {
    await replaceEditorText(page, "first");
    await replaceEditorText(page, "second");
    await expectDrafts(page, ["second", "first"]);
  }));

test("two tabs keep their own drafts", () =>
  withRunView(async (page) => {
    await replaceEditorText(page, "shared");
    const otherTab = await openTab(page);
    await appendText(otherTab, "B");
    await expectDrafts(page, ["sharedB", "shared"]);
    await appendText(page, "A");
    await Promise.all([page.reload(), otherTab.reload()]);
    await expectEditorText(page, "sharedA");
    await expectEditorText(otherTab, "sharedB");
    await expectDrafts(otherTab, ["sharedA", "sharedB"]);
  }));

test("typing indented blocks key by key creates one draft", () =>
  withRunView(async (page) => {
    await replaceEditorText(page, "first");
    await replaceEditorText(page, "second");
    await page.keyboard.press("Control+a");
    await page.keyboard.type("if (a) {\nif (b) {\nc();\n}\n}\n".repeat(10));
    await expectDrafts(page, ["if (a) {\n  if (b) {\n    c();\n  }\n}\n".repeat(10), "second", "first"]);
  }));

test("an edit that removes most of a draft keeps that draft", () =>
  withRunView(async (page) => {
    await replaceEditorText(page, "// header\nconsole.log('the body of the script');");
    await page.keyboard.press("Shift+Home");
    await page.keyboard.type("other");
    await expectDrafts(page, ["// header\nother", "// header\nconsole.log('the body of the script');"]);
  }));

test("a duplicated tab does not overwrite the original's draft, and a reloaded tab continues its own", () =>
  withRunView(async (page) => {
    await replaceEditorText(page, "original");
    await page.reload();
    await appendText(page, "1");
    const duplicate = await duplicateTab(page);
    await duplicate.reload();
    await appendText(duplicate, "2");
    await expectDrafts(duplicate, ["original12", "original1"]);
    await selectExample(page);
    await expectDrafts(page, ["original12", "original1"]);
  }));

test("a text that another tab has since edited is preserved when it is replaced", () =>
  withRunView(async (page) => {
    await replaceEditorText(page, "shared");
    const otherTab = await openTab(page);
    await appendText(page, "A");
    await expectDrafts(otherTab, ["sharedA"]);
    await selectExample(otherTab);
    await expectDrafts(otherTab, ["shared", "sharedA"]);
  }));

test("a draft that another tab's concurrent write drops is stored again", () =>
  withRunView(async (page) => {
    await replaceEditorText(page, "mine");
    const otherTab = await openTab(page);
    await otherTab.evaluate(() => localStorage.setItem("drafts-1", '[{"text": "theirs", "edited_ms": 1}]'));
    await expectDrafts(otherTab, ["mine", "theirs"]);
  }));

test("the text of a link or of a job's copy is stored as a draft immediately, and an example is not", () =>
  withRunView(async (page) => {
    await waitForEditor(page);
    const otherTab = await openTab(page, formatLink(server, "linked"));
    await otherTab.close();
    await expectDrafts(page, ["linked"]);
    await page.goto(`${server.url}/#/jobs/${await server.submit("console.log(1)")}`);
    await page.click("#edit-copy");
    await selectExample(page);
    await page.reload();
    await waitForEditor(page);
    await expectDrafts(page, ["console.log(1)", "linked"]);
  }));

test("no draft is evicted by newer ones", () =>
  withRunView(async (page) => {
    const texts = Array.from({ length: 50 }, (_, index) => `draft ${index}`);
    await page.evaluate((drafts) => localStorage.setItem("drafts-1", JSON.stringify(drafts)), texts.map((text) => ({ text, edited_ms: 1 })));
    await replaceEditorText(page, "newest");
    assert.deepEqual(await readStoredTexts(page), ["newest", ...texts]);
  }));

test("Delete removes the draft in the editor once confirmed, and undo restores it", () =>
  withRunView(async (page) => {
    await replaceEditorText(page, "first");
    await page.goto(formatLink(server, "second\r\n"));
    page.once("dialog", (dialog) => dialog.dismiss());
    await page.click("#delete-draft");
    assert.deepEqual(await readStoredTexts(page), ["second\r\n", "first"]);
    page.once("dialog", (dialog) => dialog.accept());
    await page.click("#delete-draft");
    await expectDrafts(page, ["first"]);
    assert.deepEqual([await getEditorText(page), await page.isDisabled("#delete-draft")], ["", true]);
    await page.keyboard.press("Control+z");
    await expectDrafts(page, ["second\r\n", "first"]);
  }));

test("with storage full, the page warns until the draft is stored, and other drafts stay", () =>
  withRunView(async (page) => {
    const [stored, unsaved] = ["stored ".repeat(30), "unsaved ".repeat(10)];
    await replaceEditorText(page, stored);
    await fillStorage(page, "localStorage");
    await replaceEditorText(page, unsaved);
    await page.waitForSelector("#not-kept");
    const dialogTypes = [];
    page.on("dialog", (dialog) => (dialogTypes.push(dialog.type()), dialog.accept()));
    await page.reload();
    await page.waitForSelector("#not-kept");
    assert.deepEqual([dialogTypes, await readStoredTexts(page)], [["beforeunload"], [stored]]);
    await page.selectOption("#examples", { value: stored });
    await page.click("#delete-draft");
    assert.deepEqual([await readStoredTexts(page), await page.isHidden("#not-kept")], [[unsaved], true]);
  }));

test("a tab whose write failed does not overwrite drafts that were stored since", () =>
  withRunView(async (page) => {
    await waitForEditor(page);
    await fillStorage(page, "localStorage");
    await replaceEditorText(page, "mine");
    await page.evaluate(() => localStorage.clear());
    await replaceEditorText(await openTab(page), "theirs");
    await expectDrafts(page, ["mine", "theirs"]);
    await appendText(page, "!");
    assert.deepEqual(await readStoredTexts(page), ["mine!", "theirs"]);
  }));

test("with session storage full, a reload shows the latest text", () =>
  withRunView(async (page) => {
    await replaceEditorText(page, "short");
    await fillStorage(page, "sessionStorage");
    await page.keyboard.insertText(" and longer".repeat(10));
    await page.reload();
    await expectEditorText(page, `short${" and longer".repeat(10)}`);
  }));

test("a link transfers the text, runs nothing, and preserves all drafts", () =>
  withRunView(async (page) => {
    const text = 'console.log("שלום 😀 ???>>>~~~ %20#");\n';
    await replaceEditorText(page, text);
    const link = await clickAndReadClipboard(page, "#copy-link", /link/);
    await replaceEditorText(page, "unfinished");
    const posts = [];
    page.context().on("request", (request) => request.method() === "POST" && posts.push(request.url()));
    await page.goto(link);
    await expectEditorText(page, text);
    await expectDrafts(page, ["unfinished", text]);
    await expectEditorText(await openTab(page, link), text);
    await appendText(page, "1");
    await page.reload();
    await expectEditorText(page, `${text}1`);
    assert.deepEqual(posts, []);

    for (const [url, reason] of [
      [link.slice(0, -4), /cut short/],
      [link.replace("/run/1.", "/run/2."), /later release/],
      [`${server.url}/#/run/%`, /damaged/],
    ]) {
      await page.goto(url);
      await expectText(page, "#toast", reason);
      await expectEditorText(page, `${text}1`);
    }
  }, CLIPBOARD_OPTIONS));

test("links and drafts of version 1 open", () =>
  withRunView(async (page) => {
    await page.evaluate(() => localStorage.setItem("drafts-1", '[{"text": "an old draft", "edited_ms": 1800000000000}]'));
    await expectEditorText(await openTab(page), "an old draft");
    await expectEditorText(await openTab(page, `${server.url}/#/run/1.17.Y29uc29sZS5sb2coIsOpIik`), 'console.log("é")');
  }));

// Captured from release 0.2.0. These values must not change.
const RELEASE_0_2_0 = {
  texts: ["// \"שלום\" 😀 \\ ???>>>~~~\n\tconsole.log('a');  \n\n", '{"steps": ["é"]}'],
  fragments: ["#/run/1.53.Ly8gItep15zXldedIiDwn5iAIFwgPz8_Pj4-fn5-Cgljb25zb2xlLmxvZygnYScpOyAgCgo", "#/run/1.17.eyJzdGVwcyI6IFsiw6kiXX0"],
  drafts: `[{"text":"// \\"שלום\\" 😀 \\\\ ???>>>~~~\\n\\tconsole.log('a');  \\n\\n","edited_ms":1799549364670},{"text":"{\\"steps\\": [\\"é\\"]}","edited_ms":1799549364338}]`,
  tab: `{"text":"// \\"שלום\\" 😀 \\\\ ???>>>~~~\\n\\tconsole.log('a');  \\n\\n","isOwn":true}`,
};

test("drafts and tab state stored by 0.2.0 load intact, and adding a draft leaves the stored drafts unchanged", () =>
  withRunView(async (page) => {
    const { texts, drafts, tab } = RELEASE_0_2_0;
    await waitForEditor(page);
    await page.evaluate((value) => sessionStorage.setItem("workbench-1", value), tab);
    await page.evaluate((value) => localStorage.setItem("drafts-1", value), drafts);
    await page.reload();
    await expectEditorText(page, texts[0]);
    await page.selectOption("#examples", { value: texts[1] });
    await expectEditorText(page, texts[1]);
    assert.equal(await page.evaluate(() => localStorage.getItem("drafts-1")), drafts);
    await replaceEditorText(page, "new");
    assert.deepEqual(JSON.parse(await page.evaluate(() => localStorage.getItem("drafts-1"))).slice(1), JSON.parse(drafts));
  }));

test("links created by 0.2.0 load intact, and the same text produces the same link", () =>
  withRunView(async (page) => {
    for (const [index, fragment] of RELEASE_0_2_0.fragments.entries()) {
      await page.goto(`${server.url}/${fragment}`);
      await expectEditorText(page, RELEASE_0_2_0.texts[index]);
      assert.equal(await clickAndReadClipboard(page, "#copy-link", /^Copied/), `${server.url}/${fragment}`);
    }
  }, CLIPBOARD_OPTIONS));

test("with storage denied, drafts are kept in memory, and the page shows a warning", () =>
  withRunView(async (page) => {
    await page.addInitScript(() => {
      for (const name of ["localStorage", "sessionStorage"]) {
        Object.defineProperty(window, name, { get: () => { throw new DOMException("Denied", "SecurityError"); } });
      }
    });
    await page.reload();
    await replaceEditorText(page, "mine");
    await page.waitForSelector("#not-kept");
    await page.selectOption("#examples", { label: "hello.js" });
    await expectDrafts(page, ["mine"]);
  }));

test("a result is marked as stale while the editor's text differs from the text that ran", () =>
  withRunView(async (page) => {
    await runText(page, "console.log(1)");
    await expectTexts(page, "#output li", ["1"]);
    assert.ok(await page.isHidden("#old"));
    await appendText(page, ";");
    assert.deepEqual([await page.isVisible("#old"), await getMarkedText(page, "running")], [true, ""]);
    await page.reload();
    await expectTexts(page, "#output li", ["1"]);
    await page.click("#put-back");
    assert.deepEqual([await page.isVisible("#old"), await getMarkedText(page, "running")], [false, "console.log(1)"]);
    await expectDrafts(page, ["console.log(1);"]);
  }));
