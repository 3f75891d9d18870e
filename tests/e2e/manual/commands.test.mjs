// Runs the commands and jobs that the README and the manual show.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { BINARY, FILES_DIR, REPO_DIR, startTestServer, startServer } from "../support/server.mjs";

const PAGES = ["README.md", "docs/guide.md", "docs/scripts.md", "docs/exploring.md", "docs/jobs.md", "docs/http.md", "docs/metrics.md", "docs/load-tests.md"];
const COMMAND_PATTERN = /(^|\| )(?:build\/)?loopscope /gm;
const MAX_ATTEMPTS = 4; // On a stalled machine, two commands that must overlap may not.

const readPage = (name) => fs.readFileSync(path.join(REPO_DIR, name), "utf8");
const runShell = async (script) => (await promisify(execFile)("bash", ["-ec", script], { cwd: REPO_DIR })).stdout;

// A code block with no language that directly follows another block is that block's expected output.
const parseCodeBlocks = (page) =>
  [...readPage(page).matchAll(/^```(\w+)\n(.*?)^```\n(?:```\n(.*?)^```\n)?/gms)]
    .map(([, language, code, expectedOutput]) => ({ language, code, expectedOutput }));

// Times and ids differ between runs, and a loaded machine adds annotations, so only the words and their order are
// compared.
const extractWords = (text) => text.replace(/\w{10}-\d+/g, "").match(/[A-Za-z]+/g) ?? [];

function assertOutputMatches(output, expectedOutput) {
  const unmatchedWords = extractWords(expectedOutput);
  for (const word of extractWords(output)) if (word === unmatchedWords[0]) unmatchedWords.shift();
  assert.deepEqual(unmatchedWords, [], `the page shows\n${expectedOutput}\nbut the command printed\n${output}`);
}

const DEV_RUN_ARGS = ["--scripts", "--grace-ms", "0", "--root", FILES_DIR, "--jobs", path.join(REPO_DIR, "examples")];
const runShellAgainst = (server, code) =>
  runShell(code.replace(/localhost:808([01])/g, (_, admin) => `127.0.0.1:${(admin === "1" ? server.admin : server).port}`));

async function runWithServer({ code, expectedOutput }) {
  const server = await startServer(DEV_RUN_ARGS);
  try {
    const output = await runShellAgainst(server, code);
    assertOutputMatches(output, expectedOutput ?? "");
    assert.ok(output.trim(), "the command printed nothing");
    assert.equal(/"detail"|Non-2xx/.test(output), /"detail"/.test(expectedOutput ?? ""), output);
    assert.equal((await server.admin.metrics()).jobs.failed, 0);
  } finally {
    await server.stop();
  }
}

// The manual shows a failing script, flaky.js, so a command that names it may exit with 1.
async function runWithoutServer({ code, expectedOutput }) {
  const output = await runShell(code.replace(COMMAND_PATTERN, `$1${BINARY} `)).catch((error) => {
    assert.deepEqual([error.code, code.includes("flaky.js")], [1, true], error.stderr);
    return error.stdout;
  });
  assert.ok(output.trim(), "the command printed nothing");
  assertOutputMatches(output, expectedOutput ?? "");
}

for (const page of PAGES) {
  for (const block of parseCodeBlocks(page)) {
    const title = `${page}: ${block.code.split("\n")[0].slice(0, 90)}`;
    if (block.language === "json") {
      test(title, async (t) => assert.equal((await (await startTestServer(t)).run(block.code)).status, "done"));
    } else if (block.code.match(COMMAND_PATTERN)) {
      test(title, () => runWithoutServer(block));
    } else if (block.code.includes("curl")) {
      test(title, async () => {
        for (let attempt = 1; attempt < MAX_ATTEMPTS; attempt++) {
          if (await runWithServer(block).then(() => true, () => false)) return;
        }
        await runWithServer(block);
      });
    }
  }
}

test("docs/slow-handler.md: its commands find the step that blocks the loop", async (t) => {
  const server = await startTestServer(t, DEV_RUN_ARGS);
  const [loadBlock, listBlock, reportBlock] = parseCodeBlocks("docs/slow-handler.md");
  assert.match(await runShellAgainst(server, loadBlock.code), /Non-2xx or 3xx responses: [1-9]/);
  // The slowest job may be one that rendered a report itself, so the test lists more jobs than the page does.
  const table = await runShellAgainst(server, listBlock.code.replace("limit=3", "limit=100"));
  assertOutputMatches(table, listBlock.expectedOutput);
  const reports = [];
  for (const [, id] of table.matchAll(/^(\S+) .* loop_wait /gm)) reports.push(await runShellAgainst(server, reportBlock.code.replace(/\w{10}-\d+/, id)));
  const [, step] = reportBlock.expectedOutput.match(/ by (\S+) of job/);
  assertOutputMatches(reports.find((text) => text.includes(` by ${step} of job`)) ?? reports[0],
    reportBlock.expectedOutput.split("\n").slice(0, 2).join("\n"));
});

const allPages = ["README.md", "CONTRIBUTING.md", ...fs.readdirSync(path.join(REPO_DIR, "docs")).filter((name) => name.endsWith(".md")).map((name) => `docs/${name}`)];

test("every ./dev command in the manual exists", async () => {
  const usage = await runShell("./dev help");
  const mentionedCommands = allPages.flatMap((page) => [...readPage(page).matchAll(/\.\/dev (\w+)/g)].map(([, command]) => command));
  assert.ok(mentionedCommands.includes("run") && mentionedCommands.includes("test"));
  for (const command of mentionedCommands) assert.match(usage, new RegExp(`^  ${command} `, "m"));
});

const listAnchors = (page) =>
  [...readPage(page).matchAll(/^#+ (.+)/gm)].map(([, heading]) => heading.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-"));

test("every link and example in the manual resolves, and the README lists every page", () => {
  for (const page of allPages) {
    const links = [...readPage(page).matchAll(/\]\((?!http|#)([^)#]+)/g)].map(([, link]) => path.join(path.dirname(page), link));
    for (const file of [...links, ...(readPage(page).match(/\bexamples\/[\w./-]+\.\w+/g) ?? [])]) {
      assert.ok(fs.existsSync(path.join(REPO_DIR, file)), `${page} names ${file}`);
    }
    for (const [, file, anchor] of readPage(page).matchAll(/\]\((?!http)([^)#]*)#([^)]+)/g)) {
      assert.ok(listAnchors(file ? path.join(path.dirname(page), file) : page).includes(anchor), `${page} links to ${file}#${anchor}`);
    }
    assert.ok(page === "README.md" || readPage("README.md").includes(`(${page})`), page);
  }
});
