// The systemd unit, as far as it can be tested without starting systemd.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { createTempDirectory } from "../support/temp-directory.mjs";
import { BINARY, FILES_DIR, REPO_DIR, startServer } from "../support/server.mjs";
import { findCaptures, readText, runCommand } from "./support.mjs";

const text = readText(REPO_DIR, "packaging/loopscope.service");
const getSettings = (name) => findCaptures(text, new RegExp(`^${name}=(.*)`, "gm"));

const directory = createTempDirectory();
const unit = path.join(directory, "loopscope.service");
fs.writeFileSync(unit, text.replace("ExecStart=loopscope", `ExecStart=${BINARY}`));

const expandSyscalls = (name) =>
  name.startsWith("@")
    ? findCaptures(runCommand("systemd-analyze", ["syscall-filter", name]), /^ +([@\w-]+)$/gm).flatMap(expandSyscalls)
    : [name];

function getAllowedSyscalls() {
  const allowed = new Set();
  for (const filter of getSettings("SystemCallFilter")) {
    for (const call of filter.replace("~", "").split(" ").flatMap(expandSyscalls))
      allowed[filter.startsWith("~") ? "delete" : "add"](call);
  }
  const blocksOpenat2 = [...getSettings("DynamicUser"), ...getSettings("RestrictSUIDSGID")].length > 0;
  if (blocksOpenat2) allowed.delete("openat2");
  return allowed;
}

test("systemd finds no error in the unit", () => {
  const check = spawnSync("systemd-analyze", ["verify", "--man=no", unit], { encoding: "utf8" });
  assert.equal(check.status, 0, check.stderr);
  assert.doesNotMatch(check.stderr, /loopscope/); // an unknown key is only a warning
});

test("the unit waits for the network, since --host may name an address that comes up late", () => {
  for (const name of ["Wants", "After"]) assert.ok(getSettings(name).includes("network-online.target"), name);
});

test("systemd rates the unit's exposure at 2 of 10 or less", () => {
  const rating = runCommand("systemd-analyze", ["security", "--offline=true", unit]);
  assert.ok(Number(rating.match(/Overall exposure level.*: ([\d.]+)/)[1]) <= 2, rating);
});

test("the unit allows every system call that the server makes", async (t) => {
  const upstream = await startServer();
  t.after(() => upstream.stop());
  const host = `localhost:${upstream.port}`;
  const log = path.join(directory, "calls");
  // With -D the server remains a child of this process, and so receives the signal that stops it.
  const command = ["strace", "-D", "-f", "-o", log, BINARY];
  const server = await startServer(["--root", FILES_DIR, "--allow-host", host, "--workers", "auto"], { command });
  const result = await server.run([
    { op: "readFile", path: "4k.txt" },
    { op: "setTimeout", ms: 5, do: [{ op: "work", ms: 1 }] },
    { op: "httpGet", url: `http://${host}/healthz` },
  ]);
  await server.admin.get("/metrics?format=prometheus");
  await server.stop();
  assert.equal(result.status, "done");

  const made = new Set(findCaptures(readText(log), /^\d+ +(\w+)\(/gm));
  for (const call of ["openat2", "timerfd_settime", "sched_setscheduler", "prlimit64", "connect"])
    assert.ok(made.has(call), `the server should call ${call}`);
  const allowed = getAllowedSyscalls();
  assert.deepEqual([...made].filter((call) => !allowed.has(call)), []);
});
