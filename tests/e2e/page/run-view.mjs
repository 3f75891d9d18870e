// Drives the Run view through its user interface.
import { expectText, expectValue } from "./browser.mjs";

export const CLIPBOARD_OPTIONS = { permissions: ["clipboard-read", "clipboard-write"] };
export const ENDLESS_JOB = { deadline_ms: 3_000_000, steps: ["began", { op: "setInterval", ms: 500 }] };

export const getEditorText = (page) => page.evaluate(() => document.querySelector(".CodeMirror").CodeMirror.getValue());

// Waits until the examples and the editor's initial text have loaded.
export const waitForEditor = (page) =>
  page.waitForFunction(() => document.querySelector("#script-examples option") && document.querySelector(".CodeMirror").CodeMirror.getValue());

export const expectEditorText = (page, text) => expectValue(() => getEditorText(page), text);

export const expectDrafts = (page, texts) =>
  expectValue(() => page.locator("#drafts option").evaluateAll((elements) => elements.map(({ value }) => value)), texts);

export async function appendText(page, text) {
  await page.focus("#editor textarea");
  await page.keyboard.press("Control+End");
  await page.keyboard.type(text);
}

export const formatLink = (server, text) => `${server.url}/#/run/1.${Buffer.byteLength(text)}.${Buffer.from(text).toString("base64url")}`;

// Returns the text that the editor marks as `kind`: "running", "scheduled", "frame" or "fault".
export const getMarkedText = (page, kind) =>
  page.evaluate((name) => {
    const editor = document.querySelector(".CodeMirror").CodeMirror;
    const range = editor.getAllMarks().find(({ className }) => className === `mark-${name}`)?.find();
    return range ? editor.getRange(range.from, range.to) : "";
  }, kind);

// Returns the line number next to the gutter sign of `kind`, which also checks that both are rendered.
export const getMarkedLine = async (page, kind) =>
  Number(await page.textContent(`.CodeMirror-gutter-wrapper:has(.sign-${kind}) .CodeMirror-linenumber`));

export const getQueuedLabels = (page, queue) => page.locator(`#waiting > [data-colour="${queue}"] dd > *`).allTextContents();

// Replaces the editor's text with `job` in one insertion, as a paste does.
export async function replaceEditorText(page, job) {
  await waitForEditor(page);
  await page.focus("#editor textarea");
  await page.keyboard.press("Control+a");
  await page.keyboard.insertText(typeof job === "string" ? job : JSON.stringify(job));
}

export async function runText(page, job, button = "#run") {
  await replaceEditorText(page, job);
  await page.click(button);
}

export async function runExample(page, label, button = "#run") {
  await waitForEditor(page);
  await page.selectOption("#examples", { label });
  await page.click(button);
}

export async function clickAndReadClipboard(page, button, expectedToast) {
  await page.click(button);
  await expectText(page, "#toast", expectedToast);
  return page.evaluate(() => navigator.clipboard.readText());
}
