// Compares require and import with real Node.js, on directory trees under --root.
import assert from "node:assert/strict";
import { test } from "node:test";
import { runNode } from "./support/program.mjs";
import { writeTree } from "./support/temp-directory.mjs";
import { runSaved } from "./support/scripts.mjs";
import { startTestServer } from "./support/server.mjs";

// Runs `main` as main.js, and returns loopscope's result and Node.js's. Unless `isDetected` is true, the module type is passed to
// loopscope in the query, and to Node.js in package.json.
async function runOnServerAndNode(t, { main, isModule, files = {}, isDetected }) {
  const type = isModule ? "module" : "commonjs";
  const fields = { ...(!isDetected && { type }), ...files["package.json"] };
  const root = writeTree({ ...files, "main.js": main, "package.json": fields });
  const server = await startTestServer(t, ["--scripts", "--root", root]);
  const query = isDetected ? "" : `type=${type}`;
  const { output, exit_code } = await server.run(main, `?${query}`);
  for (const saved of await runSaved(server, main, query, 4)) assert.deepEqual([saved.output, saved.exit_code], [output, exit_code]);
  const { lines, exitStatus } = await runNode(["--no-warnings", "main.js"], { cwd: root });
  return [
    { output, exit_code },
    { output: lines.map((line) => line.replaceAll(root, "")), exit_code: exitStatus },
  ];
}

function testAgainstNode(name, { exit_code = 0, ...tree }) {
  test(name, async (t) => {
    const [actual, expected] = await runOnServerAndNode(t, tree);
    assert.notDeepEqual(actual.output, []);
    assert.equal(actual.exit_code, exit_code, actual.output.join("\n"));
    assert.deepEqual(actual, expected);
  });
}

const createFilenameModules = (...names) => Object.fromEntries(names.map((name) => [name, "module.exports = __filename"]));
const generateRequires = (...ids) => `for (const id of ${JSON.stringify(ids)})
  try { console.log(id, require(id)); } catch (error) { console.log(id, error.name, error.code); }`;
const generateImports = (...ids) => `for (const id of ${JSON.stringify(ids)})
  console.log(id, await import(id).then((it) => it.default, (error) => error.name + " " + error.code));`;

const PLAIN_FILES = {
  ...createFilenameModules("a.js", "bare", "c.cjs", "d/index.js", "d.js", "e/lib/start.js", "f/index.js", "g/lib/index.js", "a b.cjs"),
  ...createFilenameModules("node_modules/p/index.js", "node_modules/p/sub.js", "node_modules/@s/q/q.js", "node_modules/fs/index.js"),
  "a.json": {},
  "b.json": '\ufeff{"b": 1}',
  "e/package.json": { main: "lib/start" },
  "f/package.json": { main: "gone.js" },
  "g/package.json": { main: "./lib/" },
  "h/package.json": "{",
  "h/index.js": "",
  "node_modules/@s/q/package.json": { main: "q" },
  "node_modules/p/node_modules/r/index.js": "module.exports = 'near'",
  "node_modules/p/uses.js": "module.exports = require('r')",
  "node_modules/r/index.js": "module.exports = 'far'",
  "marked.cjs": "\ufeffmodule.exports = 'marked'",
  "tool.cjs": "#!/usr/bin/env node\nmodule.exports = 'tool'; return;",
};

testAgainstNode("require tries extensions, main, index and each ancestor's node_modules", {
  files: PLAIN_FILES,
  main: generateRequires(
    ...["./a", "./b", "./bare", "./c", "./c.cjs", "./d", "./d/", "./d/.", "./e", "./f", "./g", "./d/../a", "./none"],
    ...["p", "p/sub", "p/uses", "r", "@s/q", "fs/", "none", "node:none", "./marked.cjs", "./tool.cjs", "", 1, "\0"],
  ),
});

testAgainstNode("import infers no extension or index file, except for a package's main", {
  isModule: true,
  files: PLAIN_FILES,
  main: generateImports(
    ...["./c.cjs", "./c", "./d", "./a%20b.cjs", "./a%2fb.cjs", "./h/index.js", "p", "p/sub", "p/sub.js"],
    ...["@s/q", "none", "node:none", "ftp://example.com/a.js"],
  ),
});

