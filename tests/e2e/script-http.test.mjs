// Tests HTTP requests from scripts, with fetch and http.get.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import { test } from "node:test";
import { MIB } from "./support/jobs.mjs";
import { createTestDirectory } from "./support/temp-directory.mjs";
import { assertOutOfMemory, assertSameOnNode, assertStops, getInconclusiveOutput, getOutput } from "./support/script-io.mjs";
import { startTestServer, waitUntil } from "./support/server.mjs";
import { startTestUpstream } from "./support/upstream.mjs";

// Returns a request handler that routes by path. A response to /partial is completed only when /release is requested.
function createRequestHandler() {
  const pendingResponses = [];
  const routes = {
    "/": (response) => response.end("hello"),
    "/json": (response) => response.end('\ufeff{"a":"\u00e9"}'),
    "/empty": (response) => response.writeHead(204).end(),
    "/unusual": (response) => {
      response.writeEarlyHints({ link: "</a>; rel=preload" });
      const headers = ["X-A", "1", "x-a", "2", "Set-Cookie", "a", "Set-Cookie", "b", "Age", "1", "Age", "2", "X-B", ""];
      response.writeHead(418, "Short and stout", headers).addTrailers({ "X-Late": "1" });
      response.end("tea");
    },
    "/echo": (response, { headers }) => response.end(JSON.stringify([headers["x-a"], headers["x-b"], headers.authorization])),
    "/to": (response, _, query) => response.writeHead(302, { location: decodeURIComponent(query) }).end("moved"),
    "/loop": (response) => response.writeHead(307, { location: "/loop" }).end(),
    "/partial": (response) => pendingResponses.push(response.setHeader("content-length", 4)) && response.write(Buffer.of(0x61, 0xc3)),
    "/release": (response) => (pendingResponses.splice(0).forEach((pending) => pending.end(Buffer.of(0xa9, 0x62))), response.end()),
    "/truncated": (response) => response.write("abc", () => setTimeout(() => response.destroy(), 100)),
    "/reset": (response) => response.destroy(),
    "/hang": () => {},
    "/large": (response) => response.end(Buffer.alloc(3 * MIB, "abcdefg")),
    "/endless": (response) => {
      const writeChunk = () => response.write(Buffer.alloc(MIB));
      response.on("drain", writeChunk).write(Buffer.alloc(MIB));
    },
  };
  return (request, response) => {
    const [path, query] = request.url.split("?");
    routes[path](response, request, query);
  };
}

