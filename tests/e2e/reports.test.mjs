// Tests ?format=text, chrome and node. order.test.mjs tests that an exported script preserves the callback order.
import assert from "node:assert/strict";
import { test } from "node:test";
import { subscribeToEvents } from "./support/events.mjs";
import { waitForResult } from "./support/results.mjs";
import { runScriptOnNode } from "./support/script.mjs";
import { FILES_DIR, startTestServer, waitUntil } from "./support/server.mjs";
import { FOREVER_MS, busy, createEndlessJob, fail, immediate, repeat, timeout } from "./support/steps.mjs";
import { startTestUpstream } from "./support/upstream.mjs";

const formatMs = (us) => (us / 1000).toFixed(3);

// Runs `job` once, and returns its result in each format.
async function fetchReports(server, job) {
  const id = await server.submit(job);
  const json = await waitForResult(server, id);
  const [text, chrome, node] = await Promise.all(
    ["text", "chrome", "node"].map((format) => server.admin.get(`/jobs/${id}?format=${format}`)),
  );
  const types = [text, chrome, node].map(({ headers }) => headers.get("content-type"));
  assert.deepEqual(types, ["text/plain; charset=utf-8", "application/json", "text/javascript; charset=utf-8"]);
  return { json, text: text.text, events: chrome.body.traceEvents, script: node.text };
}

