// Compares the wall time of `loopscope run` and `explore` with that of each peer on the same script, using hyperfine.
import fs from "node:fs";
import path from "node:path";
import { resolveBenchPath, runProgram, TEMP_DIR, startTable, formatVerdict } from "./harness.mjs";

const [NODE_TARGET, BUN_TARGET] = [8, 1.3];

function measureWallTimesMs(commandLines) {
  const reportFile = path.join(TEMP_DIR, "hyperfine.json");
  const quoted = commandLines.map((command) => command.map((arg) => JSON.stringify(arg)).join(" "));
  runProgram("hyperfine", "--shell=none", "--warmup=3", "--runs=20", "--style=none", `--export-json=${reportFile}`, ...quoted);
  return JSON.parse(fs.readFileSync(reportFile, "utf8")).results.map(({ median }) => median * 1000);
}

export function benchmarkCommands({ server, peers }) {
  const printRow = startTable("Commands: wall ms", "script", ...peers.map(({ name }) => name), "run", "run --format text", "explore", "target");
  for (const name of ["puzzle", "emitter", "objects", "awaits", "compute"]) {
    // Deno loads a .js file as an ES module.
    const file = path.join(TEMP_DIR, `${name}.cjs`);
    fs.copyFileSync(resolveBenchPath(`scripts/${name}.js`), file);
    const loopscopeCommands = [["run"], ["run", "--format", "text"], ["explore"]].map((args) => [server, ...args, file]);
    const times = measureWallTimesMs([...peers.map(({ runtime }) => [...runtime, file]), ...loopscopeCommands]);
    const runMs = times[peers.length];
    const getBestPeerMs = (runtimeName) => Math.min(...times.filter((_, i) => peers[i]?.name.startsWith(runtimeName)));
    printRow(name, ...times.map((timeMs) => timeMs.toFixed(1)), name === "compute" ? "" :
      `${NODE_TARGET}x Node.js: ${formatVerdict(getBestPeerMs("node") >= runMs * NODE_TARGET)}; ` +
      `within ${BUN_TARGET}x of Bun: ${formatVerdict(runMs <= getBestPeerMs("bun") * BUN_TARGET)}`);
  }
}
