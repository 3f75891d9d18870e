// Runs a script repeatedly on real Node.js, injecting short stalls and reads of random duration to expose its races. Prints the
// distinct outputs as JSON.
//   node inject-stalls.cjs SCRIPT ROUNDS
const crypto = require("node:crypto");
const fs = require("node:fs");

const [file, roundCount] = process.argv.slice(2);
const runScript = new Function("require", "console", "setTimeout", "setInterval", "setImmediate", fs.readFileSync(file, "utf8"));
const distinctOutputs = new Map();
let round;

function maybeStall() {
  if (round.remainingStalls === 0 || Math.random() > round.stallProbability) return;
  round.remainingStalls--;
  for (const end = performance.now() + 1; performance.now() < end; );
}

const wrapWithStall = (action) => (...args) => {
  const result = action(...args);
  maybeStall();
  return result;
};
const wrapScheduler = (schedule) => wrapWithStall((callback, ms) => schedule(wrapWithStall(callback), ms));
const readFile = wrapWithStall((path, callback) => {
  crypto.pbkdf2("", "", Math.ceil(round.maxIterations * Math.random() ** 2), 32, "sha256", wrapWithStall(callback));
});

function startRound() {
  const lines = [];
  const maxIterations = [1, 300, 3000, 30_000][Math.floor(Math.random() * 4)];
  round = {
    lines,
    maxIterations,
    remainingStalls: 2,
    stallProbability: Math.random() / 2,
    number: (round?.number ?? 0) + 1,
    initialWaitMs: getRunQueueWaitMs(),
  };
  runScript(() => ({ readFile }), { log: (line) => lines.push(line) }, ...[setTimeout, setInterval, setImmediate].map(wrapScheduler));
}

// Returns the total time that this thread has spent runnable but waiting for a CPU.
const getRunQueueWaitMs = () => Number(fs.readFileSync("/proc/thread-self/schedstat", "utf8").split(" ")[1]) / 1e6;

// Callbacks scheduled from beforeExit run in the same order as from a main script. The first 2 rounds are discarded, and so is
// any round in which the thread waited 1 ms or more for a CPU.
process.on("beforeExit", () => {
  if (getRunQueueWaitMs() - round.initialWaitMs < 1 && round.number > 2) distinctOutputs.set(round.lines.join(), round.lines);
  if (round.number < roundCount) return startRound();
  console.log(JSON.stringify([...distinctOutputs.values()]));
  process.removeAllListeners("beforeExit");
});
startRound();