const MAPPED_FILES = {
  ...createFilenameModules("own.cjs", "inner/x.cjs"),
  ...createFilenameModules(...["r", "i", "n", "lib/a", "lib/b/c", "deep/c", "hidden"].map((name) => `node_modules/m/${name}.js`)),
  ...createFilenameModules("node_modules/sugar/s.js", "node_modules/mixed/a.js"),
  "package.json": {
    name: "app",
    exports: { "./own": "./own.cjs" },
    imports: { "#x": { browser: "./no.js", node: "./own.cjs" }, "#in/*": "./inner/*.cjs", "#m": "m", "#up": "../a" },
  },
  "node_modules/m/package.json": {
    main: "hidden.js",
    exports: {
      ".": { types: "./no.js", require: "./r.js", import: "./i.js" },
      "./nested": { node: { browser: "./no.js" }, default: { node: "./n.js" } },
      "./list": [{ browser: "./no.js" }, "bad", "./n.js"],
      "./lib/*": "./lib/*.js",
      "./lib/*.js": "./lib/*.js",
      "./lib/b/*": "./deep/*.js",
      "./lib/secret/*": null,
      "./gone": "./gone.js",
      "./out": "./../sugar/s.js",
    },
  },
  "node_modules/sugar/package.json": { exports: "./s.js" },
  "node_modules/mixed/package.json": { exports: { ".": "./a.js", default: "./a.js" } },
};
const MAPPED_SPECIFIERS = [
  ...["m", "m/nested", "m/list", "m/lib/a", "m/lib/a.js", "m/lib/b/c", "m/lib/secret/a", "m/lib/../hidden", "m/gone"],
  ...["m/out", "m/hidden.js", "sugar", "sugar/s.js", "mixed", "app/own", "app/other"],
  ...["#x", "#in/x", "#m", "#up", "#no"],
];
testAgainstNode("require follows exports and imports", { files: MAPPED_FILES, main: generateRequires(...MAPPED_SPECIFIERS) });
testAgainstNode("import follows exports and imports", { files: MAPPED_FILES, main: generateImports(...MAPPED_SPECIFIERS), isModule: true });

testAgainstNode("a CommonJS module exposes its id, its parent and the cache", {
  files: {
    "lib/a.js": `console.log(this === exports, __dirname, module.id, module.loaded, module.parent.id);
      console.log(require.main === module, require.main.filename, module.paths[0], require.resolve("../main"));`,
  },
  main: `const first = require("./lib/a");
    console.log(require.main === module, process.mainModule === module, module.parent, module.children.map((child) => child.loaded));
    console.log(first === require("./lib/a.js"), Object.keys(require.cache).join(), require("./main") === exports);
    delete require.cache[require.resolve("./lib/a")];
    console.log(first === require("./lib/a"), require.resolve("./a", { paths: [__dirname + "/lib"] }));
    console.log(require.resolve("fs"), require.resolve("node:net"), require.resolve.paths("fs"));
    try { require("./none"); } catch (error) { console.log(error.message, ...error.requireStack); }`,
});

testAgainstNode("a cyclic require returns the partial exports, and a module that throws is evaluated again", {
  files: {
    "a.js": "exports.early = 1; require('./b'); exports.late = 2;",
    "b.js": "console.log(Object.keys(require('./a')))",
    "bad.js": "console.log('runs'); throw new RangeError()",
    "bad.json": "{",
  },
  main: `${generateRequires("./a", "./bad", "./bad", "./bad.json")}
    console.log(Object.keys(require.cache).join(), module.children.length)`,
});

testAgainstNode("node:module provides createRequire and the names of the built-in modules", {
  isModule: true,
  files: { "lib/a.cjs": "module.exports = {}" },
  main: `import { builtinModules, createRequire, isBuiltin } from "node:module";
    import a from "./lib/a.cjs";
    const require = createRequire(import.meta.url);
    console.log(require("./lib/a.cjs") === a, createRequire(new URL("lib/", import.meta.url))("./a.cjs") === a);
    console.log(require.main, process.mainModule, builtinModules.includes("net"), ["net", "node:fs", "test", "node:test"].map(isBuiltin));
    try { createRequire("lib"); } catch (error) { console.log(error.code); }`,
});

