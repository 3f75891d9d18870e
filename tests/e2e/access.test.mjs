// Tests authentication, the Origin and Host checks, and the confinement of file reads to --root.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import { test } from "node:test";
import { setImmediate as waitForImmediate } from "node:timers/promises";
import { sendRawRequest, formatGet, formatRequestHead, formatPost } from "./support/raw.mjs";
import { createTestDirectory } from "./support/temp-directory.mjs";
import { startTestServer } from "./support/server.mjs";
import { WAITING_JOB } from "./support/jobs.mjs";
import { repeat } from "./support/steps.mjs";

const TOKEN = "correct-horse";
const AUTHORIZATION_HEADER = `Authorization: Bearer ${TOKEN}`;
const READ_OPS = ["readFile", "readFileSync"];

const replaceHost = (host, request) => request.replace("Host: localhost", `Host: ${host}`);
const getStatus = async (endpoint, request) => (await sendRawRequest(endpoint, request)).status;

test("with a token, both ports require it on every route except the health checks and the page", async (t) => {
  const server = await startTestServer(t, [], { env: { LOOPSCOPE_TOKEN: TOKEN } });
  for (const port of [server, server.admin]) {
    const { id } = (await sendRawRequest(port, formatPost(WAITING_JOB, "?wait=false", AUTHORIZATION_HEADER))).body;
    const protectedRoutes = ["GET /jobs", "HEAD /metrics", "GET /events", "GET /info", "GET /openapi.json", `GET /jobs/${id}`, `DELETE /jobs/${id}`];
    for (const [method, target] of protectedRoutes.map((line) => line.split(" "))) {
      const response = await port.request(method, target);
      assert.equal(response.status, 401, target);
      assert.match(response.headers.get("www-authenticate"), /^Bearer /);
    }
    assert.equal(await getStatus(port, formatPost(["no"])), 401);
    for (const target of ["/healthz", "/readyz", "/"]) assert.equal(await getStatus(port, formatGet(target)), 200, target);
    for (const target of ["/web/../metrics", "/web/../openapi.json"]) assert.equal(await getStatus(port, formatGet(target)), 404, target);
  }
  const { jobs } = (await sendRawRequest(server, formatGet("/metrics", AUTHORIZATION_HEADER))).body;
  assert.deepEqual([jobs.running, jobs.done, jobs.cancelled], [2, 0, 0]);
});

test("only the exact token is accepted, and it appears in no response or log", async (t) => {
  const server = await startTestServer(t, [], { env: { LOOPSCOPE_TOKEN: TOKEN } });
  const invalidValues = ["", TOKEN.slice(0, -1), `${TOKEN}x`, TOKEN + TOKEN, TOKEN.toUpperCase()].map((candidate) => `Bearer ${candidate}`);
  for (const value of [...invalidValues, TOKEN, `Basic ${TOKEN}`]) {
    const response = await sendRawRequest(server, formatGet("/metrics", `Authorization: ${value}`));
    assert.deepEqual([response.status, response.text.includes(TOKEN)], [401, false], value);
  }
  assert.equal(await getStatus(server, formatGet(`/metrics?access_token=${TOKEN}`)), 401);
  assert.equal(await getStatus(server, formatGet("/metrics", `authorization: bearer  ${TOKEN} `)), 200);
  await server.stop();
  assert.ok(!server.log().includes(TOKEN));
});

test("a token file may have a BOM and a line ending, and overrides LOOPSCOPE_TOKEN", async (t) => {
  const tokenFile = createTestDirectory(t)("token");
  fs.writeFileSync(tokenFile, `\ufeff${TOKEN}\r\n`);
  const server = await startTestServer(t, ["--token-file", tokenFile], { env: { LOOPSCOPE_TOKEN: "other" } });
  assert.equal(await getStatus(server, formatGet("/metrics", AUTHORIZATION_HEADER)), 200);
  assert.equal(await getStatus(server, formatGet("/metrics", "Authorization: Bearer other")), 401);
});

test("a cross-origin page can neither submit nor cancel a job", async (t) => {
  const server = await startTestServer(t);
  const id = await server.submit(WAITING_JOB);
  for (const port of [server, server.admin]) {
    const host = `localhost:${port.port}`;
    for (const origin of ["http://other.example", "null", "", "http://localhost", "http://localhost:1", `http://${host}.other.example`, `ftp://${host}`]) {
      for (const request of [formatPost(["no"], "", `Origin: ${origin}`), formatRequestHead(`DELETE /jobs/${id}`, `Origin: ${origin}`)]) {
        const response = await sendRawRequest(port, replaceHost(host, request));
        assert.deepEqual([response.status, response.headers["access-control-allow-origin"]], [403, undefined], origin);
      }
    }
    assert.equal(await getStatus(port, replaceHost(host, formatPost(["yes"], "", `Origin: http://${host}`))), 200);
  }
  const { jobs } = await server.metrics();
  assert.deepEqual([jobs.running, jobs.done, jobs.cancelled], [1, 2, 0]);
});