async function findClosedPort() {
  const server = net.createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

const DIFFERENTIAL_SCRIPTS = {
  "a response has Node's fields, and its body can be read in each format": async ({ url, printResult }) => {
    for (const path of ["/#part", "/empty", "/unusual"]) {
      const response = await fetch(new URL(url + path));
      const { ok, status, statusText, redirected, type, headers } = response;
      console.log(ok, status, statusText, redirected, type, response.url, response instanceof Response);
      console.log(JSON.stringify([...headers].filter(([name]) => /^(x|set|age|link)/.test(name))), headers.get("X-A"));
      console.log(response.bodyUsed, await response.text());
      await printResult(() => headers.set("a", "b"));
    }
    const response = await fetch(`${url}/json`);
    console.log(await response.json(), response.bodyUsed);
    await printResult(() => response.text());
    await printResult(async () => (await fetch(url)).json());
    const large = await (await fetch(`${url}/large`)).arrayBuffer();
    console.log(require("crypto").createHash("md5").update(new Uint8Array(large)).digest("hex"));
    const constructed = Response.json({ a: 1 }, { status: 201 });
    console.log(constructed.status, constructed.headers.get("content-type"), await constructed.text());
  },

  "Headers validates and normalizes its entries, and a request sends them": async ({ url, printResult }) => {
    const headers = new Headers([["X-B", " \u00e9 "], ["x-a", 1], ["gone", ""]]);
    headers.append("X-A", "2");
    headers.delete("GONE");
    console.log([...headers.keys()], [...headers.values()], headers.has("x-B"), headers.get("gone"));
    for (const init of [{ "a b": 1 }, { a: "x\r\nHost: y" }, { a: "\0" }, { a: "\u20ac" }, [["a"]], 1]) {
      await printResult(() => new Headers(init));
      await printResult(() => fetch(url, { headers: init }));
    }
    for (const init of [headers, { "x-a": "" }]) {
      console.log(await (await fetch(`${url}/echo`, { headers: init })).json());
    }
    const options = { headers: { "X-A": [1, 2], "x-b": "" }, auth: "a:b" };
    require("http").get(`${url}/echo`, options, (response) => response.setEncoding("utf8").on("data", console.log));
  },

  "redirects are followed, and credentials are sent only to their origin": async ({ url, other, printResult }) => {
    for (const target of ["/echo", `${other}/echo`, "to?echo"]) {
      const headers = { authorization: "secret", "x-a": "kept" };
      const response = await fetch(`${url}/to?${encodeURIComponent(target)}`, { headers });
      console.log(response.redirected, response.url, await response.text());
    }
    await printResult(async () => (await fetch(`${url}/to?/`, { redirect: "manual" })).text());
    await fetch(`${url}/to?/`, { redirect: "error" }).catch((error) => console.log(error.cause.message));
    await fetch(`${url}/loop`).catch((error) => console.log(error.cause.message));
    await printResult(() => fetch(`${url}/to?file:///a`));
  },

  "fetch fails with Node's errors": async ({ url, closed }) => {
    for (const target of [closed, `${url}/reset`, `${url}/truncated`, "nowhere"]) {
      await fetch(target)
        .then((response) => (console.log(response.status), response.text()))
        .catch(({ name, message, cause }) => console.log(name, message, cause.code, cause.message));
    }
  },

  "fetch resolves before the body arrives, and reading a buffered body waits for a nextTick": async ({ url }) => {
    const text = (await fetch(`${url}/partial`)).text();
    const response = await fetch(`${url}/release`);
    console.log(await text, await response.text());
    const read = (await fetch(url)).text().then(console.log);
    process.nextTick(() => console.log("tick"));
    setImmediate(() => console.log("immediate"));
    await read;
  },

  "a signal aborts fetch at each stage": async ({ url }) => {
    await fetch(url, { signal: AbortSignal.abort("early") }).catch(console.log);
    await fetch(`${url}/hang`, { signal: AbortSignal.timeout(20) }).catch((error) => console.log(error.name));
    const controller = new AbortController();
    const text = (await fetch(`${url}/partial`, { signal: controller.signal })).text();
    controller.abort();
    await text.catch((error) => console.log(error.name));
  },

  "http.get emits its events in Node's order": async ({ url, closed, printWithMarkers }) => {
    const http = require("http");
    const printChunks = (response) => response.on("data", (chunk) => printWithMarkers("data", chunk));
    const releaseOnData = (response) => response.once("data", () => http.get(`${url}/release`));
    const cases = [
      [url, printChunks],
      [`${url}/empty`, printChunks],
      [url, (response) => response.resume()],
      [url, (response) => (printChunks(response).pause(), setTimeout(() => printWithMarkers("resumed", response.resume().complete), 50))],
      [`${url}/partial`, (response) => releaseOnData(printChunks(response.setEncoding("utf8")))],
      [`${url}/partial`, (response) => response.once("data", () => response.destroy())],
      [`${url}/partial`, (response, request) => response.once("data", () => request.destroy(new Error("enough")))],
      [`${url}/truncated`, printChunks],
      [`${url}/reset`],
      [closed],
      [`${url}/hang`, undefined, (request) => request.destroy()],
      [`${url}/hang`, undefined, (request) => request.setTimeout(100, () => request.destroy())],
      [`${url}/hang`, undefined, undefined, () => ({ signal: AbortSignal.timeout(100) })],
    ];
    const printEvents = (emitter, prefix, names) => {
      for (const name of names) emitter.on(name, (error) => printWithMarkers(prefix + name, error?.code, error?.message));
    };
    for (const [target, onResponse, onRequest, options] of cases) {
      const request = http.get(target, options?.() ?? {}, (response) => {
        printWithMarkers("response");
        printEvents(response, "response ", ["end", "aborted", "error", "close"]);
        onResponse(response, request);
      });
      printEvents(request, "request ", ["timeout", "error", "close"]);
      onRequest?.(request);
      // The timer can expire before the immediates of the last markers have run.
      await new Promise((resolve) => request.on("close", () => setTimeout(setImmediate, 5, resolve)));
    }
  },

  "an http.get response has Node's fields, and is async iterable": async ({ url, printResult }) => {
    const { hostname, port } = new URL(url);
    for (const path of ["/unusual", "/large", "/truncated"]) {
      const [response] = await require("events").once(require("http").get({ hostname, port, path }), "response");
      const { age, link, "x-a": joined, "set-cookie": cookies } = response.headers;
      console.log(response.statusCode, response.statusMessage, response.httpVersion, age, link, joined, cookies);
      let length = 0;
      await printResult(async () => {
        for await (const chunk of response) length += chunk.length;
      });
      console.log(length, response.complete);
    }
  },

  "http.get rejects invalid arguments": async ({ url, printResult }) => {
    const headers = [{ "a b": 1 }, { a: "x\r\nHost: y" }, { a: undefined }].map((headers) => ({ headers }));
    for (const options of [...headers, { path: "/a b" }, { protocol: "https:" }, { timeout: "1" }]) {
      await printResult(() => require("http").get(url, options));
    }
  },
};

test("requests in scripts", async (t) => {
  const [upstream, other, forbidden] = await Promise.all([0, 1, 2].map(() => startTestUpstream(t, createRequestHandler())));
  const closed = `127.0.0.1:${await findClosedPort()}`;
  const allowed = [...upstream.allow, ...other.allow, "--allow-host", closed];
  const server = await startTestServer(t, ["--scripts", "--max-memory-mb", "64", ...allowed]);
  const parameters = { url: upstream.url, other: other.url, forbidden: forbidden.url, closed: `http://${closed}` };
  for (const [name, script] of Object.entries(DIFFERENTIAL_SCRIPTS)) {
    await t.test(name, () => assertSameOnNode(server, script, parameters));
  }

  await t.test("no request, redirect or option reaches a host outside the allowlist", async () => {
    const script = async ({ url, forbidden }) => {
      const printError = ({ code, message }) => console.log(code, message);
      for (const target of [forbidden, `${url}/to?${forbidden}`]) await fetch(target).catch(({ cause }) => printError(cause));
      const [from, to] = [new URL(url), new URL(forbidden)];
      for (const options of [{ port: to.port }, { port: `${from.port}@${to.host}` }]) {
        await new Promise((resolve) => require("http").get(url, options).on("error", printError).on("close", resolve));
      }
    };
    const advice = `Start it with --allow-host ${forbidden.host}.`;
    const expectedError = `ERR_ACCESS_DENIED This server may not call that host. ${advice}`;
    assert.deepEqual(await getInconclusiveOutput(server, script, parameters), Array(4).fill(expectedError));
    assert.equal(forbidden.received.connections, 0);
  });

  await t.test("headers that could change a request's framing or routing are rejected, as are methods other than GET", async () => {
    const names = ["host", "connection", "content-length", "transfer-encoding", "upgrade", "expect", "proxy-a"];
    const script = async ({ url, names, printResult }) => {
      const sendHeaders = (headers) => fetch(url, { headers }).catch(({ cause }) => console.log(cause.message));
      for (const name of names) await sendHeaders({ [name]: "1" });
      await sendHeaders({ a: "x".repeat(20_000) });
      await printResult(() => fetch(url, { method: "POST" }));
      await printResult(() => require("http").get(url, { method: "DELETE" }));
      await printResult(() => require("http").get(url, { socketPath: "/a" }));
      await printResult(() => require("https").request(url));
      // A script can disable the checks that are written in JavaScript, but not those in C.
      const { test } = RegExp.prototype;
      RegExp.prototype.test = function (text) {
        return !/^x\W/.exec(text) && test.call(this, text);
      };
      for (const a of ["x\ry", "x\0y", "x\n\ny", "x\nHost: y"]) await sendHeaders({ a });
    };
    const initialRequestCount = upstream.received.requests.length;
    assert.deepEqual(await getInconclusiveOutput(server, script, { ...parameters, names }), [
      ...names.map((name) => `A script may not set the header ${name}.`),
      "A request's headers may not be over 16 KiB.",
      ...Array(4).fill("threw Error ERR_LOOPSCOPE_LACKS"),
      ...Array(3).fill("A header of the request is not valid HTTP."),
      "A script may not set the header Host.",
    ]);
    assert.equal(upstream.received.requests.length, initialRequestCount);
  });

  await t.test("a response's trace entries have its status, and their bytes sum to its size", async () => {
    const source = `fetch("${upstream.url}/large");
      require("http").get("${upstream.url}/unusual", function onResponse(response) { response.resume(); });`;
    const { trace } = await server.run(source);
    const summarizeEntries = (name) => {
      const entries = trace.filter(({ op }) => op === name);
      const kinds = new Set(entries.map((entry) => `${entry.phase} ${entry.http_status} ${entry.step.split(":")[1]}`));
      return [...kinds, entries.reduce((sum, { bytes }) => sum + bytes, 0)];
    };
    assert.deepEqual([summarizeEntries("fetch"), summarizeEntries("httpGet")], [["poll 200 1", 3 * MIB], ["poll 418 2", 3]]);
  });

  const waitUntilDisconnected = () =>
    waitUntil(() => other.received.requests.every((request) => request.url === "/echo" || request.socket.closed));

  await t.test("a deadline or a cancellation aborts requests and closes their connections", async () => {
    await assertStops(server, ({ other }) => fetch(`${other}/hang`), parameters);
    await assertStops(server, ({ other }) => fetch(`${other}/partial`).then((response) => response.text()), parameters);
    await assertStops(server, ({ other }) => require("http").get(`${other}/partial`), parameters);
    await waitUntilDisconnected();
  });

  await t.test("bodies and requests count toward the job's memory", async () => {
    await assertOutOfMemory(server, ({ other }) => fetch(`${other}/endless`), parameters);
    await assertOutOfMemory(server, ({ other }) => Array.from({ length: 1000 }, () => fetch(`${other}/hang`)), parameters);
    await waitUntilDisconnected();
  });

  await t.test("a streamed body can exceed the job's memory quota, up to 64 MiB", async () => {
    const script = ({ url }) =>
      require("http").get(`${url}/endless`, (response) => {
        let length = 0;
        response.on("data", (chunk) => (length += chunk.length));
        response.on("error", (error) => console.log(error.message, Math.round(length / 2 ** 20)));
      });
    assert.deepEqual(await getOutput(server, script, parameters), ["the reply is larger than 64 MiB 64"]);
  });
});

test("https in scripts verifies the certificate", async (t) => {
  const resolvePath = createTestDirectory(t);
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /O=test";
  const names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", resolvePath("key"), "-out", resolvePath("cert")];
  execFileSync("openssl", [...request.split(" "), ...names], { stdio: "pipe" });
  const tls = { key: fs.readFileSync(resolvePath("key")), cert: fs.readFileSync(resolvePath("cert")) };
  const { url, allow } = await startTestUpstream(t, createRequestHandler(), tls);
  const script = async ({ url }) => {
    const printError = (error) => console.log(/certificate/.test(error.message));
    await fetch(url).then(async (response) => console.log(await response.text()), ({ cause }) => printError(cause));
    require("https").get(url, (response) => response.on("data", (chunk) => console.log(`${chunk}`))).on("error", printError);
  };
  const trustingServer = await startTestServer(t, ["--scripts", ...allow], { env: { SSL_CERT_FILE: resolvePath("cert") } });
  assert.deepEqual(await getOutput(trustingServer, script, { url }), ["hello", "hello"]);
  assert.deepEqual(await getOutput(await startTestServer(t, ["--scripts", ...allow]), script, { url }), ["true", "true"]);
});