testAgainstNode("a built-in module has named exports, and is the same object for every specifier", {
  isModule: true,
  files: {
    "a.js": "export { env } from 'process'; export * from './b.js';",
    "b.js": "export * from 'util';",
  },
  main: `import process, { nextTick, argv } from "node:process";
    import events, { EventEmitter } from "events";
    import { promises } from "timers";
    import sleeps from "node:timers/promises";
    console.log(process === globalThis.process, nextTick === process.nextTick, argv.length, promises === sleeps);
    console.log((await import("events")) === (await import("node:events")), events === EventEmitter);
    // This source must not contain these export names, because they are loaded lazily when an importer's source names them.
    const a = await import("./a.js");
    console.log(typeof a["e" + "nv"], typeof a["ty" + "pes"], typeof (await import("process"))["hr" + "time"]);`,
});

const generateLogs = (name) => `console.log("${name}"); Promise.resolve().then(() => console.log("${name} then"));
  process.nextTick(() => console.log("${name} tick"));`;

testAgainstNode("modules of both kinds run depth first, once each, through cycles", {
  isModule: true,
  files: {
    "a.js": `import "./c.cjs"; import { b } from "./b.js"; ${generateLogs("a")}
      export let n = 0; export function up() { n++; }`,
    "b.js": `import { up } from "./a.js"; import "./d.js"; ${generateLogs("b")} console.log(typeof up); export const b = 1;`,
    "c.cjs": generateLogs("c"),
    "d.js": generateLogs("d"),
    "e.cjs": `require("./c.cjs"); ${generateLogs("e")}`,
  },
  main: `import { n, up } from "./a.js"; import "./e.cjs"; import "./d.js"; import "./d.js?again";
    up(); console.log(n); ${generateLogs("main")}`,
});

testAgainstNode("a top-level await delays only the importers of its module", {
  isModule: true,
  files: {
    "slow.js": `${generateLogs("slow")} await new Promise((done) => setTimeout(done, 5)); console.log("slow ends");`,
    "quick.js": `${generateLogs("quick")} await 0; console.log("quick ends");`,
    "a.js": `import "./slow.js"; ${generateLogs("a")}`,
    "b.js": `import "./quick.js"; ${generateLogs("b")}`,
    "c.js": generateLogs("c"),
  },
  main: `import "./a.js"; import "./b.js"; import "./c.js"; ${generateLogs("main")}`,
});

testAgainstNode("a module that has waited for a top-level await can be imported again", {
  isModule: true,
  files: { "waits.js": "await 0;", "a.js": "import './waits.js';", "b.js": "import './a.js'; export default 1;" },
  main: `import "./a.js"; ${generateImports("./a.js", "./b.js")}`,
});

testAgainstNode("import() does not wait for a module that another's import has started", {
  isModule: true,
  files: {
    "app.js": "export const name = 'app'; await import('./plugin.js'); console.log('app ends');",
    "plugin.js": "import('./app.js').then((app) => console.log(app.name)); await import('./plugin-part.js');",
    "plugin-part.js": "console.log((await import('./app.js')).name);",
  },
  main: "import './app.js'; console.log('main');",
});

testAgainstNode("an import() of a module that fails is rejected before those of its importers", {
  files: { "inner.mjs": "await 0; throw new RangeError();", "outer.mjs": "import './inner.mjs';" },
  main: "for (const name of ['inner', 'outer']) import(`./${name}.mjs`).catch(() => console.log(name));",
});

testAgainstNode("a JSON import requires the type attribute, and shares its value with require", {
  files: { "a.json": { a: 1 }, "b.mjs": "import a from './a.json' with { type: 'json' }; export default a;" },
  main: `(async () => {
    const json = { with: { type: "json" } };
    const { default: a, ...rest } = await import("./a.json", json);
    console.log(a, rest, a === require("./a.json"), a === (await import("./b.mjs")).default);
    await import("./a.json").catch(() => console.log("needs it"));
    await import("./b.mjs", json).catch(() => console.log("is not JSON"));
    await import("./b.mjs", { with: { type: "css" } }).catch((error) => console.log(error.name));
  })()`,
});

