// Tests a script as a job: how it is distinguished from JSON, its settings, its result and its source locations.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { runOnNode, runOnServer } from "./support/scripts.mjs";
import { REPO_DIR, startTestServer, waitUntil } from "./support/server.mjs";

const joinLines = (...parts) => parts.join("\n");
const createContentTypeOptions = (type) => ({ headers: { "content-type": type } });
const FORM_OPTIONS = createContentTypeOptions("application/x-www-form-urlencoded");

test("without --scripts, a script is rejected with status 403 and the option's name", async (t) => {
  const server = await startTestServer(t);
  for (const response of [await server.post("console.log(1)"), await server.post("[1]", "", createContentTypeOptions("text/javascript"))]) {
    assert.equal(response.status, 403);
    assert.match(response.body.detail, /--scripts/);
  }
});

test("a request body", async (t) => {
  const server = await startTestServer(t, ["--scripts"]);
  const getOutput = async (...request) => (await server.post(...request)).body.output;
  async function expectBadRequest(...request) {
    const { status, body } = await server.post(...request);
    assert.equal(status, 400, JSON.stringify(body));
    return body;
  }

  await t.test("is detected as JavaScript from its first character, its Content-Type or the type parameter", async () => {
    const bracketed = "[1, 2].forEach((n) => console.log(n))";
    assert.deepEqual(await getOutput("console.log(1)", "", createContentTypeOptions("application/json")), ["1"]);
    assert.deepEqual(await getOutput(bracketed, "", createContentTypeOptions("Text/JavaScript; charset=utf-8")), ["1", "2"]);
    assert.deepEqual(await getOutput(bracketed, "?type=commonjs"), ["1", "2"]);
    assert.match((await expectBadRequest(bracketed)).detail, /not JSON.*type=commonjs/);
    assert.match((await expectBadRequest('// why\n{"steps": []}')).detail, /not JSON: a comment/);
    assert.deepEqual(await getOutput('// why\n{ console.log("block") }'), ["block"]);
  });

  await t.test("is CommonJS unless it parses only as a module", async () => {
    const order = "Promise.resolve().then(() => console.log('p')); process.nextTick(() => console.log('t'));";
    assert.deepEqual(await getOutput(order), ["t", "p"]);
    assert.deepEqual(await getOutput(`${order} console.log(this)`, "?type=module"), ["undefined", "t", "p"]);
    assert.deepEqual(await getOutput(`${order} export {};`), ["p", "t"]);
    assert.deepEqual(await getOutput("console.log(await 1)"), ["1"]);
    assert.deepEqual(await getOutput("console.log(this === module.exports); return; console.log(0)"), ["true"]);
    assert.equal((await expectBadRequest("export {}", "?type=commonjs")).line, 1);
  });

  await t.test("produces the same result with any line ending, BOM or shebang, and must be UTF-8", async () => {
    const baseline = joinLines("// é", "setImmediate(function a() {", "  console.log(`x", "y`);", "}); // end");
    const summarizeResult = ({ output, trace }) => [output, trace.map(({ step }) => step)];
    const expected = [["x", "y"], ["main.js:1:1", "main.js:2:14"]];
    const variants = [baseline, `\ufeff${baseline}`, `${baseline}\n\n`, baseline.replace("// é", "#!/usr/bin/env node")];
    for (const body of [...variants, baseline.replaceAll("\n", "\r\n"), baseline.replaceAll("\n", "\r")]) {
      assert.deepEqual(summarizeResult(await server.run(body)), expected, JSON.stringify(body));
    }
    assert.match((await expectBadRequest(Buffer.from(`\ufeff${baseline}`, "utf16le"))).detail, /UTF-16/);
    assert.match((await expectBadRequest(Buffer.from(`\n${baseline}`, "latin1"))).detail, /Line 2 .* UTF-8/);
  });

  await t.test("is rejected with the source location of a syntax error, and is not run", async () => {
    for (const [body, line, column, expectedDetail] of [
      [joinLines("console.log(1);", "let 'é😀' = ;"), 2, 5, /not valid JavaScript/],
      [joinLines("let a = 'é😀', b = ;"), 1, 20, /unexpected token/],
      [joinLines("import x from 'x';", "x(;"), 2, 3, /unexpected token/],
      [joinLines("if (1) {", "  go();"), 2, 8, /ends too soon/],
      [joinLines("go();", "}", "go();"), 2, 1, /'}'/],
      [joinLines("if (a) {", "}}"), 2, 2, /'}'/],
      [joinLines("", "function f(ms: number) {}"), 2, 14, /TypeScript/],
      [joinLines("const n: number = 1;"), 1, 8, /TypeScript/],
      [joinLines("interface A { a: string }"), 1, 11, /TypeScript/],
      [joinLines("", "```js", "go();", "```"), 2, 1, /Markdown fence/],
    ]) {
      const problem = await expectBadRequest(body);
      assert.match(problem.detail, expectedDetail, body);
      assert.deepEqual([problem.line, problem.column], [line, column], body);
    }
    assert.doesNotMatch((await expectBadRequest("f({ a: B, c: })")).detail, /TypeScript/);
    assert.match((await expectBadRequest("examples/hello.js")).detail, /put @ before/);
  });

  await t.test("is rejected if curl -d has stripped the newline that ends a comment", async () => {
    for (const body of ["// hello console.log(1)", "console.log(1); // a console.log(2);", "f(() => { // a go(); })"]) {
      assert.match((await expectBadRequest(body, "", FORM_OPTIONS)).detail, /--data-binary/, body);
    }
    assert.deepEqual(await getOutput("console.log('http://a', /\\//.test('/')) /* // */", "", FORM_OPTIONS), ["http://a true"]);
    assert.deepEqual(await getOutput("console.log(1) // fine\n", "", FORM_OPTIONS), ["1"]);
  });

  await t.test("takes its settings from the query, as a JSON job does", async () => {
    const randomScript = "console.log(Math.random())";
    const [first, repeated, other] = await Promise.all([7, 7, 8].map((seed) => server.run(randomScript, `?seed=${seed}`)));
    assert.deepEqual([first.output, first.seed], [repeated.output, 7]);
    assert.notDeepEqual(first.output, other.output);
    const env = await getOutput("console.log({ ...process.env })", "?env.A=%C3%A9+1&env.a=x%3Dy&env.EMPTY=");
    assert.deepEqual(env, ["{ A: 'é 1', a: 'x=y', EMPTY: '' }"]);
    for (const job of ["setTimeout(() => {}, 60000)", { name: "old", steps: [{ op: "setTimeout", ms: 60_000 }] }]) {
      const { name, error, exit_code, trace } = await server.run(job, "?name=a%20b&deadline_ms=20&start=request");
      assert.deepEqual([name, error.code, exit_code, trace[0].phase], ["a b", "deadline", 1, "poll"]);
    }
    assert.equal((await server.run("1")).trace[0].phase, "script");
    for (const query of ["seed=x", "seed=", "deadline_ms=0", "type=ts", "start=now", "env.A", "env.A=1&env.A=2", "name=%ff", "env.A=%00"]) {
      await expectBadRequest("1", `?${query}`);
    }
  });

  await t.test("is returned unchanged with format=node", async () => {
    const body = "\ufeff#!/bin/node\r\nconsole.log('é')";
    const response = await fetch(`${server.url}/jobs?format=node`, { method: "POST", body });
    assert.deepEqual(Buffer.from(await response.arrayBuffer()), Buffer.from(body));
  });
});

