// Scripts with enough names and lines for the engine's hash indexes, which short ones never use.
import assert from "node:assert/strict";
import { test } from "node:test";
import { assertLikeNode } from "./support/differential.mjs";
import { startTestServer } from "./support/server.mjs";

// Builds functions that declare, shadow and redeclare the same few names in every way.
function generateScopes({ createRandom }) {
  const { pick, pickSeveral } = createRandom(7);
  const sharedNames = ["a", "b", "c", "d", "e", "f", "Math"];
  let serial = 0;
  const generateDeclaration = (name) => pick([`let ${name} = ${++serial};`, `const ${name} = ${++serial};`, `var ${name} = ${++serial};`,
    `function ${name}() { return ${++serial}; }`]);
  const generateRead = (name) => pick([`record(() => ${name});`, `try { results.push(format(${name})); } catch (error) { results.push(error.name); }`,
    `record(() => ((value) => (${name} = value))(${name}));`]);
  const generateStatements = (depth) => pickSeveral([0], 4).map(() => generateStatement(depth)).join(" ");
  function generateStatement(depth) {
    const name = pick(sharedNames);
    const nested = [
      () => `{ let ${name} = ${++serial}; ${generateStatements(depth - 1)} }`,
      () => `for (const ${name} of [${++serial}]) { ${generateStatements(depth - 1)} }`,
      () => `with ({ ${name}: ${++serial} }) { ${generateStatements(depth - 1)} }`,
      () => `((${pick(["", name, `${name} = ${++serial}`])}) => { ${generateBody(depth - 1)} })();`,
    ];
    return depth && pick([0, 1]) ? pick(nested)() : generateRead(pick([name, name, `n${pick([0, 9, 29, 99])}`]));
  }
  const generateBody = (depth) => Array.from({ length: pick([3, 30, 60]) }, (_, i) => generateDeclaration(`n${i}`))
    .flatMap((line) => (pick(sharedNames) === "a" && pick([0, 1]) ? [generateStatement(depth), line] : [line]))
    .concat(pickSeveral(sharedNames, 2).map(generateDeclaration), generateStatements(depth)).join("\n");
  for (let round = 0; round < 200; round++) {
    const results = [];
    const format = (value) => (typeof value === "function" ? value() : String(value));
    const record = (get) => {
      try {
        results.push(format(get()));
      } catch (error) {
        results.push(error.name);
      }
    };
    try {
      new Function("record", "results", "format", generateBody(2))(record, results, format);
    } catch (error) {
      results.push(error.name);
    }
    console.log(round, results.join());
  }
}

test("among many names, each is found in the scope where Node.js finds it", async (t) => {
  await assertLikeNode(await startTestServer(t, ["--scripts"]), generateScopes);
});

test("each source location in a long function is correct, in whatever order they are reached", async (t) => {
  const server = await startTestServer(t, ["--scripts"]);
  const order = Array.from({ length: 300 }, (_, i) => (i * 119) % 300);
  const cases = order.map((_, i) => `case ${i}:${" ".repeat(1 + (i % 7))}setImmediate(() => {}); break;`);
  const { trace } = await server.run([`for (const n of [${order}]) switch (n) {`, ...cases, "}"].join("\n"));
  assert.deepEqual(trace.slice(1).map((entry) => entry.scheduled_at),
    order.map((i) => `main.js:${i + 2}:${cases[i].indexOf("setImmediate") + 1}`));
});

test("the functions that promises create have their own name and length", async (t) => {
  await assertLikeNode(await startTestServer(t, ["--scripts"]), () => {
    const functions = [(a, b) => a + b, function named() {}, async (a) => a];
    new Promise((...resolvers) => functions.push(...resolvers));
    new Promise((resolve) => {
      delete resolve.name;
      Object.defineProperty(resolve, "length", { value: 5 });
    });
    new Promise((...resolvers) => functions.push(...resolvers));
    for (const fn of functions) console.log(["length", "name"].map((key) => Object.getOwnPropertyDescriptor(fn, key)));
  });
});