const COMMONJS_FORMS = {
  "members.cjs": `exports.a = 1; module.exports.b = 2; exports["c d"] = 3; if (false) exports.never = 4;
    const other = { exports: {} }; other.exports.no = 5; exports.default = 6; exports.größe = 7;`,
  "hidden.cjs": `// exports.a = 1\n/* exports.b = 1 */ "exports.c = 1"; \`exports.d = 1\`; const r = /["'/]/;
    exports.e = 4 / 2; exports.f = "//"; exports.g = 6 / 3;`,
  "literal.cjs": "const a = 1, b = { x: 2 }; module.exports = { a, 'q': b, c: b.x, unseen: a };",
  "values.cjs": "module.exports = { one: 1, two: 2 };",
  "defined.cjs": `const m = { b: 2 }; Object.defineProperty(exports, "__esModule", { value: true });
    Object.defineProperty(exports, "b", { enumerable: true, get: function () { return m.b; } });
    Object.defineProperty(exports, "c", { enumerable: true, get: () => 3 });`,
  "passed.cjs": "module.exports = require('./members.cjs');",
  "spread.cjs": "const z = 1; module.exports = { ...require('./literal.cjs'), z };",
  "typescript.cjs": `const tslib = { __exportStar: (from, to) => Object.assign(to, from) };
    tslib.__exportStar(require("./hidden.cjs"), exports);`,
  "babel.cjs": `var _a = require("./literal.cjs");
    Object.keys(_a).forEach(function (key) {
      if (key === "default" || key === "__esModule") return;
      exports[key] = _a[key];
    });`,
};
testAgainstNode("import detects the named exports in the source of a CommonJS file", {
  isModule: true,
  files: COMMONJS_FORMS,
  main: `for (const name of ${JSON.stringify(Object.keys(COMMONJS_FORMS))}) {
    const { default: whole, "module.exports": same, ...rest } = await import("./" + name);
    console.log(name, JSON.stringify([whole, Object.entries(rest)]));
  }`,
});

testAgainstNode("a failed import rejects each time, evaluates nothing twice, and affects no other import", {
  isModule: true,
  files: {
    "good.js": "console.log('good'); export default 'good'",
    "missing.js": "import './good.js'; import './between.js';",
    "between.js": "import './none.js';",
    "syntax.js": "import './good.js'; export default (",
    "unlinked.js": "import { none } from './good.js';",
    "throws.js": "console.log('throws'); throw new RangeError();",
    "above.js": "import './throws.js'; console.log('never');",
    "late.js": "await 0; throw new EvalError();",
  },
  main: `process.on("unhandledRejection", () => console.log("unhandled"));
    for (let i = 0; i < 2; i++) {
      ${generateImports("./missing.js", "./between.js", "./syntax.js", "./unlinked.js")}
      ${generateImports("./above.js", "./throws.js", "./late.js")}
    }
    ${generateImports("./good.js")}
    await import("./unlinked.js").catch((error) => console.log(error.message));`,
});

testAgainstNode("a main module whose import throws does not run", {
  isModule: true,
  exit_code: 1,
  files: { "a.js": "console.log('a')", "b.js": "throw new Error()" },
  main: "import './a.js'; import './b.js'; console.log('never');",
});

testAgainstNode("import.meta has the module's URL and path", {
  isModule: true,
  files: { "a #/b.js": "export default import.meta", "node_modules/p/index.js": "" },
  main: `import meta from "./a%20%23/b.js?q";
    console.log(import.meta.url, import.meta.main, meta.url, meta.main, meta.filename, meta.dirname);
    console.log(["./none.js", "p", "fs"].map((id) => meta.resolve(id)).join(" "));`,
});

