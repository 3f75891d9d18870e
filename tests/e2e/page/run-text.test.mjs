// The Run view preserves a job's text byte for byte on import and export.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { after, before, test } from "node:test";
import { startServer } from "../support/server.mjs";
import { expectTexts, launchBrowser, withPage } from "./browser.mjs";
import { appendText, clickAndReadClipboard, CLIPBOARD_OPTIONS, expectDrafts, formatLink, waitForEditor } from "./run-view.mjs";

let browser, server;
before(async () => {
  [browser, server] = await Promise.all([launchBrowser(), startServer(["--scripts", "--grace-ms", "0"])]);
});
after(() => Promise.all([browser.close(), server.stop()]));

const PRINT_HASH = 'console.log(require("crypto").createHash("sha256").update(require("fs").readFileSync(__filename)).digest("hex"));';
const TEXTS = {
  "trailing whitespace": `\n${PRINT_HASH}  \n\n`,
  "shell syntax": `${PRINT_HASH} // ' '' "$HOME" \`id\` !! \\ \\n %s é 😀\n`,
  "CRLF and a byte order mark": `\ufeff${PRINT_HASH}\r\n// second line\r\n`,
  "mixed line endings": `${PRINT_HASH}\n// a\r\n// b\r`,
  "control characters": `\t${PRINT_HASH} // \x001 \x03 \x1b[0m \x7f ' \\c \\0101 %s é\n`,
  "more bytes than the shell argument limit": `${PRINT_HASH}\n${`// ${"é".repeat(60)}\n`.repeat(1200)}`,
};

const computeHash = (text) => hash("sha256", text);

async function expectExactCopies(page, text) {
  const command = await clickAndReadClipboard(page, "#copy-curl", /curl/);
  assert.doesNotMatch(command, /[^\P{Cc}\n]/u);
  for (const shell of ["sh", "bash"]) {
    assert.deepEqual(JSON.parse(execFileSync(shell, { input: command, stdio: "pipe" })).output, [computeHash(text)], shell);
  }
  assert.equal(await clickAndReadClipboard(page, "#copy-link", /^Copied a link/), formatLink(server, text));
}

for (const [description, text] of Object.entries(TEXTS)) {
  test(`a text with ${description} is unchanged by a link, a reload, a run and a copy`, () =>
    withPage(browser, formatLink(server, text), async (page) => {
      await expectDrafts(page, [text]);
      await page.reload();
      await page.click("#run");
      await expectTexts(page, "#output li", [computeHash(text)]);
      await expectExactCopies(page, text);
      await page.click("#summary a");
      await page.waitForSelector("#edit-copy");
      await expectExactCopies(page, text);
    }, CLIPBOARD_OPTIONS));
}

test("a pasted text keeps its CRLF line endings through an edit, and a text typed over it has LF", () =>
  withPage(browser, `${server.url}/#/run`, async (page) => {
    await waitForEditor(page);
    await page.evaluate(() => navigator.clipboard.writeText("first;\r\nsecond;"));
    await page.focus("#editor textarea");
    await page.keyboard.press("Control+a");
    await page.keyboard.press("Control+v");
    await appendText(page, "\nthird;");
    await expectDrafts(page, ["first;\r\nsecond;\r\nthird;"]);
    assert.ok(await page.isVisible("#line-ending"));
    await page.keyboard.press("Control+a");
    await page.keyboard.type("a;\nb;");
    await expectDrafts(page, ["a;\nb;", "first;\r\nsecond;\r\nthird;"]);
    assert.ok(await page.isHidden("#line-ending"));
  }, CLIPBOARD_OPTIONS));
