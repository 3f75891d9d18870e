// Jobs with other structures than the five in jobs/. They use only the ops that peer.mjs implements.
export const createArray = (length, createElement) => Array.from({ length }, (_, i) => createElement(i));
const WORDS = "the loop turns and each callback waits its turn while timers drift".split(" ");
const generateText = (wordCount, offset) => createArray(wordCount, (i) => WORDS[(offset + i * 7) % WORDS.length]).join(" ");

const createNestedSteps = (depth) => [
  `level ${depth}`,
  { op: "promise", chain: [{ then: ["checked"] }] },
  ...(depth ? [{ op: ["setImmediate", "nextTick", "queueMicrotask"][depth % 3], do: createNestedSteps(depth - 1) }] : []),
];

const chain = { steps: [{ op: "promise", chain: createArray(1000, (i) => ({ then: [`link ${i}`] })) }] };

export const JOB_SHAPES = {
  chain,
  "chain-untraced": chain,
  "long-lines": { steps: createArray(100, (i) => generateText(180, i)) },
  "short-lines": { steps: createArray(3000, (i) => generateText(4, i)) },
  "foreign-lines": { steps: createArray(300, (i) => `${i}: "größe" שלום 循环 😀\n${generateText(20, i)}`) },
  "foreign-prose": { steps: createArray(100, (i) => `${i}: ${"цикл событий выполняет вызовы по порядку, ".repeat(8)}`) },
  "escaped-lines": { steps: createArray(100, (i) => `${JSON.stringify({ level: "info", line: i, text: generateText(6, i) })}\n`.repeat(8)) },
  series: { steps: [{ op: "setImmediate", times: 1000, do: ["turn"] }] },
  "series-untraced": { steps: [{ op: "nextTick", times: 5000 }, { op: "queueMicrotask", times: 5000 }] },
  timers: { steps: createArray(200, (i) => ({ op: "setTimeout", ms: 1 + i })) },
  deep: { steps: createNestedSteps(50) },
  "deep-untraced": { steps: createNestedSteps(50) },
};
