// Tests that a request body is parsed as JSON.parse parses it, with any whitespace or corruption.
import assert from "node:assert/strict";
import { test } from "node:test";
import { connect, formatPost } from "./support/raw.mjs";
import { startTestServer } from "./support/server.mjs";

function createRandom(seed) {
  const nextInt = (bound) => (seed = (Math.imul(seed, 1103515245) + 12345) >>> 0, (seed >>> 8) % bound);
  const pick = (choices) => choices[nextInt(choices.length)];
  return { nextInt, pick, generateArray: (maxLength, generateItem) => Array.from({ length: nextInt(maxLength + 1) }, generateItem) };
}

const STRING_FRAGMENTS = ["a", "op", ",", "]", "[", ":", '"', '","', "\\", "\n", "é", "😀", " ", "x".repeat(15), "y".repeat(130)];
const PUNCTUATION = [..."[]{},:", '"a"', '["a"]', "1", "null"];

// Returns a job whose steps are all synchronous, so that its output is its lines in source order.
function generateJob({ nextInt, pick, generateArray }) {
  const generateStep = (depth) => depth && nextInt(3) === 0 ? { op: "repeat", times: 1, do: generateSteps(depth - 1) }
    : nextInt(8) ? generateArray(3, () => pick(STRING_FRAGMENTS)).join("") : nextInt(100);
  const generateSteps = (depth) => generateArray(4, () => generateStep(depth));
  return { seed: pick([null, 1]), name: pick([null, ...STRING_FRAGMENTS]), steps: generateSteps(3) };
}

const getExpectedLines = (steps) => steps.flatMap((step) => (step.do ? getExpectedLines(step.do) : String(step)));
const tokenizeJob = (job) => JSON.stringify(job).match(/"(?:\\.|[^"])*"|\w+|./gu);
const joinWithWhitespace = (tokens, { pick }) => tokens.map((token) => token + pick(["", "", "", " ", "\r\n\t"])).join("");

function isJson(body) {
  try {
    JSON.parse(body);
    return true;
  } catch {
    return false;
  }
}

test("whitespace between tokens does not change the output", async (t) => {
  const connection = await connect(await startTestServer(t));
  t.after(() => connection.close());
  const random = createRandom(1);
  for (let round = 0; round < 500; round++) {
    const job = generateJob(random);
    const body = joinWithWhitespace(tokenizeJob(job), random);
    const { name = null, output } = (await connection.sendRequest(formatPost(body))).body;
    assert.deepEqual([name, output], [job.name, getExpectedLines(job.steps)], body);
  }
});

test("each of 10,000 step lists logs its own lines", async (t) => {
  const steps = Array.from({ length: 10_000 }, (_, i) => ({ op: "repeat", times: 1, do: [`line ${i}`] }));
  assert.deepEqual((await (await startTestServer(t)).run(steps)).output, getExpectedLines(steps));
});

test("a corrupted body gets 400 if and only if it is invalid JSON, unless it is detected as a script", async (t) => {
  const connection = await connect(await startTestServer(t));
  t.after(() => connection.close());
  const random = createRandom(2);
  for (let round = 0; round < 3000; round++) {
    const tokens = tokenizeJob(generateJob(random));
    tokens.splice(random.nextInt(tokens.length + 1), random.nextInt(3), ...random.generateArray(2, () => random.pick(PUNCTUATION)));
    const body = joinWithWhitespace(tokens, random);
    const { status } = await connection.sendRequest(formatPost(body));
    if (/^\s*[[{]/.test(body)) assert.equal(status === 400, !isJson(body), body);
    else assert.equal(status, 403, body);
  }
});
