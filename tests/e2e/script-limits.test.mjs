// Tests that limits stop any script, and that the server reports a blocking script's source location.
import assert from "node:assert/strict";
import { test } from "node:test";
import { SANITIZED, startTestServer, waitUntil } from "./support/server.mjs";
import { getAllocatedBytes } from "./support/usage.mjs";

// Each script would run for minutes or indefinitely. The first few never return from a built-in to the interpreter.
const ENDLESS_SCRIPTS = {
  "a search in a string": "'a'.repeat(4e6).indexOf('a'.repeat(2e6) + 'b')",
  "a sparse join": "const list = []; list.length = 2 ** 32 - 1; for (;;) list.join('')",
  "a regexp": "/(a+)+$/.test('a'.repeat(60) + 'b')",
  "JSON.parse": "const text = JSON.stringify(Array(2e4).fill({ a: 1 })); for (;;) JSON.parse(text)",
  "a BigInt's digits": "for (;;) (7n ** 300000n).toString()",
  "a loop": "for (;;);",
  "a loop with a finally": "for (;;) try { for (;;); } catch {} finally { console.log('went on') }",
  "an executor": "for (;;) new Promise(() => { for (;;); })",
  microtasks: "(async () => { for (;;) await 0 })()",
  nextTicks: "(function again() { process.nextTick(again) })()",
  "recursion that catches its overflow": "(function f() { try { f() } catch { f() } })()",
  "the getter of a thrown value": "throw { get stack() { for (;;); } }",
  "an exit handler": "process.on('exit', () => { for (;;); })",
  "an uncaughtException handler": "process.on('uncaughtException', () => { for (;;); }); null.x",
  "the local time": "for (;;) new Date().toString()",
};

// ThreadSanitizer defers a signal until the thread next calls the C library, which these scripts never do.
const SIGNAL_DEPENDENT_CASES = ["a search in a string", "a sparse join"];
const cases = Object.entries(ENDLESS_SCRIPTS).filter(([name]) => process.env.TEST_SANITIZE !== "thread" || !SIGNAL_DEPENDENT_CASES.includes(name));

const isMemoryReleased = async (server) => getAllocatedBytes((await server.metrics()).memory) < 1024 * 1024;

test("a deadline stops", async (t) => {
  const server = await startTestServer(t, ["--scripts"]);
  for (const [name, body] of cases) {
    await t.test(name, async () => {
      const { error, exit_code, output } = await server.run(body, "?deadline_ms=100&trace=false");
      assert.deepEqual([error.code, exit_code, output], ["deadline", 1, []]);
    });
  }
  assert.deepEqual((await server.run("console.log(new Date(0).getFullYear() > 0)")).output, ["true"]);
  assert.ok(await isMemoryReleased(server));
});

test("a cancellation stops a script that blocks its loop, and the admin port reports its stack", async (t) => {
  const server = await startTestServer(t, ["--scripts", "--max-block-ms", "600000"]);
  for (const [, endless] of cases.slice(0, cases.findIndex(([name]) => name === "a loop") + 1)) {
    const id = await server.admin.submit(`function inner() {\n${endless}\n}\nsetImmediate(function outer() {\n  inner();\n});`);
    const stall = await waitUntil(async () => (await server.admin.metrics()).stalls.find(({ job, stack }) => job === id && stack));
    assert.equal(stall.step, "main.js:4:14");
    assert.match(stall.stack.join(), /^inner \(main\.js:2:\d+\),outer \(main\.js:5:3\)$/);
    await server.admin.request("POST", `/jobs/${id}/cancel`);
    await waitUntil(async () => (await server.admin.get(`/jobs/${id}`)).body.status === "cancelled");
  }
});

test("--max-block-ms stops a blocking script, and the error has its stack", async (t) => {
  const server = await startTestServer(t, ["--scripts", "--max-block-ms", "100"]);
  const { error } = await server.run("function spin() {\n  for (;;);\n}\nspin();");
  assert.deepEqual([error.code, error.stack], ["blocked", ["spin (main.js:2:11)", "main.js:4:1"]]);
});

