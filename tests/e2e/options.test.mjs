// The command line, the environment, and the errors of a server that cannot start.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { test } from "node:test";
import { createTestDirectory } from "./support/temp-directory.mjs";
import { BINARY, createCleanEnv, FILES_DIR, startTestServer, startServer, waitUntil } from "./support/server.mjs";

const DEFAULTS = {
  host: "127.0.0.1",
  port: "8080",
  workers: "1",
  "pool-size": "4",
  "slow-ms": "10",
  "max-block-ms": "10000",
  "max-deadline-ms": "3600000",
  "max-memory-mb": "512",
  "max-connections": "16384",
  "drain-delay-ms": "0",
  "grace-ms": "10000",
};

function runBinary(args, env = {}, [program, ...rest] = [BINARY]) {
  return spawnSync(program, [...rest, ...args], { env: { ...createCleanEnv(), LOOPSCOPE_PORT: "0", ...env }, encoding: "utf8", timeout: 20_000 });
}

function assertRejected({ status, stdout, stderr }, expectedStatus, expectedText) {
  assert.deepEqual([status, stdout], [expectedStatus, ""], stderr);
  assert.match(stderr, /^loopscope: .+\n$/);
  assert.ok(stderr.includes(expectedText), stderr);
}

test("--help lists every option with its default, regardless of the environment", () => {
  const { status, stdout, stderr } = runBinary(["--help"], { LOOPSCOPE_WORKERS: "many" });
  assert.deepEqual([status, stderr], [0, ""]);
  for (const [name, value] of Object.entries(DEFAULTS)) assert.match(stdout, new RegExp(`^  --${name} .*\\(default: ${value}\\)$`, "m"));
  for (const name of ["admin-port", "root", "allow-host", "token-file", "no-auth", "version"]) assert.ok(stdout.includes(`  --${name} `), name);
  assert.equal(runBinary(["-h"]).stdout, stdout);
});

test("--version agrees with the running server", async (t) => {
  const { version } = (await (await startTestServer(t)).get("/info")).body;
  assert.match(version, /^\d+\.\d+\.\d+$/);
  assert.equal(runBinary(["--version"]).stdout.replace(/\nquickjs-ng \d+\.\d+\.\d+\n$/, ""), `loopscope ${version}`);
});

test("by default it is on loopback, and reads no file", async (t) => {
  const server = await startTestServer(t);
  for (const { url } of [server, server.admin]) assert.match(url, /^http:\/\/127\.0\.0\.1:\d+$/);
  const { workers, thread_pool, memory } = await server.metrics();
  assert.deepEqual([workers, thread_pool.size, memory.limit_bytes], [1, 4, 512 * 1024 * 1024]);
  const response = await server.post([{ op: "readFile", path: "4k.txt" }]);
  assert.equal(response.status, 403);
  assert.match(response.body.detail, /--root/);
});

test("options come from the environment, and the command line overrides them", async (t) => {
  const env = { LOOPSCOPE_WORKERS: "2", LOOPSCOPE_POOL_SIZE: "nonsense", LOOPSCOPE_ROOT: FILES_DIR, LOOPSCOPE_SLOW_MS: "" };
  const server = await startTestServer(t, ["--pool-size=3"], { env });
  const { workers, thread_pool } = await server.metrics();
  assert.deepEqual([workers, thread_pool.size, (await server.get("/info")).body.slow_ms], [2, 6, 10]);
  assert.equal((await server.run([{ op: "readFile", path: "4k.txt" }])).status, "done");
});

test("--workers auto counts only the cores that it may use", async (t) => {
  const [, core] = fs.readFileSync("/proc/self/status", "utf8").match(/Cpus_allowed_list:\s+(\d+)/);
  const server = await startTestServer(t, ["--workers", "auto"], { command: ["taskset", "-c", core, BINARY] });
  assert.equal((await server.metrics()).workers, 1);
});

