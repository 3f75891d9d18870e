// The three ways to start an ES module: as the main script, by import(), and by require.
"use strict";

const { addVertex, loadEsModule, resolveVertex } = require("./module-graph.cjs");
const { getDisplayName, getSettings, urlOf } = require("./module-paths.cjs");
const { cache } = require("./modules.cjs");

/** @typedef {import("./module-graph.cjs").Vertex} Vertex */

const loadErrors = () => require("./errors.cjs");

/** Loads the transitive imports of `root`, and returns the graph in breadth-first order. @param {Vertex} root */
function loadGraph(root) {
  host.loadImports(root.code);
  const graph = new Set([root]);
  for (const vertex of graph) {
    vertex.text = undefined;
    if (vertex.failure) throw vertex.failure.error;
    for (const next of vertex.imports.values()) graph.add(next);
  }
  return graph;
}

/** The engine's message has a truncated file name, and not the specifier. @param {any} error @param {Set<Vertex>} graph */
function explainMissingExport(error, graph) {
  const [, key, name] = /^Could not find export '(.*)' in module '(.*)'$/s.exec(error.message) ?? [];
  const imports = [...graph].flatMap((vertex) => [...vertex.imports]);
  const found =
    imports.find(([, vertex]) => vertex.name === name) ?? imports.find(([, vertex]) => vertex.name.startsWith(name));
  if (!found) return error;
  const [specifier, { format }] = found;
  const hint = format === "commonjs" ? ". It is CommonJS, so take that from its default export" : "";
  return new SyntaxError(`The requested module '${specifier}' does not provide an export named '${key}'${hint}`);
}

/** @param {Vertex} root @param {Set<Vertex>} graph */
function evaluateGraph(root, graph) {
  try {
    return host.evaluateModule(root.code);
  } catch (error) {
    throw explainMissingExport(error, graph);
  }
}

/** @param {Set<Vertex>} graph */
const hasTopLevelAwait = (graph) => graph.values().some((vertex) => host.hasTopLevelAwait(vertex.code));

/** Requires a graph without top-level await. @param {Vertex} root @param {Set<Vertex>} graph */
function evaluateSync(root, graph) {
  const [state, error] = host.promiseState(evaluateGraph(root, graph));
  if (state === "rejected") throw error;
  return host.namespaceOf(root.code);
}

/**
 * Node.js runs the main module synchronously, like CommonJS, unless it has a top-level await or its type was detected
 * from its syntax. Such a module runs in a microtask, so its promise reactions precede its nextTicks.
 * @param {ModuleCode} code @param {string} name @param {string} text @param {boolean} isDeclared
 * @returns {(() => void) | undefined} the callback for that microtask
 */
function startMain(code, name, text, isDeclared) {
  const main = addVertex({ name, path: getSettings().filename, format: "module", code, text });
  const graph = loadGraph(main);
  const isAsync = hasTopLevelAwait(graph);
  if (!isAsync && isDeclared) return void evaluateSync(main, graph);
  return () => {
    const promise = evaluateGraph(main, graph);
    if (isAsync) main.evaluation = promise;
    require("./main.cjs").watchMain(promise, isAsync && !isDeclared ? 3 : 2, () => (main.evaluation = undefined));
  };
}

/**
 * The engine calls this in the next microtask, which is when Node.js runs the module. Node's loader then takes more
 * microtasks. `microtaskCount` matches their number, so that the script's microtasks interleave in the same order.
 * @param {string} specifier @param {string} parent @param {ImportAttributeMap} attributes
 */
async function importDynamically(specifier, parent, attributes) {
  let microtaskCount = 2;
  try {
    const root = resolveVertex(specifier, parent, attributes);
    root.exposeExports?.();
    const state = host.getModuleState(root.code);
    const graph = state === "new" || state === "linked" ? loadGraph(root) : undefined;
    microtaskCount = 3;
    if (state === "failed") throw host.getModuleError(root.code);
    if (graph && !hasTopLevelAwait(graph)) return evaluateSync(root, graph);
    if (graph) root.evaluation = evaluateGraph(root, graph);
    // Node.js does not wait for a module that was started as another's import, even if that has not finished.
    if (root.evaluation) await root.evaluation;
    root.evaluation = undefined;
    return host.namespaceOf(root.code);
  } finally {
    while (microtaskCount-- > 0) await undefined;
  }
}

/** @param {Vertex} vertex */
const isRunning = (vertex) =>
  host.getModuleState(vertex.code) === "evaluating" || (vertex.format === "commonjs" && cache[vertex.path]?.loaded === false);

/** @param {Vertex} vertex */
const loadsIntoCycle = (vertex) => host.getModuleState(vertex.code) === "new" && vertex.imports.values().some(isRunning);

/** @param {Vertex} root */
function requireGraph(root) {
  const graph = loadGraph(root);
  // If there is both an await and a cycle, Node.js reports the cycle only if it was detected during loading.
  if (hasTopLevelAwait(graph) && !graph.values().some(loadsIntoCycle)) {
    const message = `Cannot require ${root.path}, which depends on a top-level await. Use import() instead`;
    throw loadErrors().coded(Error, "ERR_REQUIRE_ASYNC_MODULE", message);
  }
  if (!graph.values().some(isRunning)) return evaluateSync(root, graph);
  throw loadErrors().coded(Error, "ERR_REQUIRE_CYCLE_MODULE", `Cannot require the ES module ${root.path} in a cycle`);
}

/** @param {string} path */
function requireModule(path) {
  const name = getDisplayName(path);
  const namespace = requireGraph(loadEsModule(name, path));
  if ("module.exports" in namespace) return namespace["module.exports"];
  if (!("default" in namespace) || "__esModule" in namespace) return namespace;
  // Code that was transpiled from ES modules checks `__esModule` before it reads the default export.
  const from = `from "${urlOf(path)}";`;
  const wrapperSource = `export * ${from} export { default } ${from} export const __esModule = true;`;
  return requireGraph(loadEsModule(`${name}?__esModule`, path, wrapperSource));
}

module.exports = { startMain, importDynamically, requireModule };