test("a slow callback or drain reports its most sampled stack, and is identified as the blocker", async (t) => {
  const server = await startTestServer(t, ["--scripts"]);
  const prelude = `const spin = (name) => eval(\`(function \${name}(ms) {
      for (const end = Date.now() + ms; Date.now() < end; );
    })\`);
    const [brief, long] = [spin("brief"), spin("long")];
    const text = JSON.stringify(Array(2e4).fill(1.5));
    function parse(ms) { for (const end = Date.now() + ms; Date.now() < end; ) JSON.parse(text); }
    setTimeout(() => {}, 100);\n`;
  for (const [body, expectedTopFrame, hasTraceStack] of [
    ["brief(60); long(300); brief(60);", /^long /, 1],
    ["long(60); parse(300); long(60);", /^parse \(main\.js:6:85\)/, 1],
    ["(async () => { for (let n = 0; n < 100; n++) { await 0; brief(1); long(5); } })();", /^long /, 0],
  ]) {
    const { id, trace } = await server.run(`${prelude}setImmediate(() => { ${body} });`);
    const [slow] = (await server.metrics()).slow.filter(({ job }) => job === id).sort((a, b) => b.us - a.us);
    assert.match(slow.stack[0], expectedTopFrame, body);
    if (hasTraceStack) assert.deepEqual(trace.find(({ op }) => op === "setImmediate").stack, slow.stack);
    assert.match(trace.at(-1).blocked_by.step, /^main\.js:8:/);
  }
});

test("a script's heap counts toward its job's memory", async (t) => {
  const server = await startTestServer(t, ["--scripts", "--max-memory-mb", "64"]);
  const concurrentJobId = await server.submit("const kept = Array(1e5).fill(1); setInterval(() => kept, 10)");
  for (const body of [
    "const all = []; for (;;) try { all.push({ n: all.length }) } catch {}",
    "const all = []; for (;;) all.push(new Uint8Array(1e6))",
    "'x'.repeat(2 ** 29)",
    "for (;;) setTimeout(() => {}, 60000)",
    "for (;;) Promise.reject()",
    "for (;;) queueMicrotask(Object)",
  ]) {
    assert.equal((await server.run(body)).error.code, "memory", body);
  }
  const garbageScript = "for (let n = 0; n < 2000; n++) { const cycle = { bytes: new Uint8Array(1e5) }; cycle.self = cycle }";
  assert.equal((await server.run(garbageScript)).status, "done");
  // After a garbage collection that frees nothing, the next is deferred, but it must run before new garbage exceeds the quota.
  for (const retainedCount of [40, 70, 100]) {
    const retainingScript = `const all = Array.from({ length: ${retainedCount} }, () => new Uint8Array(1e5)); ${garbageScript}`;
    assert.equal((await server.run(retainingScript)).status, "done", retainingScript);
  }
  assert.ok(getAllocatedBytes((await server.metrics()).memory) > 1e5 * 16);
  assert.equal((await server.request("POST", `/jobs/${concurrentJobId}/cancel`)).body.status, "cancelled");
  assert.ok(await isMemoryReleased(server));
});

test("deep recursion throws a RangeError at about the same depth as in Node.js", async (t) => {
  const server = await startTestServer(t, ["--scripts"]);
  const { output } = await server.run("let depth = 0; try { (function f() { depth++; f() })() } catch (e) { console.log(e.name); console.log(depth) }");
  assert.equal(output[0], "RangeError");
  assert.ok(Number(output[1]) > (SANITIZED ? 500 : 11_000), output[1]);
  assert.equal((await server.post("(".repeat(500_000))).status, 400);
});

test("a script that cannot be compiled within the limits is rejected", async (t) => {
  const names = Array.from({ length: 70_000 }, (_, n) => `v${n}`);
  const slow = await (await startTestServer(t, ["--scripts", "--max-block-ms", "1"])).post(`f(${names});`.repeat(2));
  assert.deepEqual([slow.status, /to compile/.test(slow.body.detail)], [413, true]);
  const large = await (await startTestServer(t, ["--scripts", "--max-memory-mb", "1"])).post("console.log(1)");
  assert.deepEqual([large.status, /--max-memory-mb/.test(large.body.detail)], [413, true]);
});
