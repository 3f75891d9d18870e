// The page's connection to the server: multiple tabs, network failures, a restart, the token and the load balancer.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { startNginx, startReplicas, TOKEN, formatUpstreams } from "../fleet/fleet.mjs";
import { startServer, startTestServer, waitUntil } from "../support/server.mjs";
import { createLongRunningJob, expectText, expectTexts, expectValue, getJobStatus, launchBrowser, withPage } from "./browser.mjs";
import { startTestRelay } from "./relay.mjs";

let browser;
before(async () => (browser = await launchBrowser()));
after(() => browser.close());

async function submitToken(page, text) {
  await page.fill("#token", text);
  await page.keyboard.press("Enter");
}

test("eight visible tabs share one event stream, also after the tab that reads it is closed", async (t) => {
  const server = await startTestServer(t, ["--workers", "2"]);
  const relay = await startTestRelay(t, server);
  const id = await server.submit(createLongRunningJob("first"));
  await withPage(browser, `${relay.url}/#/jobs`, async (page) => {
    await expectText(page, "#connection", "main port");
    const tabs = [];
    while (tabs.length < 7) {
      tabs.push(await page.context().newPage());
      await tabs.at(-1).goto(page.url());
      await expectText(tabs.at(-1), "#connection", "main port");
    }
    for (const tab of [page, ...tabs]) assert.equal(await tab.evaluate(() => document.visibilityState), "visible");
    await expectValue(() => relay.listEventStreams().length, 1);
    await tabs.at(-1).click("#job-rows >> text=Cancel");
    await expectValue(() => getJobStatus(server, id), "cancelled");
    await tabs.at(-1).mouse.move(0, 0);

    await page.close();
    await server.submit(createLongRunningJob("second"));
    for (const tab of tabs) await expectTexts(tab, "#job-rows a", ["second", "first"]);
    await expectValue(() => relay.listEventStreams().length, 1);
  });
});

test("polling a job recovers from a two-second network outage", async (t) => {
  const server = await startTestServer(t);
  const relay = await startTestRelay(t, server);
  const id = await server.submit(createLongRunningJob("followed"));
  await withPage(browser, `${relay.url}/#/jobs/${id}`, async (page) => {
    await expectText(page, "#summary .badge", "running");
    await expectText(page, "#connection", "main port");
    relay.disconnect();
    await expectText(page, "#connection", "reconnecting");
    await server.request("POST", `/jobs/${id}/cancel`);
    await sleep(2000);
    relay.reconnect();
    await expectText(page, "#summary .badge", "cancelled");
    await expectText(page, "#connection", "main port");
    assert.ok(await page.isHidden("#down"));
  });
});

test("a request that hangs does not stop the job list from refreshing", async (t) => {
  const server = await startTestServer(t);
  await server.submit(createLongRunningJob("first"));
  await withPage(browser, `${server.url}/#/jobs`, async (page) => {
    await expectTexts(page, "#job-rows a", ["first"]);
    await new Promise((resolve) => page.route(/\/jobs\?/, resolve, { times: 1 }));
    await server.submit(createLongRunningJob("second"));
    await expectTexts(page, "#job-rows a", ["second", "first"]);
  });
});

test("a stream that stops delivering data is reopened, with no outage banner and no restart notice", async (t) => {
  const server = await startTestServer(t);
  const relay = await startTestRelay(t, server);
  await withPage(browser, relay.url, async (page) => {
    await expectText(page, "#headlines div:nth-child(2) b", "0");
    relay.discardStreamData();
    await server.submit(createLongRunningJob("later"));
    await expectText(page, "#headlines div:nth-child(2) b", "1");
    for (const notice of ["#silence", "#down", "#restart"]) assert.ok(await page.isHidden(notice), notice);
  });
});

test("the page reports that the server is down, and then that it has restarted", async (t) => {
  const firstServer = await startServer(["--grace-ms", "0"]);
  await firstServer.submit(createLongRunningJob("lost"));
  await withPage(browser, `${firstServer.url}/#/jobs`, async (page) => {
    await expectText(page, "#connection", "main port");
    await expectText(page, "#job-rows .badge", "running");
    firstServer.process.kill("SIGKILL");
    await page.waitForSelector("#down");
    await expectText(page, "#job-rows .badge", "unknown");
    await startTestServer(t, ["--port", String(firstServer.port), "--admin-port", "0", "--pool-size", "2"]);
    await expectText(page, "#toast", /has restarted/);
    await page.waitForSelector("#no-jobs");
    assert.ok(await page.isHidden("#down"));
    await page.click("nav >> text=Live");
    await expectText(page, ".threads", "0 of 2 threads at work");
    await page.waitForSelector("#restart");
  });
});

