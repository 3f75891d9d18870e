// Checks the requests that a cross-origin page can make a real browser send.
import assert from "node:assert/strict";
import { test } from "node:test";
import { formatRequestHead, sendRawRequest } from "../support/raw.mjs";
import { startTestServer } from "../support/server.mjs";
import { startTestUpstream } from "../support/upstream.mjs";
import { launchBrowser } from "./browser.mjs";

// A browser treats loopback as a secure context, like HTTPS, and omits Sec-Fetch-* headers for other host names.
const SERVER_HOSTNAME = "server.test";

async function sendCrossOriginRequests(url) {
  const loadElement = (tag, properties) =>
    new Promise((resolve) => document.body.append(Object.assign(document.createElement(tag), { onload: resolve, onerror: resolve, ...properties })));
  const referrerPolicy = "no-referrer";
  await Promise.allSettled([
    loadElement("img", { src: `${url}?_=1` }),
    loadElement("img", { referrerPolicy, src: `${url}?_=2` }),
    loadElement("script", { referrerPolicy, src: `${url}?_=3` }),
    loadElement("iframe", { referrerPolicy, src: `${url}?_=4` }),
    fetch(url, { mode: "no-cors", referrerPolicy, headers: { "accept-language": "", "user-agent": "wrk" } }),
    fetch(url, { mode: "no-cors", referrerPolicy, method: "HEAD" }),
    fetch(url, { mode: "no-cors", referrerPolicy, method: "POST" }),
  ]);
}

test("a cross-origin page cannot run a saved job, and a direct navigation can", async (t) => {
  const browser = await launchBrowser(`--host-resolver-rules=MAP ${SERVER_HOSTNAME} 127.0.0.1`, "--no-proxy-server");
  t.after(() => browser.close());
  const server = await startTestServer(t);
  await server.request("PUT", "/saved/job", { body: '{"steps": []}' });
  // The relay simulates a remote server with --no-auth, which accepts any Host header.
  const relay = await startTestUpstream(t, async (request, response) => {
    const headerLines = Object.entries(request.headers).flatMap(([name, value]) => (name === "host" ? [] : `${name}: ${value}`));
    response.writeHead(
      (await sendRawRequest(server, formatRequestHead(`${request.method === "POST" ? "POST" : "GET"} ${request.url}`, ...headerLines))).status,
    ).end();
  });
  const foreignOrigin = await startTestUpstream(t, (request, response) => response.setHeader("content-type", "text/html").end("<body>"));
  const page = await browser.newPage();
  await page.goto(foreignOrigin.url);
  for (const url of [server.url, `http://localhost:${server.port}`, `http://${SERVER_HOSTNAME}:${relay.port}`]) {
    await page.evaluate(sendCrossOriginRequests, `${url}/run/job`);
  }
  assert.equal(relay.received.requests.filter(({ headers }) => !headers["sec-fetch-site"]).length, 7);
  const { text } = await server.get("/metrics?format=prometheus");
  assert.match(text, /route="\/run\/\{name\}",code="403"\} 21\n/);
  assert.equal((await server.metrics()).jobs.done, 0);
  assert.equal((await page.goto(`${server.url}/run/job`)).status(), 200);
});
