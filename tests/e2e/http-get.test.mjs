// Tests httpGet against servers that the test starts on loopback.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { rootCertificates } from "node:tls";
import { connect } from "./support/raw.mjs";
import { createTempDirectory } from "./support/temp-directory.mjs";
import { BINARY, SANITIZED, startTestServer, startServer, waitUntil } from "./support/server.mjs";
import { busy, createEndlessJob, fail, immediate, repeat, timeout } from "./support/steps.mjs";
import { runWithTimeScale } from "./support/time-scale.mjs";
import { checkTrace } from "./support/trace.mjs";
import { startTestUpstream } from "./support/upstream.mjs";
import { getAllocatedBytes, waitForMetrics } from "./support/usage.mjs";

const MIB = 2 ** 20;
const PADDING_HEADERS = `X-A: ${"a".repeat(1000)}\r\n`.repeat(280);
const httpGet = (url, options) => ({ op: "httpGet", url, ...options });

async function assertIoError(server, url, cause) {
  const { error, output, callbacks } = await server.run([httpGet(url, { do: ["never"] })]);
  assert.deepEqual([error?.code, error?.step, output, callbacks], ["io", "/steps/0", [], 2]);
  assert.match(error.message, cause);
}

function createSelfSignedCertificate(subjectAltName) {
  const [keyFile, certFile] = ["key.pem", "cert.pem"].map((name) => path.join(createTempDirectory(), name));
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /O=${subjectAltName}`;
  const names = ["-addext", `subjectAltName=${subjectAltName}`];
  execFileSync("openssl", [...request.split(" "), ...names, "-keyout", keyFile, "-out", certFile], { stdio: "pipe" });
  return { key: fs.readFileSync(keyFile), cert: fs.readFileSync(certFile) };
}

test("over http", async (t) => {
  const forbidden = await startTestUpstream(t);
  let requestReceived; // This promise resolves with the latest hanging request.
  const routes = {
    deferred: (response) => requestReceived.then(() => response.end()),
    status: (response, status) => response.writeHead(status, { location: forbidden.url }).end("secret"),
    sized: (response, bytes) => response.end(Buffer.alloc(bytes)),
    chunked: (response, bytes) => response.write(Buffer.alloc(bytes), () => response.end()),
    truncated: (response) => response.writeHead(200, { "content-length": 10 }).write("half", () => response.destroy()),
    garbage: (response) => response.socket.end("\x1b[2J\xff is not HTTP\r\n\r\n"),
    headers: (response) => response.socket.write(`HTTP/1.1 200 OK\r\n${PADDING_HEADERS}`),
    trailers: (response) => response.socket.write(`HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n${PADDING_HEADERS}`),
    interim: (response) => response.socket.write("HTTP/1.1 103 Early Hints\r\n\r\n".repeat(20_000)),
    silent: () => {},
    unfinished: (response) => response.write("more to come"),
  };
  const upstream = await startTestUpstream(t, ({ url }, response) => {
    const [, route, number] = url.split("/");
    (routes[route] ?? routes.sized)(response, Number(number) || 0);
  });
  // The local port of an open connection is reserved for this process, and has no listener.
  const idleConnection = await connect(upstream);
  const closedHost = `127.0.0.1:${idleConnection.socket.localPort}`;
  const proxies = ["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"].map((name) => [name, forbidden.url]);
  const env = { ...Object.fromEntries(proxies), no_proxy: "", NO_PROXY: "" };
  const server = await startTestServer(t, [...upstream.allow, "--allow-host", closedHost], { env });

  await t.test("any status is a success, a redirect is not followed, and the content is never returned", async () => {
    for (const status of [200, 301, 307, 404, 503]) {
      const job = { steps: [httpGet(`${upstream.url}/status/${status}`, { do: ["received"] })] };
      const { text, body } = await server.post(job);
      checkTrace(job, body);
      assert.deepEqual([body.status, body.output, body.trace[1].http_status, body.trace[1].bytes], ["done", ["received"], status, 6]);
      assert.doesNotMatch(text, /secret/);
    }
  });

  await t.test("sequential requests reuse one connection, and many requests can be concurrent", async () => {
    const { connections } = upstream.received;
    assert.equal((await server.run([httpGet(upstream.url, { times: 20 })])).callbacks, 21);
    assert.ok(upstream.received.connections <= connections + 1);
    assert.equal((await server.run([repeat(200, httpGet(upstream.url, { do: ["received"] }))])).output.length, 200);
  });

  await t.test("a refused connection, a truncated response and a non-HTTP response are io errors that name the cause", async () => {
    await assertIoError(server, `http://${closedHost}/`, /refused/i);
    await assertIoError(server, `${upstream.url}/truncated`, /6 bytes/);
    await assertIoError(server, `${upstream.url}/garbage`, /: the reply is not valid HTTP\.$/);
    const caught = await server.run([{ op: "promise", of: httpGet(`http://${closedHost}/`), chain: [{ catch: ["caught"] }] }]);
    assert.deepEqual([caught.status, caught.output], ["done", ["caught"]]);
  });

  await t.test("a response body is limited to 64 MiB, with or without Content-Length", async () => {
    for (const route of ["sized", "chunked"]) {
      assert.equal((await server.run([httpGet(`${upstream.url}/${route}/${64 * MIB}`)])).trace[1].bytes, 64 * MIB);
      await assertIoError(server, `${upstream.url}/${route}/${64 * MIB + 1}`, /64 MiB/);
    }
  });

  await t.test("a response's headers and trailers are limited to 256 KiB in total", async () => {
    for (const route of ["headers", "trailers", "interim"]) await assertIoError(server, `${upstream.url}/${route}`, /256 KiB/);
  });

  for (const route of ["silent", "unfinished"]) {
    const hangingRequest = httpGet(`${upstream.url}/${route}`, { id: "call", do: ["never"] });
    const runAfterRequest = (step) => httpGet(`${upstream.url}/deferred`, { do: [step] });
    const abortMethods = {
      async cancel() {
        const id = await server.submit(createEndlessJob("cancelled", hangingRequest));
        await requestReceived;
        return (await server.admin.delete(`/jobs/${id}`)).body.status === "cancelled";
      },
      async deadline() {
        const { error } = await runWithTimeScale(async (scale) => {
          const initialCount = upstream.received.requests.length;
          const result = await server.run({ deadline_ms: 1000 * scale, steps: [hangingRequest] });
          return upstream.received.requests.length > initialCount && result; // The request must precede the deadline.
        });
        return error.code === "deadline";
      },
      clear: async () => (await server.run([hangingRequest, runAfterRequest({ op: "clear", id: "call" })])).callbacks === 2,
      throw: async () => (await server.run([hangingRequest, runAfterRequest(fail("boom"))])).error.code === "thrown",
    };
    for (const [name, abort] of Object.entries(abortMethods)) {
      await t.test(`a ${name} aborts a request to a server that is ${route}`, async () => {
        const { requests } = upstream.received;
        const count = requests.length;
        requestReceived = waitUntil(() => requests.slice(count).find(({ url }) => url === `/${route}`));
        assert.ok(await abort());
        const { socket } = await requestReceived;
        await waitUntil(() => socket.destroyed);
      });
    }
  }

  await t.test("a clear aborts a request at any stage, and its remaining repetitions", async () => {
    const clear = { op: "clear", id: "call" };
    const call = httpGet(upstream.url, { id: "call", times: 1e9 });
    for (const clearStep of [clear, immediate(clear), immediate(busy(5), immediate(busy(5), clear)), timeout(9, clear)]) {
      assert.equal((await server.run([repeat(5, call), clearStep])).status, "done");
    }
    assert.equal((await server.run([{ ...call, do: [clear] }])).callbacks, 2);
  });

  await t.test("a host that is not allowed gets 403 before anything runs", async () => {
    const count = upstream.received.requests.length;
    const { status, body } = await server.post([httpGet(upstream.url), timeout(1, httpGet(forbidden.url))]);
    assert.deepEqual([status, body.pointer], [403, "/steps/1/do/0/url"]);
    assert.ok(body.detail.includes(`--allow-host ${forbidden.host}`));
    await server.run([httpGet(upstream.url)]);
    assert.equal(upstream.received.requests.length, count + 1);
  });

  // Under any interpretation, each of these URLs names one of this test's two servers.
  await t.test("no form of a URL reaches a host that is not allowed", async () => {
    const [allowedHost, forbiddenHost] = [upstream.host, forbidden.host];
    const rejectedUrls = [
      `http://${allowedHost}@${forbiddenHost}/`,
      `http://${allowedHost}%2f@${forbiddenHost}/`,
      `http://${forbiddenHost}#@${allowedHost}/`,
      `http://${forbiddenHost}?@${allowedHost}/`,
      `http://${forbiddenHost}/@${allowedHost}/`,
      `HTTP://${forbiddenHost}`,
      `http:///${forbiddenHost}`,
      `http:/${forbiddenHost}`,
      ` http://${forbiddenHost}`,
      `//${forbiddenHost}`,
      forbiddenHost,
      ...["127.1", "0x7f000001", "2130706433", "127.0.0.%31"].map((host) => `http://${host}:${forbidden.port}/`),
      `http://127.0.0.1:0${forbidden.port}/`,
      `http://${allowedHost}/\r\nHost: ${forbiddenHost}`,
      `http://${allowedHost}\0@${forbiddenHost}/`,
      `ftp://${allowedHost}/`,
      `gopher://${allowedHost}/`,
      import.meta.url,
    ];
    for (const url of rejectedUrls) assert.ok([403, 422].includes((await server.post([httpGet(url)])).status), url);
    for (const url of [`http://${allowedHost}\\@${forbiddenHost}/`, `http://${forbiddenHost}\\@${allowedHost}/`, `http://x@${forbiddenHost}@${allowedHost}/`]) {
      await server.post([httpGet(url)]);
    }
    for (const url of [`HTTP://${allowedHost}`, `http://${forbiddenHost}@${allowedHost}/`, `http://${allowedHost}//${forbiddenHost}/`, `http://${allowedHost}#@${forbiddenHost}/`]) {
      assert.equal((await server.run([httpGet(url)])).trace[1].http_status, 200, url);
    }
  });

  await t.test("no proxy setting, redirect or URL form has reached the forbidden server", () => {
    assert.equal(forbidden.received.connections, 0);
  });
});

