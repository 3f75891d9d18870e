// The installed library, used as docs/library.md says.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import { test } from "node:test";
import { createTempDirectory } from "../support/temp-directory.mjs";
import { REPO_DIR, waitUntil } from "../support/server.mjs";
import { findCaptures, installBuild, readText, runCommand } from "./support.mjs";

const WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Werror"];

const prefix = installBuild();
const directory = createTempDirectory();
const examples = path.join(prefix, "share/loopscope/examples/library");
const lib = path.join(prefix, "lib");
const library = path.join(lib, "libloopscope.so");
const headers = fs.readdirSync(path.join(prefix, "include/loopscope")).map((name) => `loopscope/${name}`);
const declarations = headers.map((header) => readText(prefix, "include", header)).join("");
const page = readText(REPO_DIR, "docs/library.md");

const env = { ...process.env, PKG_CONFIG_PATH: path.join(lib, "pkgconfig"), LD_LIBRARY_PATH: lib };
const flags = runCommand("pkg-config", ["--cflags", "--libs", "loopscope"], { env }).trim().split(" ");

function compileProgram(source, [compiler, ...language] = ["cc", "-xc", "-std=c11"]) {
  const program = path.join(directory, "program");
  runCommand(compiler, [...language, ...WARNINGS, "-", ...flags, "-o", program], { input: source });
  return program;
}

test("the library exports what its headers declare, all of it ls_ names, and nothing else", () => {
  const exported = findCaptures(runCommand("nm", ["--dynamic", "--defined-only", library]), / (\S+)$/gm);
  const declared = findCaptures(declarations, /^LS_API [^(]*?\b(ls_\w+)\(/gm);
  assert.ok(declared.includes("ls_loop_new"));
  assert.deepEqual(exported.sort(), declared.sort());
});

test("the library has a soname, and needs only libuv and the C library", () => {
  const dynamic = runCommand("readelf", ["--dynamic", library]);
  assert.match(dynamic, /soname: \[libloopscope\.so\.0\.2\]/);
  assert.deepEqual(findCaptures(dynamic, /Shared library: \[lib(\w+)/g).sort(), ["c", "uv"]);
});

test("each header compiles by itself, and the library links from C++", () => {
  for (const header of headers) compileProgram(`#include <${header}>\nint main(void) {}`);
  compileProgram("#include <loopscope.h>\nint main() {}", ["cc", "-xc", "-std=c23"]);
  const source = "#include <loopscope.h>\n#include <cstdio>\nint main() { std::puts(ls_phase_name(LS_PHASE_POLL)); }";
  for (const language of ["c++ -xc++ -std=c++11", "c++ -xc++ -std=c++23"]) {
    assert.equal(runCommand(compileProgram(source, language.split(" ")), [], { env }), "poll\n", language);
  }
});

test("the programs in the docs print what they say", () => {
  const getCodeBlocks = (language) => findCaptures(page, new RegExp("^```" + language + "\n(.+?)^```", "gms"));
  assert.equal(getCodeBlocks("c").length, 2);
  assert.deepEqual(getCodeBlocks("c").map((source) => runCommand(compileProgram(source), [], { env })), getCodeBlocks("text"));
});

test("every name in the docs is in the headers", () => {
  const known = new Set(declarations.match(/\w+/g));
  assert.deepEqual(page.match(/\bls_\w+/gi).filter((name) => !known.has(name)), []);
});

test("the ordering demo, built with pkg-config, has the order of Node.js", () => {
  const output = runCommand(compileProgram(readText(examples, "order.c")), [], { env });
  const inNode = `require("fs").stat(".", () => {
    console.log("start");
    setTimeout(() => console.log("timeout"), 0);
    setImmediate(() => console.log("immediate"));
    Promise.resolve("promise").then(console.log);
    process.nextTick(() => console.log("nextTick"));
    console.log("end");
  })`;
  assert.deepEqual(findCaptures(output, /^(\w+)/gm), findCaptures(runCommand(process.execPath, ["-e", inNode]), /^(\w+)/gm));
  assert.deepEqual(findCaptures(output, /(\w+)$/gm), ["poll", "poll", "poll", "poll", "check", "timers"]);
});

test("the echo server, built with find_package, echoes and prints its phase times", async (t) => {
  const build = path.join(directory, "build");
  runCommand("cmake", ["-S", examples, "-B", build, `-DCMAKE_PREFIX_PATH=${prefix}`, `-DCMAKE_C_FLAGS=${WARNINGS.join(" ")}`]);
  runCommand("cmake", ["--build", build]);
  const echo = spawn(path.join(build, "echo"));
  t.after(() => echo.kill("SIGKILL"));
  let output = "";
  echo.stdout.on("data", (text) => (output += text));
  const [, port] = await waitUntil(() => output.match(/^listening on 127\.0\.0\.1:(\d+)\n/));

  // The large message exceeds the socket's send buffer, so some writes are deferred.
  const messages = [Buffer.from("hello"), randomBytes(32 << 20)];
  const responses = await Promise.all(messages.map((bytes) => buffer(net.connect(port, "127.0.0.1").end(bytes))));
  assert.ok(responses.every((response, i) => response.equals(messages[i])));

  echo.kill("SIGTERM");
  assert.deepEqual(await once(echo, "close"), [0, null]);
  const phases = findCaptures(output, /^(\w+) +\d+ callbacks/gm);
  assert.deepEqual(phases, ["timers", "pending", "idle_prepare", "poll", "check", "close"]);
  assert.match(output, /^poll +[1-9]\d* callbacks +(?!0\.000)[\d.]+ ms$/m);
  assert.match(output, /^close +2 callbacks/m);
});
