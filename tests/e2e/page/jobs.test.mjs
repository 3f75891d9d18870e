// The Jobs view: the job list and the saved jobs.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { startTestServer } from "../support/server.mjs";
import { createLongRunningJob, expectText, expectTexts, expectValue, getJobStatus, launchBrowser, recordMutatingRequests, withPage } from "./browser.mjs";

let browser;
before(async () => (browser = await launchBrowser()));
after(() => browser.close());

const formatRowSelector = (id) => `#job-rows tr:has(code:text-is("${id}"))`;
const describeFocusedElement = (page) =>
  page.evaluate(() => `${document.activeElement.closest("tr")?.querySelector("a").text}: ${document.activeElement.tagName}`);

async function getCentre(page, selector) {
  const { x, y, width, height } = await page.locator(selector).boundingBox();
  return [x + width / 2, y + height / 2];
}

test("each job has its own link, and can be cancelled and forgotten", async (t) => {
  const server = await startTestServer(t);
  await server.post({ name: "untraced", steps: ["a", "b"] }, "?wait=false&trace=false");
  const id = await server.submit(createLongRunningJob("endless"));
  await withPage(browser, `${server.url}/#/jobs`, async (page) => {
    await page.click("#job-rows >> text=untraced");
    await expectText(page, "#output", /a.*b/s);
    await page.goBack();
    await page.click(`${formatRowSelector(id)} >> text=Cancel`);
    await expectText(page, "#toast", `Cancelled endless (${id}).`);
    await page.click(`${formatRowSelector(id)} >> text=Forget`);
    await expectText(page, "#toast", `Forgot endless (${id}).`);
    await expectText(page, `${formatRowSelector(id)} .badge`, "forgotten");
    await page.mouse.move(0, 0);
    await expectTexts(page, "#job-rows a", ["untraced"]);
    assert.equal((await server.get(`/jobs/${id}`)).status, 404);
  });
});

test("a second Cancel, or a Cancel after the job has finished, preserves the result", async (t) => {
  const server = await startTestServer(t);
  const [cancelledTwiceId, cancelledLateId] = [await server.submit(createLongRunningJob("twice")), await server.submit(createLongRunningJob("late"))];
  await withPage(browser, `${server.url}/#/jobs`, async (page) => {
    const mutatingRequests = recordMutatingRequests(page);
    const clickPoint = await getCentre(page, `${formatRowSelector(cancelledTwiceId)} >> text=Cancel`);
    await page.mouse.click(...clickPoint);
    await expectText(page, `${formatRowSelector(cancelledTwiceId)} .badge`, "cancelled");
    await page.mouse.click(...clickPoint);
    await page.route("**/cancel", async (route) => {
      await server.request("POST", `/jobs/${cancelledLateId}/cancel`);
      await route.continue();
    });
    await page.click(`${formatRowSelector(cancelledLateId)} >> text=Cancel`);
    await expectText(page, `${formatRowSelector(cancelledLateId)} .badge`, "cancelled");
    assert.deepEqual([...mutatingRequests], [cancelledTwiceId, cancelledLateId].map((id) => `POST /jobs/${id}/cancel`));
    for (const id of [cancelledTwiceId, cancelledLateId]) assert.deepEqual((await server.get(`/jobs/${id}`)).body.output, ["began"]);
  });
});

test("a double click affects one job, and hovered rows do not move", async (t) => {
  const server = await startTestServer(t, ["--workers", "2"]);
  const ids = [];
  for (const name of ["a", "b", "c"]) ids.push(await server.submit(createLongRunningJob(name)));
  await withPage(browser, `${server.url}/#/jobs`, async (page) => {
    const mutatingRequests = recordMutatingRequests(page);
    await page.dblclick(`${formatRowSelector(ids[2])} >> text=Cancel`, { delay: 100 });
    await page.dblclick(`${formatRowSelector(ids[2])} >> text=Forget`, { delay: 100 });
    await server.submit(createLongRunningJob("new"));
    await server.submit(createLongRunningJob("newer"));
    await expectText(page, "#job-count", "1 to 4 of 4");
    await expectText(page, "#job-note", /Held still/);
    await expectTexts(page, "#job-rows a", ["c", "b", "a"]);
    assert.deepEqual([...mutatingRequests], [`POST /jobs/${ids[2]}/cancel`, `DELETE /jobs/${ids[2]}`]);
    await page.mouse.move(0, 0);
    await expectTexts(page, "#job-rows a", ["newer", "new", "b", "a"]);
  });
});

