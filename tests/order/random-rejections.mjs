// Generates seeded random scripts whose rejection listeners themselves reject promises, handle rejections and queue callbacks.
import { createRandom } from "./random-job.mjs";

const PROMISE_COUNT = 8;

export function generateRejections(seed) {
  const random = createRandom(seed);
  let labelCount = 0;
  const generateLog = () => `console.log(${labelCount++});`;
  const pickPromise = () => `promises[${random.drawBelow(PROMISE_COUNT)}]`;
  const generateReject = () => `${pickPromise()} = reject();`;
  const generateCatch = () => `${pickPromise()}?.catch(() => { ${generateLog()} });`;
  const generateDeferredCall = (depth) =>
    `${random.pick(["process.nextTick", "queueMicrotask", "setImmediate"])}(() => { ${generateLog()} ${generateStatements(depth - 1)} });`;

  function generateStatements(depth) {
    const generators = [generateReject, generateReject, generateCatch, generateCatch, generateCatch];
    if (depth) generators.push(generateDeferredCall, generateDeferredCall);
    return random.generateList(1, 5, () => random.pick(generators)(depth)).join(" ");
  }

  function generateListener(name, promiseArgumentIndex) {
    const actions = random.generateList(6, 12, () => `() => { ${generateStatements(1)} }`).join(",\n");
    return `process.on("${name}", (...values) => {\n  console.log("${name}", ids.get(values[${promiseArgumentIndex}]));\n  [${actions}][calls.${name}++]?.();\n});`;
  }

  const source = [
    "const [promises, ids, calls] = [[], new Map(), { unhandledRejection: 0, rejectionHandled: 0 }];",
    "const reject = (promise = Promise.reject()) => (ids.set(promise, ids.size), promise);",
    generateListener("unhandledRejection", 1),
    generateListener("rejectionHandled", 0),
    ...random.generateList(2, 4, () => generateStatements(2)),
    generateLog(),
  ];
  return { name: `rejections ${seed}`, type: "commonjs", source: `${source.join("\n")}\n` };
}