// libcurl retries if a reused connection breaks, so each case uses a new connection.
// The block starts after 200 ms, when libcurl's own timer, which would also read the response, has expired.
test("a complete response succeeds even if a reset follows it before the loop polls", async (t) => {
  for (const bytes of [2, 40_000]) {
    const rawResponse = `HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: ${bytes}\r\n\r\n${"x".repeat(bytes)}`;
    const upstream = await startTestUpstream(t, ({ socket }) => setTimeout(() => socket.write(rawResponse, () => socket.resetAndDestroy()), 500));
    const { status, error, trace } = await (await startTestServer(t, upstream.allow)).run([httpGet(upstream.url), timeout(350, busy(400))]);
    assert.deepEqual([status, error, trace.find(({ op }) => op === "httpGet").bytes], ["done", undefined, bytes]);
  }
});

test("with no --allow-host, the rejection names that option", async (t) => {
  const [server, upstream] = [await startTestServer(t), await startTestUpstream(t)];
  const { status, body } = await server.post([httpGet(upstream.url)]);
  assert.deepEqual([status, /--allow-host/.test(body.detail), upstream.received.connections], [403, true, 0]);
});

test("over https", async (t) => {
  const certificates = ["IP:127.0.0.1", "DNS:another.invalid", "IP:127.0.0.1"].map(createSelfSignedCertificate);
  const upstreams = await Promise.all(certificates.map((tls) => startTestUpstream(t, undefined, tls)));
  const [trusted, misnamed, unknown] = upstreams;
  const proxy = await startTestUpstream(t);
  const caFile = path.join(createTempDirectory(), "ca.pem");
  fs.writeFileSync(caFile, certificates[0].cert + certificates[1].cert);
  const env = { SSL_CERT_FILE: caFile, https_proxy: proxy.url, HTTPS_PROXY: proxy.url, no_proxy: "", NO_PROXY: "" };
  const server = await startTestServer(t, upstreams.flatMap(({ allow }) => allow), { env });

  const { trace } = await server.run([httpGet(trusted.url, { times: 2 })]);
  assert.deepEqual([trace[2].http_status, trace[2].bytes], [200, 5]);
  await assertIoError(server, misnamed.url, /certificate/);
  await assertIoError(server, unknown.url, /certificate/);
  assert.deepEqual([misnamed.received.requests, unknown.received.requests, proxy.received.connections], [[], [], 0]);
});