test("a click just after a new job shifts the rows is ignored, and a toast reports it", async (t) => {
  const server = await startTestServer(t);
  await server.submit(createLongRunningJob("read"));
  await withPage(browser, `${server.url}/#/jobs`, async (page) => {
    const clickPoint = await getCentre(page, "#job-rows >> text=Cancel");
    await page.evaluate(([x, y]) => {
      const dispatchClick = () => document.elementFromPoint(x, y).dispatchEvent(new MouseEvent("click", { bubbles: true, detail: 1 }));
      new MutationObserver(dispatchClick).observe(document.querySelector("#job-rows"), { childList: true });
    }, clickPoint);
    const newJobId = await server.submit(createLongRunningJob("newcomer"));
    await expectText(page, "#toast", "The list had just moved, so nothing was done.");
    assert.equal(await getJobStatus(server, newJobId), "running");
  });
});

test("the focus stays in its row when jobs finish, and is not lost after Cancel or Forget", async (t) => {
  const server = await startTestServer(t);
  const ids = [];
  for (const name of ["a", "b", "c"]) ids.push(await server.submit(createLongRunningJob(name)));
  await withPage(browser, `${server.url}/#/jobs`, async (page) => {
    await page.focus(`${formatRowSelector(ids[1])} >> text=Cancel`);
    await server.request("POST", `/jobs/${ids[2]}/cancel`);
    await expectTexts(page, "#job-rows a", ["b", "a", "c"]);
    assert.equal(await describeFocusedElement(page), "b: BUTTON");
    await page.keyboard.press("Enter");
    await expectTexts(page, "#job-rows a", ["a", "b", "c"]);
    assert.equal(await describeFocusedElement(page), "b: A");
    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    await expectTexts(page, "#job-rows a", ["a", "c"]);
    assert.equal(await describeFocusedElement(page), "c: A");
  });
});

test("the 42nd of 300 jobs is found by search and by paging, and jobs are filtered and sorted", async (t) => {
  const server = await startTestServer(t);
  await server.submit({ name: "slowest", steps: [{ op: "setTimeout", ms: 1500, do: [{ op: "throw", message: "late" }] }] });
  await expectValue(async () => (await server.metrics()).jobs.failed, 1);
  const ids = [];
  for (let number = 1; number <= 300; number++) ids.push(await server.submit({ name: `Job ${number} & co`, steps: [] }));
  await withPage(browser, `${server.url}/#/jobs`, async (page) => {
    for (let firstRowNumber = 1; firstRowNumber < 251; firstRowNumber += 50) {
      await expectText(page, "#job-count", `${firstRowNumber} to ${firstRowNumber + 49} of 301`);
      await page.click("#jobs-next");
    }
    await page.waitForSelector(formatRowSelector(ids[41]));
    for (const [search, names] of [["job 42 &", ["Job 42 & co"]], ["nothing", []], [ids[299], ["Job 300 & co"]]]) {
      await page.getByLabel("Search").fill(search);
      await expectTexts(page, "#job-rows a", names);
      assert.equal(await page.isVisible("#no-matches"), !names.length);
    }
    await page.getByLabel("Search").fill("");
    await page.selectOption("[name=sort]", "Slowest first");
    await expectText(page, "#job-rows a", "slowest");
    await page.selectOption("[name=status]", "Failed");
    await expectTexts(page, "#job-rows a", ["slowest"]);

    const [{ time_us, duration_us }] = (await server.get("/jobs?status=failed")).body.jobs;
    const [bar, timersSegment] = await Promise.all(
      [".time-bar", '[data-part="timers"]'].map((selector) => page.locator(`#job-rows ${selector}`).boundingBox()),
    );
    assert.ok(Math.abs(timersSegment.width / bar.width - time_us.timers / duration_us) < 0.05);
  });
});

test("a saved job is run once by a double click, and opens with its trace", async (t) => {
  const server = await startTestServer(t);
  await server.request("PUT", "/saved/greet", { body: '{"steps": ["hello"]}' });
  await withPage(browser, `${server.url}/#/jobs`, async (page) => {
    await page.getByLabel("Run greet").dblclick();
    await expectText(page, "#output", /hello/);
    await expectText(page, "#counter", /1 of 1/);
    const { jobs } = (await server.get("/jobs")).body;
    assert.deepEqual(jobs.map(({ id }) => `${server.url}/#/jobs/${id}`), [page.url()]);
  });
});