test("on loopback with no token, Host must be a loopback name", async (t) => {
  const server = await startTestServer(t);
  for (const port of [server, server.admin]) {
    for (const host of ["localhost", "LocalHost:1", "127.0.0.1:8080", "127.3.2.1", "[::1]:80"])
      assert.equal(await getStatus(port, replaceHost(host, formatGet("/metrics"))), 200, host);
    for (const host of ["other.example", "localhost.other.example", "127.0.0.1.other.example:80", "128.0.0.1", ""])
      assert.equal(await getStatus(port, replaceHost(host, formatGet("/metrics"))), 403, host);
    assert.equal(await getStatus(port, replaceHost("other.example", formatPost(["no"], "", "Origin: http://other.example"))), 403);
    assert.equal(await getStatus(port, formatGet("http://other.example/metrics")), 403);
    assert.equal(await getStatus(port, formatGet("http://localhost/metrics")), 200);
  }
});

test("any Host is accepted with a token, or with --no-auth", async (t) => {
  const tokenServer = await startTestServer(t, [], { env: { LOOPSCOPE_TOKEN: TOKEN } });
  assert.equal(await getStatus(tokenServer, replaceHost("other.example", formatGet("/metrics", AUTHORIZATION_HEADER))), 200);
  const noAuthServer = await startTestServer(t, ["--host", "0.0.0.0", "--no-auth"]);
  assert.equal(await getStatus({ url: "http://127.0.0.1", port: noAuthServer.port }, replaceHost("other.example", formatGet("/metrics"))), 200);
});

// Starts a server with --root. The data file inside the root has 2 bytes, and the one outside it has 7.
async function startServerWithRoot(t) {
  const resolvePath = createTestDirectory(t);
  for (const [directory, content] of [["root/directory", "in"], ["outside", "outside"]]) {
    fs.mkdirSync(resolvePath(directory), { recursive: true });
    fs.writeFileSync(resolvePath(`${directory}/data`), content);
  }
  return { resolvePath, server: await startTestServer(t, ["--root", resolvePath("root"), "--pool-size", "1"]) };
}

test("a path outside the root is rejected, and a symlink to such a path fails the job", async (t) => {
  const { resolvePath, server } = await startServerWithRoot(t);
  fs.symlinkSync("../outside", resolvePath("root/relative"));
  fs.symlinkSync(resolvePath("outside/data"), resolvePath("root/absolute"));
  fs.symlinkSync("loop", resolvePath("root/loop"));
  fs.symlinkSync("directory/data", resolvePath("root/inner"));
  for (const op of READ_OPS) {
    for (const path of ["../outside/data", resolvePath("outside/data"), "directory/../../outside/data", "./..", "../root/directory/data"])
      assert.equal((await server.post([{ op, path }])).status, 403, path);
    for (const path of ["relative/data", "absolute", "relative/../outside/data"])
      assert.equal((await server.run([{ op, path }])).error?.code, "unsupported", path);
    assert.equal((await server.run([{ op, path: "loop" }])).error?.code, "io");
    for (const path of ["inner", "directory/../directory/./data"]) assert.equal((await server.run([{ op, path }])).status, "done", path);
  }
});

test("no read escapes the root while a symlink is being replaced", async (t) => {
  const { resolvePath, server } = await startServerWithRoot(t);
  const replaceSymlink = (target) => {
    fs.symlinkSync(target, resolvePath("root/next"));
    fs.renameSync(resolvePath("root/next"), resolvePath("root/link"));
  };
  const job = [repeat(500, { op: "promise", of: { op: "readFile", path: "link/data" }, chain: [{ catch: [] }] })];
  const counts = { inside: 0, rejected: 0 };
  replaceSymlink("directory");
  for (let swapCount = 0; counts.inside < 1000 || counts.rejected < 1000; ) {
    const pendingResult = server.run(job);
    let result;
    while (!(result = await Promise.race([pendingResult, waitForImmediate()]))) replaceSymlink(swapCount++ % 2 ? "directory" : "../outside");
    for (const { bytes } of result.trace.filter(({ op }) => op === "readFile")) {
      assert.ok(!bytes || bytes === 2, `read ${bytes} bytes`);
      counts[bytes ? "inside" : "rejected"]++;
    }
  }
});

test("reading a FIFO, a socket or a directory fails without blocking a pool thread", async (t) => {
  const { resolvePath, server } = await startServerWithRoot(t);
  execFileSync("mkfifo", [resolvePath("root/fifo")]);
  const listener = net.createServer().listen(resolvePath("root/socket")).unref();
  await once(listener, "listening");
  for (const op of READ_OPS) {
    for (const path of ["fifo", "socket", "directory"]) {
      const { error } = await server.run([{ op, path }]);
      assert.equal(error.code, "io");
      assert.match(error.message, /not a regular file/);
    }
  }
  listener.close();
  assert.equal((await server.run([{ op: "readFile", path: "directory/data" }])).trace[1].bytes, 2);
});