testAgainstNode("import() takes as many microtasks as in Node.js, and no loop iteration", {
  files: {
    "a.mjs": "import './b.mjs'; console.log('a', turn);",
    "b.mjs": "console.log('b', turn);",
    "c.cjs": "console.log('c', turn);",
    "waits.mjs": "await 0; console.log('waited', turn);",
    "above-waits.mjs": "import './waits.mjs';",
    "throws.mjs": "throw 1;",
    "throws-late.mjs": "await 0; throw 1;",
    "broken.mjs": "import './none.mjs';",
    "unlinked.mjs": "import { none } from './b.mjs';",
    "syntax.mjs": "let let;",
  },
  main: `function measureImport(id, ...rest) {
      const countTurn = () => ++turn < 30 && queueMicrotask(countTurn);
      globalThis.turn = 0;
      import(id).catch(() => Promise).then(() => console.log(id, turn));
      queueMicrotask(countTurn);
      if (rest.length) setImmediate(measureImport, ...rest);
    }
    const files = "a b waits above-waits throws throws-late broken unlinked syntax none".split(" ");
    measureImport(...[...files.map((name) => \`./\${name}.mjs\`), "./c.cjs", "path"].flatMap((id) => [id, id]));`,
});

const MAIN_MODULE_ENDINGS = {
  "that completes synchronously": "",
  "that awaits": "await 0; console.log('resumed', turn);",
  "whose import awaits": "import './waits.mjs';",
  "that could await, and does not": "if (!turn && turn) await 0;",
  "that throws": "throw new Error();",
  "that awaits and throws": "await 0; throw new Error();",
};

for (const isDetected of [false, true]) {
  for (const [description, finalStatements] of Object.entries(MAIN_MODULE_ENDINGS)) {
    testAgainstNode(`a main module ${description} starts and ends as in Node.js, if its type is ${isDetected ? "detected" : "explicit"}`, {
      isModule: true,
      isDetected,
      files: { "waits.mjs": "await 0;" },
      main: `export let turn = 0;
        const countTurn = () => ++turn < 30 && queueMicrotask(countTurn);
        process.on("uncaughtException", (error, origin) => console.log(origin, turn));
        process.nextTick(() => console.log("tick", turn));
        setImmediate(() => console.log("immediate", turn));
        queueMicrotask(countTurn);
        ${finalStatements}`,
    });
  }
}

const generateLines = (generateLine) => Array.from({ length: 200 }, (_, i) => generateLine(i)).join("\n");

testAgainstNode("a module with hundreds of exports keeps their bindings distinct", {
  isModule: true,
  files: {
    "a.js": `${generateLines((i) => `export let a${i} = ${i};`)} export const bump = () => { ${generateLines((i) => `a${i}++;`)} };`,
    "b.js": `export * from "./a.js"; export * from "./c.js"; ${generateLines((i) => `export { a${i} as b${i} } from "./a.js";`)}`,
    "c.js": `export const a150 = "ambiguous"; ${generateLines((i) => `export function c${i}() { return ${i}; }`)}`,
    "twice.js": `${generateLines((i) => `export let a${i};`)} let other; export { other as a170 };`,
    "again.js": `${generateLines((i) => `let a${i};`)} var a170;`,
    "imported.js": `${generateLines((i) => `import { a${i} } from "./a.js";`)} import { c1 as a170 } from "./c.js";`,
  },
  main: `import * as all from "./b.js"; ${generateLines((i) => `import { b${i} } from "./b.js";`)}
    all.bump();
    console.log([${generateLines((i) => `b${i},`)}].join(), Object.keys(all).join(), "a150" in all, all.c199());
    for (const name of ["twice", "again", "imported"]) await import(\`./\${name}.js\`).catch((error) => console.log(name, error.name));`,
});

testAgainstNode("require loads an ES module synchronously, and shares the instance with import", {
  files: {
    "named.mjs": "console.log('runs'); export let n = 0; export const up = () => n++;",
    "default.mjs": "export default 1; export const b = 2;",
    "whole.mjs": "const it = 'whole'; export { it as 'module.exports' };",
    "node_modules/untyped/index.js": "export const detected = true;",
    "waits.mjs": "console.log('never'); await 0;",
    "throws.mjs": "throw new RangeError();",
  },
  main: `const named = require("./named.mjs");
    named.up();
    console.log(Object.entries(require("./default.mjs")).join(" "), require("untyped").detected);
    ${generateRequires("./whole.mjs", "./waits.mjs", "./throws.mjs")}
    import("./named.mjs").then((it) => console.log(it === named, it.n));`,
});