test("SSL_CERT_FILE is read once, and the system's certificates are not accessed", { skip: SANITIZED }, async (t) => {
  const certificates = ["IP:127.0.0.1", "DNS:another.invalid"].map(createSelfSignedCertificate);
  const [trusted, unknown] = await Promise.all(certificates.map((tls) => startTestUpstream(t, undefined, tls)));
  const [caFile, syscallLog] = ["ca.pem", "calls"].map((name) => path.join(createTempDirectory(), name));
  fs.writeFileSync(caFile, certificates[0].cert);
  const command = ["strace", "-D", "-f", "-e", "trace=%file", "-o", syscallLog, BINARY];
  const server = await startServer([...trusted.allow, ...unknown.allow], { command, env: { SSL_CERT_FILE: caFile } });
  t.after(() => server.stop());
  assert.equal((await server.run([repeat(10, httpGet(trusted.url))])).callbacks, 11);
  await assertIoError(server, unknown.url, /certificate/);
  assert.ok(trusted.received.connections > 1);
  const lines = fs.readFileSync(syscallLog, "utf8").split("\n");
  assert.equal(lines.filter((line) => line.includes(caFile) && line.includes("open")).length, 1);
  assert.deepEqual(lines.filter((line) => line.includes("/ssl/certs")), []);
});

