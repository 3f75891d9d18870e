import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { createTempDirectory } from "../support/temp-directory.mjs";
import { BINARY, BUILD_DIR } from "../support/server.mjs";
import { findCaptures, checkInstalledServer, readText, runCommand } from "./support.mjs";

const directory = createTempDirectory();
runCommand("cpack", ["--config", path.join(BUILD_DIR, "CPackConfig.cmake"), "-B", directory]);
const deb = path.join(directory, fs.readdirSync(directory).find((name) => name.endsWith(".deb")));
const root = path.join(directory, "root");
runCommand("dpkg-deb", ["--extract", deb, root]);
const getControlField = (name) => runCommand("dpkg-deb", ["--field", deb, name]).trim();

test("the package's server runs jobs and scripts outside the checkout", () => checkInstalledServer(path.join(root, "usr")));

test("the package has the server's version", () => {
  assert.equal(`${getControlField("Package")} ${getControlField("Version")}`, runCommand(BINARY, ["--version"]).split("\n")[0]);
  assert.equal(findCaptures(runCommand("zcat", [path.join(root, "usr/share/doc/loopscope/changelog.gz")]), /^loopscope \((.+)\)/gm)[0], getControlField("Version"));
});

test("lintian has no error and no warning", () => {
  assert.deepEqual(findCaptures(runCommand("lintian", ["--fail-on", "none", deb]), /^([EW]: .*)/gm), []);
});

test("the package depends on the package of each library that the server loads", () => {
  const depends = findCaptures(getControlField("Depends"), /(?:^|, | \| )([^ ,]+)/g);
  const dynamic = runCommand("readelf", ["--dynamic", path.join(root, "usr/bin/loopscope")]);
  const libraries = findCaptures(dynamic, /Shared library: \[(.+)\]/g);
  assert.ok(libraries.includes("libuv.so.1"));
  assert.ok(!libraries.some((name) => name.startsWith("libloopscope")), "the core is linked statically");
  const runtimeLibraries = findCaptures(readText(root, "usr/bin/loopscope"), /(lib(?:curl|crypto)\.so\.\d+)\0/g);
  assert.equal(runtimeLibraries.length, 2);
  for (const library of [...libraries, ...runtimeLibraries]) {
    const owners = findCaptures(runCommand("dpkg-query", ["--search", `*/${library}`]), /^([^:]+):/gm);
    assert.ok(owners.some((owner) => depends.includes(owner)), `${library} is in ${owners}, not in ${depends}`);
  }
});

test("the package credits the engine, and each of Debian's modules that is built in", () => {
  const copyright = readText(root, "usr/share/doc/loopscope/copyright");
  const modules = findCaptures(readText(BUILD_DIR, "CMakeCache.txt"), /^NODE_([\w-]+):FILEPATH=/gm);
  assert.ok(modules.includes("buffer"));
  for (const name of ["quickjs-ng", ...modules.map((module) => `node-${module}`)]) {
    assert.ok(copyright.includes(name), `${name} is not credited`);
  }
});

test("the package makes the user that its unit runs as", () => {
  const [user] = findCaptures(readText(root, "usr/lib/systemd/system/loopscope.service"), /^User=(.+)/gm);
  const [command] = findCaptures(runCommand("dpkg-deb", ["--info", deb, "postinst"]), /^systemd-sysusers (.+)/gm);
  assert.match(readText(root, "usr/lib/sysusers.d", command), new RegExp(`^u ${user} `));
});
