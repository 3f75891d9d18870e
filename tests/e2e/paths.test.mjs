// The paths that scripts see, and the root that confines them.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { createWorkspace } from "./support/command.mjs";
import { startTestServer } from "./support/server.mjs";

const exporting = (text) => `module.exports = "${text}";`;

test("a command's script sees the paths that it sees in Node.js, from any working directory", () => {
  const common = `const { readFileSync } = require("fs"), { join, resolve } = require("path");
    console.log(process.cwd(), process.argv[1], resolve("x"), require("./config"), require("../config.js"), require("hoisted"));
    console.log(require(join(directory, "../../..")), require.resolve("./config"), require("./module.mjs").url);
    for (const name of ["../../../../repository/data.txt", "../../../absolute", "../../../../link/data.txt"]) {
      console.log(readFileSync(directory + "/" + name, "utf8"));
    }`;
  const { directory, run } = createWorkspace({
    "other/config.js": exporting("other"),
    "repository/package.json": { workspaces: ["packages/*"] },
    "repository/index.js": exporting("index"),
    "repository/data.txt": "data",
    "repository/node_modules/hoisted/index.js": exporting("hoisted"),
    "repository/packages/app/package.json": {},
    "repository/packages/app/config.js": exporting("parent"),
    "repository/packages/app/src/config.js": exporting("sibling"),
    "repository/packages/app/src/module.mjs": "export const { url } = import.meta;",
    "repository/packages/app/src/main.js": `const directory = __dirname; console.log(__filename); ${common}`,
    "repository/packages/app/src/main.mjs": `import { createRequire } from "module"; import config from "../config.js";
      const require = createRequire(import.meta.url), directory = import.meta.dirname;
      console.log(import.meta.url, config, (await import("./module.mjs?query")).url); ${common}`,
  });
  fs.symlinkSync(path.join(directory, "repository/data.txt"), path.join(directory, "repository/absolute"));
  fs.symlinkSync("repository", path.join(directory, "link"));
  for (const cwd of ["other", ".", "repository/packages/app/src"]) {
    for (const name of ["main.js", "main.mjs"]) {
      const file = path.relative(cwd, `repository/packages/app/src/${name}`);
      const stdout = execFileSync(process.execPath, [file], { cwd: path.join(directory, cwd), encoding: "utf8" });
      assert.deepEqual(run(file, { cwd }), { status: 0, stdout, stderr: "" }, `${cwd}: ${file}`);
    }
  }
});

test("the default root is the outermost project, up to a repository or the home directory", () => {
  // Prints the outermost directory that it may read.
  const script = `let root = __dirname;
    try { for (;;) { require("fs").existsSync(root + "/.."); root = require("path").dirname(root); } } catch { console.log(root); }`;
  const { directory, run } = createWorkspace({
    "outer/package.json": {},
    "outer/inner/package.json": {},
    "outer/inner/src/main.js": script,
    "outer/repository/.git": "",
    "outer/repository/src/main.js": script,
    "plain/src/main.js": script,
    "empty/file": "",
  });
  for (const [args, options, expected] of [
    ["outer/inner/src/main.js", {}, "outer"],
    ["outer/inner/src/main.js", { env: { HOME: path.join(directory, "outer") } }, "outer/inner"],
    ["outer/repository/src/main.js", {}, "outer/repository"],
    ["src/main.js", { cwd: "plain" }, "plain"],
    ["../plain/src/main.js", { cwd: "empty" }, "plain/src"],
    ["-", { cwd: "outer/inner/src", input: script }, "outer"],
    ["--root outer/inner outer/inner/src/main.js", {}, "outer/inner"],
  ]) {
    assert.equal(run(args, options).stdout, `${path.join(directory, expected)}\n`, args);
  }
});

test("a command denies each path outside the root by name, whether or not it exists", () => {
  const { directory, run } = createWorkspace({
    "config.js": exporting("parent"),
    "project-copy/config.js": exporting("copy"),
    "node_modules/above/index.js": exporting("above"),
    "project/.git": "",
    "project/config.js": exporting("own"),
    "outside.js": 'console.log(require("fs").readFileSync(__filename).length > 0); console.log(require("./config.js"));',
  });
  fs.symlinkSync("../config.js", path.join(directory, "project/link.js"));
  fs.symlinkSync(path.join(directory, "missing.js"), path.join(directory, "project/dangling.js"));
  for (const name of ["../config.js", "../missing.js", "../project-copy/config.js", "./link.js", "./dangling.js", "/config.js"]) {
    for (const call of ["require(%)", "import %", "import(%)", "require.resolve(%)", 'require("fs").readFileSync(%)', 'require("fs").existsSync(%)']) {
      const input = call.replace("%", JSON.stringify(name));
      const { status, stderr } = run("-", { cwd: "project", input });
      assert.equal(status, 3, input);
      assert.match(stderr, new RegExp(`ERR_ACCESS_DENIED.*${path.basename(name)}'.*--root`), input);
    }
  }
  const above = run("-", { cwd: "project", input: 'require("above")' });
  assert.deepEqual([above.status, /Cannot find module 'above'/.test(above.stderr)], [1, true]);
  const outside = run("--root . ../outside.js", { cwd: "project" });
  assert.deepEqual([outside.status, outside.stdout, outside.stderr.includes(`'${directory}/config.js'`)], [3, "true\n", true]);
  const caught = { cwd: "project", input: 'try { require("../config.js") } catch {}' };
  assert.equal(run("--ignore-unsupported ../config.js -", caught).status, 0);
});

test("a script from standard input does not hide main.js, and a JSON job's paths start at the root", () => {
  const { run } = createWorkspace({
    "package.json": {},
    "src/main.js": exporting("main"),
    "src/job.json": { steps: [{ op: "readFile", path: "data.txt", do: ["read"] }] },
    "src/data.txt": "",
  });
  assert.equal(run("-", { cwd: "src", input: 'console.log(require("./main.js"))' }).stdout, "main\n");
  assert.equal(run("job.json", { cwd: "src" }).stdout, "read\n");
  assert.equal(run("--root src src/job.json").stdout, "read\n");
});

test("on a server the root is /, and neither .. nor a saved script outside it loads another file", async (t) => {
  const { directory } = createWorkspace({
    "root/config.js": exporting("root"),
    "root/lib/up.js": 'module.exports = require("../../config.js");',
    "jobs/relative.js": 'console.log(require("./config.js"))',
    "jobs/imported.mjs": 'import config from "./config.js"; console.log(config)',
    "jobs/absolute.js": 'console.log(require("/config.js"))',
  });
  const server = await startTestServer(t, ["--scripts", "--root", path.join(directory, "root"), "--jobs", path.join(directory, "jobs")]);
  assert.deepEqual((await server.run('console.log(__filename, process.cwd(), require("./lib/../config"))')).output, ["/main.js / root"]);
  const results = [(await server.get("/run/relative")).body, (await server.get("/run/imported")).body];
  for (const script of ['require("../config.js")', 'import "../config.js"', 'require("/../config.js")', 'require("./lib/up.js")']) {
    results.push(await server.run(script));
  }
  for (const { error } of results) assert.deepEqual([error.code, /config\.js'.*--root/.test(error.message)], ["unsupported", true], error.message);
  assert.deepEqual((await server.get("/run/absolute")).body.output, ["root"]);
});