test("reports", async (t) => {
  const upstream = await startTestUpstream(t);
  const server = await startTestServer(t, ["--root", FILES_DIR, ...upstream.allow]);
  const job = {
    name: "every op",
    seed: 5,
    steps: [
      "first",
      { op: "setInterval", ms: 1, times: 20 },
      { op: "nextTick", do: ["tick", "tock"] },
      { op: "queueMicrotask", do: [{ op: "choose", from: [{ do: [{ op: "respond" }] }] }] },
      { op: "close", do: [{ op: "readFileSync", path: "4k.txt" }, { op: "clear", id: "x" }] },
      { ...timeout(FOREVER_MS), id: "x" },
      repeat(6, { op: "work", ms: 2 }),
      immediate(busy(30)),
      {
        op: "promise",
        of: { op: "async", do: [{ op: "await", of: { op: "readFile", path: "4k.txt" } }, fail("boom")] },
        chain: [{ catch: [], return: { op: "httpGet", url: upstream.url } }, { then: [] }, { finally: ["last"] }],
      },
    ],
  };
  const { json, text, events, script } = await fetchReports(server, job);
  const [heading, timeline, summary] = text.trimEnd().split("\n\n").map((part) => part.split("\n"));

  await t.test("text: a row for each callback, with its lines below it, in aligned columns", () => {
    assert.deepEqual(heading.filter((line) => !/^(largest part|other parts): /.test(line)), [
      `job ${json.id} (every op): done after ${formatMs(json.duration_us)} ms, ${json.callbacks} callbacks, seed 5`,
    ]);
    const [titles, ...rows] = timeline;
    const output = [...json.output];
    json.trace.forEach(({ start_us, wait_us, run_us, tick, phase, op, step, logs }, index) => {
      const row = rows.shift();
      for (const [title, us] of [["start ms", start_us], ["wait ms", wait_us], ["run ms", run_us]]) {
        assert.ok(row.slice(0, titles.indexOf(title) + title.length).endsWith(` ${formatMs(us)}`), row);
      }
      assert.ok(row.slice(0, titles.indexOf("tick") + 4).endsWith(` ${tick}`), row);
      for (const [title, cell] of Object.entries({ phase, op, step })) {
        assert.ok(`${row} `.startsWith(`${cell} `, titles.indexOf(title)), row);
      }
      assert.equal(parseInt(row), index);
      assert.deepEqual(rows.splice(0, logs).map((line) => line.trim()), output.splice(0, logs).map((line) => `> ${line}`));
    });
    assert.deepEqual(rows, []);
  });

  await t.test("text: annotates lateness, attribution, pool times and I/O", () => {
    const { late_us, blocked_by } = json.trace.find(({ op }) => op === "setInterval");
    const attribution = `blocked for ${formatMs(blocked_by.us)} ms by ${blocked_by.step} of job ${json.id} (every op)`;
    assert.ok(text.includes(`late ${formatMs(late_us)} ms, ${attribution}\n`), text);
    assert.match(text, /readFile .* pool wait [\d.]+ ms, pool run [\d.]+ ms, delivery [\d.]+ ms, 4096 bytes/);
    assert.match(text, /httpGet .* 5 bytes, status 200/);
  });

  await t.test("text: ends with the count, p50 and p95 of each op's wait", () => {
    const expected = [...new Set(json.trace.map(({ op }) => op))].sort().map((name) => {
      const waits = json.trace.filter(({ op }) => op === name).map(({ wait_us }) => wait_us).sort((a, b) => a - b);
      const [p50, p95] = [50, 95].map((rank) => formatMs(waits[Math.ceil((waits.length * rank) / 100) - 1]));
      return [name, String(waits.length), p50, p95];
    });
    assert.deepEqual(summary.slice(1).map((row) => row.split(/ +/)), expected);
  });

  await t.test("text: reports why a job failed, and what was dropped", async () => {
    const overflowSteps = [{ op: "nextTick", times: 10_004, do: ["line"] }, immediate(fail("boom"))];
    const { text } = await server.post(overflowSteps, "?format=text");
    assert.match(text, /^job \S+: failed .*\nlargest part: .*\nother parts: .*\nerror thrown at \/steps\/1\/do\/0: boom\n/);
    assert.match(text, /\n6 more callbacks were not traced\n> line\n4 more lines were not kept\n/);
    assert.match((await server.post(["a", "b"], "?format=text&trace=false")).text, /callback\n\n> a\n> b\n$/);
  });

  const trackNames = new Map(events.filter(({ name }) => name === "thread_name").map(({ tid, args }) => [tid, args.name]));
  const slices = events.filter(({ ph }) => ph === "X");
  const loopSlices = slices.filter(({ tid }) => trackNames.get(tid) === "event loop");

  await t.test("chrome: the loop's track has the trace", () => {
    const output = [...json.output];
    assert.deepEqual(
      loopSlices.map(({ name, cat, ts, dur, args }) => [name, cat, Math.floor(ts), Math.floor(dur), args]),
      json.trace.map((entry) => [entry.op, entry.phase, entry.start_us, entry.run_us, { ...entry, output: output.splice(0, entry.logs) }]),
    );
  });

  await t.test("chrome: pool work has tracks of its own, and nothing overlaps on a track", () => {
    const poolSlices = slices.filter(({ tid }) => /^pool thread/.test(trackNames.get(tid)));
    assert.deepEqual(poolSlices.map(({ name }) => name).sort(), ["readFile", ...Array(6).fill("work")]);
    for (const track of trackNames.keys()) {
      const trackSlices = slices.filter(({ tid }) => tid === track).sort((a, b) => a.ts - b.ts);
      trackSlices.slice(1).forEach(({ ts }, previousIndex) => assert.ok(ts >= trackSlices[previousIndex].ts + trackSlices[previousIndex].dur - 0.001));
    }
  });

  await t.test("chrome: a flow event links each parent to its child", () => {
    const ends = new Map(events.filter(({ ph }) => ph === "f").map((end) => [end.id, end]));
    const starts = events.filter(({ ph }) => ph === "s");
    assert.equal(ends.size, starts.length);
    const flows = starts.filter(({ tid }) => tid === loopSlices[0].tid).map(({ id, ts }) => [ts, ends.get(id).ts]);
    assert.deepEqual(flows, loopSlices.slice(1).map(({ ts, args }) => [loopSlices[args.parent].ts, ts]));
  });

  await t.test("node: a kept job's script is the posted job's, and it runs", async () => {
    assert.equal(script, (await server.post(job, "?format=node")).text);
    assert.deepEqual(await runScriptOnNode(script), { status: "done", output: json.output });
  });

  await t.test("node: a kept job's script makes the choices that the job made", async () => {
    const randomSteps = [repeat(50, { op: "choose", from: [{ do: ["a"] }, { weight: 0.3, do: ["b"] }, { weight: 2, do: ["c"] }] })];
    for (const seed of [undefined, -1, Number.MAX_SAFE_INTEGER]) {
      const { json, script } = await fetchReports(server, { seed, steps: randomSteps });
      assert.deepEqual((await runScriptOnNode(script)).output, json.output);
    }
  });

  await t.test("node: a throw in a close callback ends the script immediately, as it ends the job", async () => {
    const { json, script } = await fetchReports(server, [{ op: "close", do: ["a", { op: "nextTick", do: ["b"] }, fail("boom")] }]);
    assert.deepEqual(await runScriptOnNode(script), { status: "failed", output: json.output });
  });

  await t.test("node: a simple job is exported without helper functions, and is not run", async () => {
    const { jobs } = await server.metrics();
    const steps = [timeout(FOREVER_MS, "timeout"), { op: "promise", chain: [{ then: ["promise"] }] }];
    const { text } = await server.post({ start: "script", steps }, "?format=node");
    const code = `
setTimeout(() => {
  console.log("timeout");
}, 600000);
Promise.resolve().then(() => {
  console.log("promise");
});
`;
    assert.ok(text.endsWith(code) && !text.includes("function"), text);
    assert.deepEqual((await server.metrics()).jobs, jobs);
  });

  await t.test("a job that is nested 64 deep works in each format", async () => {
    let [steps, pointer] = [["deepest"], ""];
    for (let depth = 0; depth < 64; depth++) {
      steps = [{ op: "promise", chain: [{ finally: steps }] }];
      pointer += `${depth ? "/finally" : "/steps"}/0/chain/0`;
    }
    const { json, text, events, script } = await fetchReports(server, steps);
    assert.deepEqual([json.trace.at(-1).step, events.findLast(({ ph }) => ph === "X").args.step], [pointer, pointer]);
    assert.ok(text.includes(pointer));
    assert.deepEqual((await runScriptOnNode(script)).output, ["deepest"]);
  });

  await t.test("respond uses the requested format", async () => {
    const respondingJob = createEndlessJob("early", "before", { op: "respond", status: 418 }, "after");
    const [textResponse, chromeResponse] = [await server.post(respondingJob, "?format=text"), await server.admin.post(respondingJob, "?format=chrome")];
    assert.deepEqual([textResponse.status, textResponse.text.match(/running|> \w+/g)], [418, ["running", "> before"]]);
    assert.deepEqual(chromeResponse.body.traceEvents.at(-1).args.output, ["before"]);
  });

  await t.test("an unknown format or flag value is rejected", async () => {
    for (const query of ["?format=xml", "?format=", "?trace=maybe", "?wait=soon"]) {
      assert.equal((await server.post([], query)).status, 400, query);
    }
  });
});

