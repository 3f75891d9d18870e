// Includes, calls and imports run only downwards, and form no cycle between files, modules or directories.
import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { BUILD_DIR, REPO_DIR } from "../support/server.mjs";
import { findCaptures, readText, runCommand } from "./support.mjs";

// Lowest first. A directory may depend only on itself and on those before it.
const LAYERS = `core api/support api/trace api/job api/io api/steps
  api/script/engine api/script/instance api/script/bindings api/script
  api/explore api/metrics api/report api/service api/route server server/commands`.split(/\s+/);

// The libraries that each top-level directory must not include.
const FORBIDDEN_LIBRARIES = { core: /cjson|curl|llhttp|quickjs/i, api: /llhttp/, server: /cjson/i };

const listFiles = (...patterns) => runCommand("git", ["ls-files", ...patterns], { cwd: REPO_DIR }).match(/.+/g);
const getDirectory = (file) => (file.startsWith("core/") ? "core" : path.dirname(file));
const getModule = (file) => file.replace(/\.[ch]$/, "");
const getLayer = (file) => LAYERS.indexOf(getDirectory(file));

// A graph is an array of [from, to] edges.
const sourceFiles = listFiles("core/*.[ch]", "api/*.[ch]", "server/*.[ch]");
const allIncludes = sourceFiles.flatMap((file) => findCaptures(readText(REPO_DIR, file), /^#include [<"](.+)[>"]/gm).map((to) => [file, to]));
const includes = allIncludes.filter(([, to]) => sourceFiles.includes(to));

// Returns an edge from each source file to each one whose symbols it uses. gcc-nm also reads objects made for LTO.
function readCalls() {
  const units = JSON.parse(readText(BUILD_DIR, "compile_commands.json"))
    .map((unit) => ({ ...unit, file: path.relative(REPO_DIR, unit.file) }))
    .filter(({ file, command }) => sourceFiles.includes(file) && / -o \S*CMakeFiles\/loopscope/.test(command))
    .map(({ file, command, directory }) => ({
      file,
      symbols: runCommand("gcc-nm", ["--extern-only", command.match(/ -o (\S+)/)[1]], { cwd: directory }),
    }));
  const definitions = new Map(units.flatMap(({ file, symbols }) => findCaptures(symbols, /^\w+ \w (\S+)/gm).map((name) => [name, file])));
  return units.flatMap(({ file, symbols }) =>
    findCaptures(symbols, /^ +U (\S+)/gm).flatMap((name) => (definitions.has(name) ? [[file, definitions.get(name)]] : [])),
  );
}
const dependencies = [...includes, ...readCalls()];

// `pattern` captures the relative specifier of each module that a file loads while it is being loaded itself.
const readImports = (files, pattern) =>
  files.flatMap((file) => findCaptures(readText(REPO_DIR, file), pattern).map((specifier) => [file, path.join(path.dirname(file), specifier)]));
const pageImports = readImports(listFiles("api/web/*.js"), /^(?:import|export) (?:[^;]*? from )?"(\..*?)";/gm);
const runtimeImports = readImports(listFiles("api/script/runtime/*.cjs"), /^(?:const [^=]+=\s+)?require\("(\..*?)"\)/gm);

const findEdges = (graph, isWrong) => [...new Set(graph.filter((edge) => isWrong(...edge)).map((edge) => edge.join(" → ")))];
const findUpwardEdges = (graph) => findEdges(graph, (from, to) => getLayer(to) > getLayer(from));

// Returns the cycles between the groups that `getGroup` maps the files to.
function findCycles(graph, getGroup = (file) => file) {
  const successors = Map.groupBy(graph, ([from]) => getGroup(from));
  const cycles = [];
  const finished = new Set();
  function visit(group, ancestors) {
    if (ancestors.includes(group)) cycles.push([...ancestors.slice(ancestors.indexOf(group)), group].join(" → "));
    else if (!finished.has(group)) {
      for (const next of new Set(successors.get(group)?.map(([, to]) => getGroup(to)))) {
        if (next !== group) visit(next, [...ancestors, group]);
      }
      finished.add(group);
    }
  }
  for (const group of successors.keys()) visit(group, []);
  return cycles;
}

test("the checks read the code, and detect each kind of violation", () => {
  assert.ok(findEdges(includes, (from) => from === "server/commands/main.c").includes("server/commands/main.c → server/commands/serve.h"));
  const upward = [...dependencies, ["core/loop.c", "server/commands/serve.c"]];
  assert.deepEqual(findUpwardEdges(upward), ["core/loop.c → server/commands/serve.c"]);
  assert.notDeepEqual(findCycles(upward), []);
  // This edge closes a cycle between two modules, but none between files.
  const moduleCycle = [...dependencies, ["api/job/job.c", "api/job/registry.h"]];
  assert.deepEqual(findCycles(moduleCycle), []);
  assert.notDeepEqual(findCycles(moduleCycle, getModule), []);
  for (const graph of [pageImports, runtimeImports]) assert.notDeepEqual(findCycles([...graph, graph[0].toReversed()]), []);
});

test("every C file is in a layer", () => assert.deepEqual(sourceFiles.filter((file) => getLayer(file) < 0), []));

test("no file includes or calls a higher layer", () => assert.deepEqual(findUpwardEdges(dependencies), []));

test("no directory includes a library that belongs to another", () => {
  assert.deepEqual(findEdges(allIncludes, (from, to) => FORBIDDEN_LIBRARIES[from.split("/")[0]].test(to)), []);
});

test("only api/service/languages.c depends on a language", () => {
  const getLanguage = (file) => file.match(/^api\/(steps|script)\//)?.[1];
  const edges = findEdges(dependencies, (from, to) => getLanguage(to) && getLanguage(from) !== getLanguage(to));
  assert.deepEqual([...new Set(edges.map((edge) => edge.split(" ")[0]))], ["api/service/languages.c"]);
});

test("only api/io and api/explore use the simulation", () => {
  const pattern = /\b(?:ls_simulat\w+|is_simulated|simulated_io|ls_oracle)\b/;
  const users = sourceFiles.filter((file) => pattern.test(readText(REPO_DIR, file))).map(getDirectory);
  assert.deepEqual([...new Set(users)].sort(), ["api/explore", "api/io", "core"]);
});

test("no files form a cycle", () => assert.deepEqual(findCycles(dependencies), []));

// In the core, the modules work on one struct, whose header includes theirs.
test("no modules outside the core form a cycle", () => {
  assert.deepEqual(findCycles(dependencies.filter(([from]) => getLayer(from) > 0), getModule), []);
});

test("the JavaScript modules form no cycle, and the page's shared modules import no view", () => {
  for (const graph of [pageImports, runtimeImports]) assert.deepEqual(findCycles(graph), []);
  assert.deepEqual(findCycles(pageImports.filter(([from]) => from !== "api/web/main.js"), path.dirname), []);
});