test("TLS counts as the job's own time, and its connections count as memory", async (t) => {
  const tls = createSelfSignedCertificate("IP:127.0.0.1");
  const upstream = await startTestUpstream(t, undefined, tls);
  const caFile = path.join(createTempDirectory(), "ca.pem");
  fs.writeFileSync(caFile, tls.cert + rootCertificates.join("\n"));
  const env = { SSL_CERT_FILE: caFile };
  const server = await startTestServer(t, [...upstream.allow, "--slow-ms", "2", "--max-memory-mb", "32"], { env });
  const initialBytes = getAllocatedBytes((await server.metrics()).memory);
  const { id, status } = await server.run([repeat(50, httpGet(upstream.url))]);
  const { slow, memory } = await waitForMetrics(server, ({ jobs }) => jobs.done === 1);
  assert.equal(status, "done");
  assert.ok(slow.some(({ job, step }) => job === id && step === "/steps/0/do/0"), JSON.stringify(slow));
  assert.ok(getAllocatedBytes(memory) - initialBytes > upstream.received.connections * 50_000);
  assert.equal((await server.run([repeat(200, httpGet(upstream.url))])).error.code, "memory");

  const lowLimitServer = await startTestServer(t, [...upstream.allow, "--max-block-ms", "2"], { env });
  assert.equal((await lowLimitServer.run([repeat(50, httpGet(upstream.url))])).error.code, "blocked");
});

test("a request that is aborted while connecting frees its memory", async (t) => {
  // This listener blocks its own loop, so its backlog fills and later connections hang.
  const listenerSource = `const server = require("net").createServer().listen({ host: "127.0.0.1", backlog: 1, port: 0 }, () => {
    require("fs").writeSync(1, String(server.address().port));
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60000);
  })`;
  const listener = spawn(process.execPath, ["--input-type=commonjs", "-e", listenerSource]);
  t.after(() => listener.kill("SIGKILL"));
  const host = `127.0.0.1:${(await once(listener.stdout, "data"))[0]}`;
  const server = await startTestServer(t, ["--allow-host", host]);
  const initialBytes = getAllocatedBytes((await server.metrics()).memory);
  for (let n = 0; n < 100; n++) {
    assert.equal((await server.run({ deadline_ms: 5, steps: [httpGet(`http://${host}`)] })).error.code, "deadline");
  }
  await waitForMetrics(server, ({ memory }) => getAllocatedBytes(memory) < initialBytes + MIB / 4);
});
