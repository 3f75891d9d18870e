import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import path from "node:path";
import { test } from "node:test";
import { BINARY } from "../support/server.mjs";
import { installBuild, runCommand } from "./support.mjs";

const page = spawnSync("man", ["--warnings", "--manpath", path.join(installBuild(), "share/man"), "loopscope"], {
  encoding: "utf8",
  env: { PATH: process.env.PATH, LC_ALL: "C", MANWIDTH: "500" },
});

// Returns each option's usage and default. In both texts, an option begins a line.
const parseOptions = (text, defaultPattern) =>
  text
    .split(/^ +(?=--)/m)
    .slice(1)
    .map((entry) => [entry.match(/^\S+( [A-Z]\S*(?=\s{2}))?/)[0], entry.match(defaultPattern)?.[1]]);

test("man shows the installed page without a warning", () => {
  assert.deepEqual([page.status, page.stderr], [0, ""]);
});

test("the man page has the options, arguments and defaults of --help, in the same order", () => {
  const inHelp = parseOptions(runCommand(BINARY, ["--help"]), /\(default: (.+)\)$/m);
  const inPage = parseOptions(page.stdout.match(/^OPTIONS$(.+?)^\S/ms)[1], /Default: (.+)\.$/m);
  assert.deepEqual(inHelp[1], ["--port N", "8080"]);
  assert.deepEqual(inPage, inHelp);
});