test("a script's result", async (t) => {
  const server = await startTestServer(t, ["--scripts"]);

  await t.test("has a trace entry with a source location for every callback and microtask", async () => {
    const { trace, output } = await server.run(
      joinLines(
        "async function load() {",
        "  const word = 'é😀' + await new Promise((done) =>",
        "    setTimeout(done,",
        "      1, '!'));",
        "  console.log(word);",
        "  for await (const n of [1]) process.nextTick(tick.bind(null));",
        "}",
        "function tick() { setImmediate(() => {}); }",
        "load().catch(() => {}).finally(function last() {});",
        "queueMicrotask(() => Promise.reject().catch(function caught() {}));",
      ),
    );
    const entries = trace.map(({ op, step, function: name, scheduled_at, parent }) =>
      [op, step, name, scheduled_at, parent].join(" ").replaceAll("main.js:", ""),
    );
    assert.deepEqual(output, ["é😀!"]);
    assert.deepEqual(entries.slice(0, 5), [
      "main 1:1   ",
      "queueMicrotask 10:16  10:1 0",
      "catch 10:45 caught 10:39 1",
      "setTimeout 3:5  3:5 0",
      "await 2:24 load 3:5 3",
    ]);
    const findLastEntry = (op) => entries.findLast((line) => line.startsWith(`${op} `));
    assert.match(findLastEntry("await"), /^await 6:\d+ load/);
    assert.match(findLastEntry("finally"), /^finally 9:32 last/);
    assert.match(findLastEntry("nextTick"), /^nextTick 8:1 tick 6:38/);
    assert.match(findLastEntry("setImmediate"), /^setImmediate 8:32 {2}8:19/);
    for (const op of ["passThrough", "thenable", "resolve", "afterFinally"]) assert.ok(findLastEntry(op), op);
  });

  await t.test("is counted in the same queue metrics as a JSON job", async () => {
    const getQueueTotals = async () => {
      const { queues } = await server.metrics();
      return [queues.next_tick, queues.microtask, queues.timers, queues.immediate].map(({ total }) => total);
    };
    const before = await getQueueTotals();
    await server.run("process.nextTick(async () => { await 1; await 2; setTimeout(setImmediate, 1, () => {}) })");
    assert.deepEqual((await getQueueTotals()).map((total, i) => total - before[i]), [1, 2, 1, 1]);
  });

  await t.test("includes each entry's source line in the text format, without control characters", async () => {
    const body = joinLines("const f = { ['a\\u001b\"']() { console.log('\\u001b[2J') } };", "setImmediate(Object.values(f)[0]); // \u001b");
    const { text } = await server.post(body, "?format=text");
    assert.match(text, /setImmediate +main\.js:1:\d+\n +\| const f = /);
    assert.ok(!text.includes("\u001b"));
    assert.equal((await server.run(body)).trace[1].function, "a??");
    assert.equal((await server.post(body, "?format=chrome")).body.traceEvents.at(-3).args.function, "a??");
  });

  await t.test("has one string per output line, regardless of how the line was written", async () => {
    const body = `process.stdout.write("a"); console.error("b\\n\\nc"); process.stdout.write("\\ud800");
      setImmediate(() => process.stderr.write("e\\0"))`;
    const { output, trace } = await server.run(body);
    assert.deepEqual([output, trace.map(({ logs }) => logs)], [["ab", "", "c", "\ufffde\0"], [4, 0]]);
    const many = await server.run("for (let n = 0; n < 10005; n++) { process.stdout.write('x'); console.log(n) }");
    assert.deepEqual([many.output.length, many.output.at(-1), many.output_dropped], [10_000, "x9999", 5]);
  });

  await t.test("reports the cause, source location and exit code of a failure", async () => {
    for (const [body, exit_code, error] of [
      [
        joinLines("class Odd extends Error { name = 'Odd'; constructor(m) { super(m) } }", "const f = () => { throw new Odd('no') };", "setImmediate(() => f())"),
        1,
        { code: "thrown", message: "Odd: no", step: "main.js:2:25", stack: ["f (main.js:2:25)", "main.js:3:20"] },
      ],
      ["\nsetImmediate(() => { throw { a: 1 } })", 1, { code: "thrown", message: "{ a: 1 }", step: "main.js:2:14" }],
      ["\n\nprocess.exit(259)", 3, { code: "exit", message: "The script exited with code 3.", step: "main.js:3:9" }],
      ["process.exitCode = 2", 2, { code: "exit", message: "The script exited with code 2.", step: "main.js:1:1" }],
      [
        "Promise.reject(new RangeError('r'))",
        1,
        { code: "unhandled_rejection", message: "RangeError: r", step: "main.js:1:16", stack: ["main.js:1:16"] },
      ],
    ]) {
      const result = await server.run(body);
      assert.deepEqual([result.status, result.exit_code, result.error], ["failed", exit_code, error], body);
    }
    const early = await server.run("setTimeout(() => console.log('never'), 60000); process.exit(0)");
    assert.deepEqual([early.status, early.exit_code, early.output], ["done", 0, []]);
    assert.equal((await server.run("await new Promise(() => {})")).exit_code, 13);
  });

  await t.test("has errors and numbers as in Node.js", async () => {
    const body = `
      const first = (error) => error.stack.split("\\n")[0];
      const error = new Error("a");
      error.message = "b";
      console.log(first(error), first(Object.freeze(new TypeError("c"))), Object.keys(error));
      for (const fault of [() => null.x, () => { const c = 1; c = 2 }, () => { late; let late }, function f() { f() }]) {
        try { fault() } catch (error) { console.log(first(error)) }
      }
      console.log(-300n < -1000, -3000n < -1000, 300n < 1000)`;
    assert.deepEqual(await runOnServer(server, body), runOnNode(body));
  });

  await t.test("contains only the bytes within a resized buffer's current length", async () => {
    const body = `const buffer = new ArrayBuffer(4096, { maxByteLength: 8192 }), view = new Uint8Array(buffer).fill(97);
      buffer.resize(2); process.stdout.write(view)`;
    assert.deepEqual((await server.run(body)).output, ["aa"]);
  });

  await t.test("omits warnings once the script removes the warning listeners", async () => {
    const warn = "process.emitWarning('odd')";
    assert.equal((await server.run(warn)).output[0], "(node:1) Warning: odd");
    assert.deepEqual((await server.run(`process.removeAllListeners('warning'); ${warn}`)).output, []);
  });

  await t.test("is isolated from earlier scripts and from the server's environment", async () => {
    await server.run("globalThis.left = 1; Array.prototype.push = console.log = process.env.left = require('events').left = 0");
    const body = "console.log(typeof left, [].push(1), process.env, require('events').left, process.argv, process.cwd())";
    assert.deepEqual((await server.run(body)).output, ["undefined 1 {} undefined [ 'node', '/main.js' ] /"]);
  });

  await t.test("names the unsupported API that the script used", async () => {
    for (const [body, name] of [
      ["require('node:net')", "net"],
      ["new Intl.NumberFormat()", "Intl.NumberFormat"],
      ["new MessageChannel()", "MessageChannel"],
      ["process.memoryUsage()", "process.memoryUsage"],
      ["Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1)", "Atomics.wait"],
    ]) {
      assert.match((await server.run(body)).error.message, new RegExp(`loopscope lacks .*${name}`));
    }
  });

  await t.test("has status done for each example", async () => {
    const names = fs.readdirSync(path.join(REPO_DIR, "examples")).filter((name) => name.endsWith(".js"));
    assert.ok(names.length >= 8);
    for (const name of names) {
      const { status, output, error } = await server.run(fs.readFileSync(path.join(REPO_DIR, "examples", name)));
      assert.deepEqual([status, output.length > 0], ["done", true], `${name}: ${error?.message}`);
    }
  });
});

