// Tests HTTP/1.1 handling, with valid and malformed requests.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { sendRawRequest, connect, formatGet, formatRequestHead, formatPost } from "./support/raw.mjs";
import { startTestServer, waitUntil } from "./support/server.mjs";
import { MIB, createPaddedJob } from "./support/jobs.mjs";
import { timeout } from "./support/steps.mjs";

const JOB = '{"steps": ["hello"]}';
const CHUNKED_HEAD = formatRequestHead("POST /jobs", "Transfer-Encoding: chunked");
const formatChunk = (text, extension = "") => `${text.length.toString(16)}${extension}\r\n${text}\r\n`;

async function connectToNewServer(t) {
  return connect(await startTestServer(t));
}

function assertHello(response) {
  assert.deepEqual([response.status, response.body.output], [200, ["hello"]], response.text);
}

async function assertFinalResponse(connection, response, status) {
  assert.deepEqual([response.status, response.headers.connection], [status, "close"], response.text);
  assert.equal(await connection.readToEnd(), "");
  assert.ifError(connection.error);
}

test("a connection stays open after rejected requests, and closes on Connection: close", async (t) => {
  const connection = await connectToNewServer(t);
  const sentAtMs = Date.now();
  const first = await connection.sendRequest(formatPost(JOB));
  assertHello(first);
  // `Date` is truncated to seconds, from a coarse clock that may still show the previous second.
  const dateMs = Date.parse(first.headers.date);
  assert.ok(dateMs > sentAtMs - 2000 && dateMs <= Date.now(), first.headers.date);
  assert.equal((await connection.sendRequest(formatGet("/nothing"))).status, 404);
  assert.equal((await connection.sendRequest(formatPost("{"))).status, 400);
  const putResponse = await connection.sendRequest(formatRequestHead("PUT /jobs", "Content-Length: 3") + "GET");
  assert.deepEqual([putResponse.status, putResponse.headers.allow], [405, "GET, HEAD, POST"]);
  assertHello(await connection.sendRequest("\r\n" + formatPost(JOB)));
  await assertFinalResponse(connection, await connection.sendRequest(formatPost(JOB, "", "Connection: close") + formatGet("/healthz")), 200);
});

test("a final response arrives even if the client has sent bytes that are never read", async (t) => {
  const server = await startTestServer(t);
  const connection = await connect(server);
  await connection.send(formatPost([{ op: "busy", ms: 500 }, "whole"], "", "Connection: close"));
  await waitUntil(async () => Object.values((await server.admin.metrics()).jobs).some(Boolean));
  await connection.send("\r\n");
  assert.deepEqual((await connection.readResponse()).body.output, ["whole"]);
});

test("pipelined requests run sequentially and get their responses in order, on both ports", async (t) => {
  const server = await startTestServer(t);
  for (const port of [server, server.admin]) {
    const connection = await connect(port);
    connection.send(formatPost([timeout(50, "slow")]) + formatGet("/metrics") + formatPost(createPaddedJob(200_000)) + formatGet("/nothing") + formatPost(JOB));
    assert.deepEqual((await connection.readResponse()).body.output, ["slow"]);
    const { jobs } = (await connection.readResponse()).body;
    assert.deepEqual([jobs.running, jobs.done], [0, port === server ? 1 : 4]);
    assert.deepEqual((await connection.readResponse()).body.output, ["padded"]);
    assert.equal((await connection.readResponse()).status, 404);
    assertHello(await connection.readResponse());
    connection.close();
  }
});

test("a request is parsed identically wherever it is split", async (t) => {
  const connection = await connectToNewServer(t);
  const body = formatChunk(JOB.slice(0, 7), ";note=1") + formatChunk(JOB.slice(7)) + "0\r\nX-Checksum: 1\r\nHost: elsewhere\r\n\r\n";
  for (const request of [formatPost(JOB), CHUNKED_HEAD + body]) {
    for (let splitIndex = 1; splitIndex < request.length; splitIndex++) {
      await connection.send(request.slice(0, splitIndex));
      await sleep(2);
      assertHello(await connection.sendRequest(request.slice(splitIndex)));
    }
    for (const byte of request) await Promise.all([connection.send(byte), sleep(1)]);
    assertHello(await connection.readResponse());
  }
});

test("a trailer name of any length may be split across reads", async (t) => {
  const connection = await connectToNewServer(t);
  for (let length = 1; length < 12; length++) {
    await connection.send(CHUNKED_HEAD + formatChunk(JOB) + "0\r\nX");
    await sleep(5);
    assertHello(await connection.sendRequest("x".repeat(length) + ": 1\r\n\r\n"));
  }
});

test("Expect gets 100 Continue in pipeline order, or a rejection before the body is sent", async (t) => {
  const server = await startTestServer(t);
  const formatExpectHead = (length, expectation) => formatRequestHead("POST /jobs", `Content-Length: ${length}`, `Expect: ${expectation}`);
  const connection = await connect(server);
  assertHello(await connection.sendRequest(formatPost([timeout(20, "hello")]) + formatExpectHead(JOB.length, "100-Continue")));
  assert.equal((await connection.readResponseHead()).status, 100);
  assertHello(await connection.sendRequest(JOB));
  await assertFinalResponse(connection, await connection.sendRequest(formatExpectHead(MIB + 1, "100-continue")), 413);
  assert.equal((await sendRawRequest(server, formatExpectHead(JOB.length, "miracles"))).status, 417);
});