test("the admin port is the port plus one, and a restart gets both at once", async (t) => {
  // The harness puts "--port 0" last, so the port is appended after it. Another program may be using it.
  const getPortOptions = (port) => ({ command: ["sh", "-c", `exec "$0" "$@" --port ${port}`, BINARY] });
  let port = 21_000;
  const first = await waitUntil(() => startServer([], getPortOptions((port += 2))).catch((error) => assert.match(error.message, /in use/)));
  assert.deepEqual([first.port, first.admin.port], [port, port + 1]);
  await first.metrics();
  await first.stop();
  assert.equal((await (await startTestServer(t, [], getPortOptions(port))).admin.get("/info")).body.port, "admin");
});

test("a bad option gets one line that names it, and status 2", () => {
  const cases = [
    [["--prot", "1"], "unknown option --prot"],
    [["-p", "1"], "unknown option -p"],
    [["--work", "2"], "unknown option --work"],
    [["job.json"], 'unexpected argument "job.json"'],
    [["--root"], "--root needs a value"],
    [["--root", ""], "--root is empty"],
    [["--no-auth=false"], "--no-auth takes no value"],
    [["--port", "65536"], "--port must be a whole number from 0 to 65535"],
    [["--port", "65535"], "give --admin-port"],
    [["--port", "-1"], "--port must be"],
    [["--port", "80\n80"], "--port must be"],
    [["--workers", "0"], "--workers must be"],
    [["--grace-ms", "5s"], "--grace-ms must be"],
    [["--slow-ms", "18446744073709551617"], "--slow-ms must be"],
    [["--allow-host", "localhost"], "--allow-host must be HOST:PORT"],
    [["--allow-host", "http://localhost:80"], "--allow-host must be HOST:PORT"],
    [["--allow-host", "localhost:1,".repeat(257)], "at most 256 hosts"],
    [[], "LOOPSCOPE_MAX_MEMORY_MB must be", { LOOPSCOPE_MAX_MEMORY_MB: "1GB" }],
    [[], "LOOPSCOPE_NO_AUTH must be true or false", { LOOPSCOPE_NO_AUTH: "perhaps" }],
  ];
  for (const [args, expectedText, env] of cases) assertRejected(runBinary(args, env), 2, expectedText);
});

test("a token given as an option by mistake is not printed", () => {
  for (const args of [["--token", "s3cret"], ["--token=s3cret"], ["--bearer=s3cret"]]) {
    const result = runBinary(args);
    assertRejected(result, 2, "unknown option");
    assert.doesNotMatch(result.stderr, /s3cret/);
  }
});

test("a server that cannot start prints the cause in one line, with status 1", async (t) => {
  const usedPort = String((await startTestServer(t)).port);
  const file = createTestDirectory(t);
  const createTokenFile = (name, content) => {
    fs.writeFileSync(file(name), content);
    return ["--token-file", file(name)];
  };
  const cases = [
    [["--port", usedPort], `cannot listen on 127.0.0.1:${usedPort} (--port): Address already in use`],
    [["--admin-port", usedPort], `cannot listen on 127.0.0.1:${usedPort} (--admin-port)`],
    [["--host", "*"], "cannot find --host *"],
    [["--host", "0.0.0.0"], "or else --no-auth"],
    [["--host", "[::]"], "or else --no-auth", { LOOPSCOPE_TOKEN: "", LOOPSCOPE_NO_AUTH: "false" }],
    [["--root", file("missing")], `cannot open --root ${file("missing")}: No such file`],
    [["--root", BINARY], "Not a directory"],
    [["--token-file", file("missing")], "cannot read --token-file"],
    [["--token-file", file()], "Is a directory"],
    [createTokenFile("blank", " \r\n"), "holds no token"],
    [createTokenFile("lines", "one\ntwo\n"), "one line of ASCII"],
    [createTokenFile("long", "x".repeat(100_000)), "bytes"],
  ];
  for (const [args, expectedText, env] of cases) assertRejected(runBinary(args, env), 1, expectedText);
  assertRejected(runBinary([], {}, ["prlimit", "--nofile=20", BINARY]), 1, "ulimit -n");
});