test("user-supplied text is escaped", async (t) => {
  const TEXT = '"\'\\`${process.exit(3)}*/ $ms %s%n\n\nevent: x\r\t\x1b[2J\x7f\x9b\u2028\u2029\u202e</script>é😀\\';
  const UNSAFE_CHARACTER = /[^\n -~é😀]/u;
  const server = await startTestServer(t, ["--root", FILES_DIR, "--slow-ms", "100"]);
  const reader = await subscribeToEvents(t, server.admin);
  const { json, text, events, script } = await fetchReports(server, {
    name: TEXT,
    steps: [
      TEXT,
      { ...timeout(FOREVER_MS), id: TEXT },
      { op: "clear", id: TEXT },
      { op: "promise", reject: TEXT, chain: [{ catch: [], return: { op: "readFile", path: TEXT } }, { catch: [fail(TEXT)] }] },
      immediate(),
      busy(300),
    ],
  });

  await t.test("in JSON", async () => {
    assert.deepEqual([json.name, json.output, json.error.message], [TEXT, [TEXT], TEXT]);
    assert.equal(json.trace[1].blocked_by.name, TEXT);
    assert.equal((await server.get("/jobs")).body.jobs[0].name, TEXT);
    assert.equal((await server.metrics()).slow.find(({ job }) => job === json.id).name, TEXT);
    assert.ok((await server.run([{ op: "readFile", path: TEXT }])).error.message.includes(TEXT));
  });

  await t.test("in the timeline", () => {
    assert.doesNotMatch(text, UNSAFE_CHARACTER);
    assert.doesNotMatch(text, /^event/m);
    assert.match(text, /> "'\\`\$\{process.exit\(3\)\}\*\/ \$ms %s%n\\n\\nevent: x\\r\\t\\u001b\[2J.*é😀/);
  });

  await t.test("in the Chrome trace", () => {
    assert.deepEqual([events[0].args.name, events.find(({ ph }) => ph === "X").args.output], [TEXT, [TEXT]]);
  });

  await t.test("in the script", async () => {
    assert.doesNotMatch(script, UNSAFE_CHARACTER);
    assert.deepEqual(await runScriptOnNode(script), { status: "failed", output: TEXT.split("\n") });
  });

  await t.test("in events", async () => {
    const names = new Map();
    while (names.size < 2) {
      const { type, data } = await reader.next();
      if ([data.id, data.job].includes(json.id)) names.set(type, data.name);
    }
    assert.deepEqual(Object.fromEntries(names), { job: TEXT, stall: TEXT });
  });

  await t.test("in the log", async () => {
    await waitUntil(async () => {
      await server.run({ name: TEXT, steps: [busy(110)] });
      return server.log().includes("</script>é😀");
    });
    assert.doesNotMatch(server.log(), UNSAFE_CHARACTER);
    assert.match(server.log(), /^(stall: .*\n)+$/);
  });
});