test("HEAD has the headers of GET and no body", async (t) => {
  const connection = await connectToNewServer(t);
  for (const target of ["/healthz", "/openapi.json", "/nothing"]) {
    connection.send(formatRequestHead(`HEAD ${target}`) + formatGet(target));
    const [headResponse, getResponse] = [await connection.readResponseHead(), await connection.readResponse()];
    assert.deepEqual([headResponse.status, { ...headResponse.headers, date: "" }], [getResponse.status, { ...getResponse.headers, date: "" }]);
  }
  connection.send(formatRequestHead("HEAD /events"));
  await assertFinalResponse(connection, await connection.readResponseHead(), 200);
});

test("a status without a body leaves the next response intact", async (t) => {
  const connection = await connectToNewServer(t);
  for (const status of [204, 205, 304]) {
    const response = await connection.sendRequest(formatPost([{ op: "respond", status }]) + formatPost(JOB));
    assert.deepEqual([response.status, response.text], [status, ""]);
    assertHello(await connection.readResponse());
  }
});

test("HTTP/1.0 needs no Host, and keeps the connection only with Keep-Alive", async (t) => {
  const connection = await connectToNewServer(t);
  const formatRequest = (header) => `POST /jobs HTTP/1.0\r\n${header}Content-Length: ${JOB.length}\r\n\r\n${JOB}`;
  const keepAliveResponse = await connection.sendRequest(formatRequest("Connection: Keep-Alive\r\n"));
  assertHello(keepAliveResponse);
  assert.equal(keepAliveResponse.headers.connection, "keep-alive");
  await assertFinalResponse(connection, await connection.sendRequest(formatRequest("")), 200);
});

test("curl works with --http2, with chunks, and with Expect", async (t) => {
  const { url } = await startTestServer(t);
  for (const options of [["--http2"], ["--http1.0"], ["-H", "Transfer-Encoding: chunked"], ["-H", "Expect: 100-continue"]]) {
    const args = ["-q", "-sS", "--noproxy", "*", ...options, "-d", JOB, `${url}/jobs`, `${url}/jobs`];
    const { stdout } = await promisify(execFile)("curl", args);
    assert.deepEqual(stdout.trim().split("\n").map((line) => JSON.parse(line).output), [["hello"], ["hello"]]);
  }
});

test("a request with ambiguous framing gets 400, and no later request runs", async (t) => {
  const server = await startTestServer(t);
  const formatChunkedPost = (...headers) => formatRequestHead("POST /jobs", ...headers) + formatChunk(JOB) + "0\r\n\r\n";
  const requests = {
    "a length and chunks": formatChunkedPost("Content-Length: 4", "Transfer-Encoding: chunked"),
    "two lengths": formatChunkedPost("Content-Length: 4", "Content-Length: 5"),
    "a signed length": formatChunkedPost("Content-Length: +4"),
    "an empty coding": formatChunkedPost("Transfer-Encoding: ", "Content-Length: 4"),
    "another coding": formatChunkedPost("Transfer-Encoding: gzip, chunked"),
    "a folded header": formatChunkedPost("Transfer-Encoding:", " chunked"),
    "a space before the colon": formatChunkedPost("Transfer-Encoding : chunked"),
    "chunks on HTTP/1.0": formatChunkedPost("Transfer-Encoding: chunked").replace("HTTP/1.1", "HTTP/1.0"),
    "a chunk longer than its declared size": CHUNKED_HEAD + `2\r\n${JOB}\r\n0\r\n\r\n`,
    "a header with no name": formatGet("/healthz", ": 1"),
    "bare line feeds": formatGet("/healthz").replaceAll("\r", ""),
    "no Host": "GET /healthz HTTP/1.1\r\n\r\n",
    "two Hosts": formatGet("/healthz", "Host: localhost"),
    "no version": "GET /healthz\r\n\r\n",
    "HTTP/2": "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n",
    TLS: "\x16\x03\x01\x02\x00\x01",
  };
  for (const [name, request] of Object.entries(requests)) {
    await t.test(name, async () => {
      const connection = await connect(server);
      const response = await connection.sendRequest(request + formatPost(JOB));
      await assertFinalResponse(connection, response, 400);
      assert.equal(response.headers["content-type"], "application/problem+json");
    });
  }
  const { jobs } = await server.metrics();
  assert.equal(jobs.running + jobs.done + jobs.cancelled, 0);
});

test("a client that half-closes in the middle of a request gets 400", async (t) => {
  const connection = await connectToNewServer(t);
  connection.send(formatPost(JOB).slice(0, -1));
  connection.halfClose();
  await assertFinalResponse(connection, await connection.readResponse(), 400);
});

test("a client that sends all of a large body before it reads gets its 413", async (t) => {
  const server = await startTestServer(t);
  const body = createPaddedJob(16 * MIB);
  for (const request of [formatPost(body), CHUNKED_HEAD + formatChunk(body.slice(-MIB / 2)).repeat(32)]) {
    const connection = await connect(server);
    assert.ifError(await connection.send(request));
    await assertFinalResponse(connection, await connection.readResponse(), 413);
  }
});