test("?stacks=true returns the call stack that started each output line, up to a limit", async (t) => {
  const server = await startTestServer(t, ["--scripts"]);
  const script = 'function say(text) { process.stdout.write(text); }\nsay("a\\nb");\nsay("c\\n");\nsetImmediate(console.log, "d");';
  const { output, output_stacks } = await server.run(script, "?stacks=true");
  const frames = ["say (main.js:1:37)", "main.js:2:1"];
  assert.deepEqual([output, output_stacks], [["a", "bc", "d"], [frames, frames, []]]);
  assert.equal((await server.run(script)).output_stacks, undefined);
  const deep = await server.run("(function deeper(n) { n ? deeper(n - 1) : console.log('x'); if (n > 20 && n % 2) for (let i = 0; i < 99; i++) console.log(i); })(200)", "?stacks=true");
  assert.ok(deep.status === "done" && deep.output_stacks.length > 1000 && deep.output_stacks.length < deep.output.length);
});

test("a repeatedly posted script has the same output each time, and its memory is then released", async (t) => {
  const server = await startTestServer(t, ["--scripts", "--slow-log", "0"]);
  const getUsedBytes = async () => (await server.metrics()).memory.used_bytes;
  const before = await getUsedBytes();
  for (let n = 0; n < 60; n++) {
    const type = n < 40 || n % 2 ? "commonjs" : "module";
    const { output } = await server.run("globalThis.n = (globalThis.n ?? 0) + 1; console.log({ n }, typeof require, process.env.k)", `?type=${type}&env.k=${n}`);
    assert.deepEqual(output, [`{ n: 1 } ${type === "module" ? "undefined" : "function"} ${n}`]);
  }
  await waitUntil(async () => (await getUsedBytes()) < before + 200_000);
});
