// Generates seeded random graphs of ES modules and CommonJS files, with cycles, top-level awaits, import(), require and throws.
import { createRandom } from "./random-job.mjs";

// Each family adds one feature to the previous family, so the first family that fails identifies the cause.
const FAMILIES = ["imports", "awaits", "import()", "throws", "require"];

// Returns `{ name, main, files }`, where `main` is a key of `files`. The module type of a .js file is detected from its syntax
// alone.
export function generateModules(seed) {
  const random = createRandom(seed);
  const level = seed % FAMILIES.length;
  const hasFeature = (family) => FAMILIES.indexOf(family) <= level;
  const names = random.generateList(3, 7, (_, i) => `m${i}.${random.pick(["mjs", "mjs", "js", "cjs"])}`);
  let labelCount = 0;

  const generateLog = (value = "") => `console.log(${labelCount++}, ${value})`;
  const generateGuardedLog = (value) => `try { ${generateLog(value)}; } catch (error) { ${generateLog("error.code ?? error.name")}; }`;
  const generatePromiseChain = () => `Promise.resolve()${random.generateList(1, 6, () => `.then(() => ${generateLog()})`).join("")};`;
  const generateDynamicImport = () =>
    `import("./${random.pick(names)}").then((it) => { ${generateGuardedLog("it.value")} }, (error) => ${generateLog("error.name")})`;

  function generateStatement(isModule, bindings) {
    const mayAwait = isModule && hasFeature("awaits") && random.drawBoolean(0.5);
    const generators = [
      () => `process.nextTick(() => ${generateLog()});`,
      generatePromiseChain,
      bindings.length && (() => generateGuardedLog(random.pick(bindings))),
      mayAwait && (() => `await ${random.pick(["0", "0", "new Promise(process.nextTick)", "new Promise(setImmediate)"])}; ${generateLog()};`),
      mayAwait && hasFeature("import()") && (() => `await ${generateDynamicImport()};`),
      hasFeature("import()") && (() => `${generateDynamicImport()};`),
      hasFeature("import()") && (() => `setImmediate(() => ${generateDynamicImport()});`),
      // Only ES modules throw: after a CommonJS file throws, Node.js runs its later importers, and loopscope does not.
      hasFeature("throws") && isModule && random.drawBoolean(0.4) && (() => "if (true) throw new RangeError();"),
      hasFeature("require") && (() => generateGuardedLog(`require("./${random.pick(names.slice(1))}").value`)),
    ];
    return random.pick(generators.filter(Boolean))();
  }

  function generateFile(name, index) {
    const isModule = !name.endsWith(".cjs");
    // Most imports refer to a later file, so that some modules remain unevaluated until an import() loads them.
    const pickImportTarget = () => random.pick(random.drawBoolean(0.8) && index + 1 < names.length ? names.slice(index + 1) : names.slice(1));
    const bindings = isModule ? random.generateList(0, 2, (_, i) => `value${i}`) : [];
    const generateStatements = () => random.generateList(0, 3, () => generateStatement(isModule, bindings));
    return [
      ...bindings.map((binding) => `import { value as ${binding} } from "./${pickImportTarget()}";`),
      isModule ? `const require = process.getBuiltinModule("module").createRequire(import.meta.url);` : "",
      `console.log("${name}");`,
      ...generateStatements(),
      `${isModule ? "export let " : "exports."}value = "${name}";`,
      ...generateStatements(),
    ].join("\n");
  }

  const files = Object.fromEntries(names.map((name, index) => [name, generateFile(name, index)]));
  return { name: `${FAMILIES[level]} ${seed}`, main: names[0], files };
}
