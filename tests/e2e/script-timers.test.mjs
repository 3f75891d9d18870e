// Compares with real Node.js every short sequence of calls on a timer before, during and after its callback.
import { test } from "node:test";
import { assertLikeNode } from "./support/differential.mjs";
import { startTestServer } from "./support/server.mjs";

async function runAllSequences() {
  const calls = {
    clear: (timer) => clearTimeout(timer),
    "clear by number": (timer) => clearTimeout(+timer),
    close: (timer) => timer.close(),
    refresh: (timer) => timer.refresh(),
    // This timeout is in the same list as the timer under test, so it fires after that timer's next run.
    wait: () => new Promise((resolve) => setTimeout(resolve, 1)),
  };
  const generateSequences = (length) =>
    length ? generateSequences(length - 1).flatMap((rest) => Object.keys(calls).map((name) => [name, ...rest])) : [[]];

  async function recordStates(setTimer, callsInCallback, callsOutsideCallback) {
    const states = [];
    const timer = setTimer(() => {
      states.push("ran");
      for (const name of callsInCallback.splice(0)) calls[name](timer);
    }, 1, "argument");
    for (const name of [...callsOutsideCallback, "wait"]) {
      const waiting = calls[name](timer);
      if (name === "wait") await waiting;
      states.push([timer._destroyed, timer._idleTimeout, Boolean(timer._onTimeout), timer._timerArgs].join("/"));
    }
    const line = states.join(" ");
    clearTimeout(timer);
    return line;
  }

  for (const setTimer of [setTimeout, setInterval]) {
    for (const callsInCallback of [[], ["clear"], ["refresh"], ["clear", "refresh"], ["refresh", "clear by number"]]) {
      const sequences = generateSequences(callsInCallback.length ? 3 : 4);
      const lines = await Promise.all(sequences.map((callsOutsideCallback) => recordStates(setTimer, [...callsInCallback], callsOutsideCallback)));
      for (const [index, line] of lines.entries()) console.log(setTimer.name, `[${callsInCallback}] [${sequences[index]}]`, line);
    }
  }
}

test("a timer has the same state transitions as in Node.js", async (t) => {
  await assertLikeNode(await startTestServer(t, ["--scripts"]), runAllSequences);
});