testAgainstNode("require rejects an ES module that imports one that is still being evaluated", {
  isModule: true,
  files: {
    "done.js": "export const done = true;",
    "later.js": "console.log('later'); export const later = true;",
    "first.js": `import { createRequire } from "module"; import "./done.js"; import "./inner.cjs";
      const require = createRequire(import.meta.url); ${generateRequires("./first.js", "./main.js")}
      console.log(require("./done.js").done, require("./later.js").later);`,
    "inner.cjs": generateRequires("./back.js"),
    "back.js": "import './first.js';",
  },
  main: "import './first.js'; import './later.js'; console.log('main');",
});

const generateModuleChain = (extension, generateSource) =>
  Array.from({ length: 300 }, (_, i) => [`${i}.${extension}`, generateSource(i % 100 ? `./${i - 1}.${extension}` : "path")]);

testAgainstNode("hundreds of modules load", {
  isModule: true,
  files: Object.fromEntries([
    ...generateModuleChain("js", (next) => `import n from "${next}"; export default (+n || 0) + 1;`),
    ...generateModuleChain("cjs", (next) => `module.exports = (+require("${next}") || 0) + 1;`),
  ]),
  main: generateImports("./99.js", "./199.js", "./299.js", "./99.cjs", "./199.cjs", "./299.cjs"),
});

test("source locations and errors name a loaded file by its path relative to the root", async (t) => {
  const root = writeTree({
    "node_modules/p/index.js": "\nsetImmediate(() => {});",
    "bad.cjs": "1;\nlet let;",
    "bad.mjs": "export {};\n\nlet a = (",
    "bad.js": "import 'p';\n\n\nlet let;",
  });
  const server = await startTestServer(t, ["--scripts", "--root", root]);
  const { trace } = await server.run("require('p')");
  assert.equal(trace.at(-1).step, "node_modules/p/index.js:2:14");
  for (const location of ["bad.cjs:2", "bad.mjs:3", "bad.js:4"]) {
    for (const source of [`require("./${location.slice(0, -2)}")`, `import "./${location.slice(0, -2)}"`]) {
      const { error } = await server.run(source);
      assert.match(error.message, /^SyntaxError/);
      assert.ok(String(error.stack).startsWith(`${location}:`), `${source}: ${error.stack}`);
    }
  }
});

test("a non-terminating loaded module is stopped at the deadline", async (t) => {
  const endless = "/(a+)+b/.test('a'.repeat(99)); for (;;);";
  const search = "Array.prototype.lastIndexOf.call({ length: 2 ** 50 }, 1);";
  const root = writeTree({ "a.mjs": endless, "b.mjs": search, "c.cjs": `}); ${search} (function () {` });
  const server = await startTestServer(t, ["--scripts", "--root", root]);
  for (const source of ["require('./a.mjs')", "import('./b.mjs')", "import './b.mjs'", "require('./c.cjs')"]) {
    assert.match((await server.run(source, "?deadline_ms=200")).error.code, /deadline/, source);
  }
});

test("the error for a module that cannot be loaded states the cause", async (t) => {
  const server = await startTestServer(t, ["--scripts"]);
  const messages = {
    net: /loopscope lacks the module net$/,
    "node:test": /loopscope lacks the module test$/,
    "p-limit": /Cannot find (module|package) 'p-limit'.*without --root/,
    "./a.js": /Cannot find module '\.?\/a.js'.*without --root/,
  };
  for (const [id, message] of Object.entries(messages)) {
    for (const source of [`require("${id}")`, `import "${id}"`, `import("${id}")`]) {
      assert.match((await server.run(source)).error.message, message, source);
    }
  }
  const { output, error } = await server.run("import { stdin } from 'process'; console.log('imported'); stdin.on();");
  assert.deepEqual(output, ["imported"]);
  assert.match(error.message, /loopscope lacks process.stdin/);
});
