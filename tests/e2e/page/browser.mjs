// Launches the Chromium on PATH, and provides the page tests' shared assertions and fixtures.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { isDeepStrictEqual } from "node:util";
import { chromium } from "playwright-core";
import { waitUntil } from "../support/server.mjs";

export function launchBrowser(...args) {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic", ...args] });
}

// Calls `runScenario` with a new page at `url`. Fails if a script throws, if the Content-Security-Policy
// is violated, or if the page sends a request to another origin.
export async function withPage(browser, url, runScenario, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1440, height: 1000 }, ...options });
  const errors = [];
  try {
    const page = await context.newPage();
    context.on("weberror", (error) => errors.push(error.error().stack));
    page.on("request", (request) => new URL(request.url()).origin === new URL(url).origin || errors.push(request.url()));
    await page.exposeFunction("reportViolation", (directive) => errors.push(directive));
    await page.addInitScript(() =>
      addEventListener("securitypolicyviolation", (event) => window.reportViolation(event.violatedDirective)),
    );
    await page.goto(url);
    await runScenario(page);
  } finally {
    await context.close();
    assert.deepEqual(errors, []);
  }
}

// Polls `getValue` until its result deep-equals `expected`, or matches it if `expected` is a RegExp.
export async function expectValue(getValue, expected) {
  const isPattern = expected instanceof RegExp;
  let actual;
  await waitUntil(async () => {
    actual = await getValue();
    return isPattern ? expected.test(actual) : isDeepStrictEqual(actual, expected);
  }).catch(() => {}); // the assertion below reports more detail than the timeout error
  (isPattern ? assert.match : assert.deepEqual)(actual, expected);
}

export const expectText = (page, selector, expected) => expectValue(() => page.textContent(selector), expected);
export const expectTexts = (page, selector, expected) => expectValue(() => page.locator(selector).allTextContents(), expected);

export const createLongRunningJob = (name) => ({ name, deadline_ms: 600_000, steps: ["began", { op: "setTimeout", ms: 300_000 }] });
export const getJobStatus = async (server, id) => (await server.admin.get(`/jobs/${id}`)).body.status;

// Server arguments that let the job from `createBlockingJob` block a loop until it is cancelled.
export const LONG_BLOCK_LIMIT_ARGS = ["--max-block-ms", "600000"];
export const createBlockingJob = (name) => ({ name, deadline_ms: 600_000, steps: ["first", { op: "setImmediate", do: [{ op: "busy", ms: 300_000 }] }] });

// Returns a set that collects each non-GET request of `page` as "METHOD /path".
export function recordMutatingRequests(page) {
  const mutatingRequests = new Set();
  page.on("request", (request) => request.method() === "GET" || mutatingRequests.add(`${request.method()} ${new URL(request.url()).pathname}`));
  return mutatingRequests;
}