test("each tab prompts until it has a valid token, and shows no status before then", async (t) => {
  const token = "a-token-for-this-test";
  const server = await startTestServer(t, [], { env: { LOOPSCOPE_TOKEN: token } });
  await withPage(browser, `${server.url}/#/jobs`, async (page) => {
    await submitToken(page, "wrong");
    await page.waitForSelector("#token-wrong");
    assert.equal(await page.locator(".empty:visible, .banner:visible").count(), 0);
    await submitToken(page, "x".repeat(20_000));
    assert.ok(await page.isVisible("#token:invalid"));
    await page.reload();
    await submitToken(page, token);
    await page.waitForSelector("#no-jobs");
    await page.reload();
    await expectText(page, "#connection", "main port");

    const otherTab = await page.context().newPage();
    await otherTab.goto(server.url);
    await otherTab.waitForSelector("#token");
    assert.equal(await otherTab.textContent("#connection"), "connecting");
    await submitToken(otherTab, token);
    await expectText(otherTab, "#connection", "main port");
  });
});

test("a copied command references the token's variable, and omits its value", async (t) => {
  const token = "a-token-for-this-test";
  const server = await startTestServer(t, [], { env: { LOOPSCOPE_TOKEN: token }, headers: { Authorization: `Bearer ${token}` } });
  const id = await server.submit(["let in"]);
  const runScenario = async (page) => {
    await submitToken(page, token);
    await expectText(page, "#output", /let in/);
    await page.click("#copy-curl");
    await expectText(page, "#toast", /curl/);
    const command = await page.evaluate(() => navigator.clipboard.readText());
    assert.ok(command.includes('-H "Authorization: Bearer $LOOPSCOPE_TOKEN"') && !command.includes(token), command);
  };
  await withPage(browser, `${server.url}/#/jobs/${id}`, runScenario, { permissions: ["clipboard-read", "clipboard-write"] });
});

test("behind nginx, every page of the list comes from one replica, and its jobs can be cancelled", async (t) => {
  const replicas = await startReplicas(t);
  const nginx = await startNginx(t, formatUpstreams(replicas));
  const ids = [];
  for (const [index, replica] of replicas.entries()) {
    for (let i = 0; i < 60; i++) await replica.submit({ name: `of ${index}`, steps: [] });
    ids.push(await replica.submit(createLongRunningJob(`of ${index}`)));
  }
  await withPage(browser, `${nginx.url}/#/jobs`, async (page) => {
    await submitToken(page, TOKEN);
    await expectText(page, "#connection", "main port");
    await expectText(page, "#job-count", "1 to 50 of 61");
    await page.waitForSelector("#no-saved");
    const name = await page.textContent("#job-rows a");
    for (let iteration = 0; iteration < 3; iteration++) {
      await page.click("#jobs-next");
      await expectTexts(page, "#job-rows a", Array(11).fill(name));
      await page.click("#jobs-previous");
      await expectTexts(page, "#job-rows a", Array(50).fill(name));
    }
    const replicaIndex = Number(name.at(-1));
    await page.click("#job-rows >> text=Cancel");
    await expectValue(() => getJobStatus(replicas[replicaIndex], ids[replicaIndex]), "cancelled");

    await page.click("nav >> text=Live");
    for (let clickCount = 1; clickCount <= 2; clickCount++) {
      await page.click("#demo");
      const jobFragment = await waitUntil(async () => {
        const fragment = await page.evaluate(() => document.querySelector("#toast a")?.hash);
        return !ids.includes(fragment) && fragment;
      });
      ids.push(jobFragment);
      const isOnDisplayedReplica = (await replicas[replicaIndex].get(jobFragment.slice(1))).status === 200;
      await expectText(page, "#toast", isOnDisplayedReplica ? /for 20 seconds/ : /on another replica/);
    }
  });
});
