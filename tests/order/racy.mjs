// Generates seeded random scripts and jobs with races: timers, immediates and reads whose callbacks schedule more of each.
import { createRandom } from "./random-job.mjs";

const DELAYS_MS = [0, 1, 1, 2, 3, 5, 8];

// `kinds` lists the scheduling functions that the script may use, and `size` is its number of callbacks.
export function generateRacyScript(seed, { kinds = ["timeout", "timeout", "interval", "immediate", "read", "tick"], size = 6 } = {}) {
  const random = createRandom(seed);
  const timerNames = [];
  let callbackCount = 0;

  function generateStatement(depth) {
    const name = `c${callbackCount++}`;
    const clearCall = timerNames.length > 0 && random.drawBelow(8) === 0 ? `clearTimeout(${random.pick(timerNames)}); ` : "";
    const kind = random.pick(kinds);
    if (kind === "timeout") timerNames.push(name);
    const body = `console.log("${name}"); ${clearCall}${generateBlock(depth + 1)}`;
    switch (kind) {
      case "timeout":
        return `${name} = setTimeout(() => { ${body}}, ${random.pick(DELAYS_MS)});`;
      case "interval":
        return `{ let callCount = 0; const interval = setInterval(() => {
          if (++callCount === 2) { clearInterval(interval); ${body}} else console.log("${name} first");
        }, ${random.pick(DELAYS_MS)}); }`;
      case "immediate":
        return `setImmediate(() => { ${body}});`;
      case "read":
        return `fs.readFile("4k.txt", () => { ${body}});`;
      case "promise":
        return `Promise.resolve().then(() => { ${body}});`;
      default:
        return `process.nextTick(() => { ${body}});`;
    }
  }

  function generateBlock(depth) {
    let text = "";
    for (let remaining = depth ? random.drawBelow(3) : size; remaining > 0 && callbackCount < size; remaining--) text += `${generateStatement(depth)}\n`;
    return text;
  }

  const main = generateBlock(0);
  return `const fs = require("fs");\nlet ${[...timerNames, "unused"].join(", ")};\n${main}`;
}

// Returns a JSON job, which can also block the loop and occupy the thread pool for fixed durations.
export function generateRacyJob(seed, size = 6) {
  const random = createRandom(seed);
  let callbackCount = 0;
  function generateBlock(depth) {
    const steps = [];
    for (let remaining = depth ? random.drawBelow(3) : size; remaining > 0 && callbackCount < size; remaining--) {
      const ms = random.pick([1, 2, 3, 6]);
      const [timeout, work] = [{ op: "setTimeout", ms }, { op: "work", ms }];
      const step = random.pick([timeout, timeout, work, work, work, { op: "setImmediate" }, { op: "readFile", path: "4k.txt" }]);
      steps.push({ ...step, do: [`c${callbackCount++}`, ...generateBlock(depth + 1)] });
      if (random.drawBoolean(0.25)) steps.push({ op: "busy", ms: random.pick([1, 2, 5]) });
    }
    return steps;
  }
  return { start: random.pick(["script", "request"]), steps: generateBlock(0) };
}
