import fs from "node:fs";
import path from "node:path";
import { runNode } from "./program.mjs";
import { createTempDirectory } from "./temp-directory.mjs";
import { FILES_DIR } from "./server.mjs";

const scriptDirectory = createTempDirectory();
let scriptCount = 0;

// Runs the CommonJS `source` on the current Node.js. Returns its `output` lines and the equivalent job `status`.
export async function runScriptOnNode(source) {
  const file = path.join(scriptDirectory, `${scriptCount++}.cjs`);
  fs.writeFileSync(file, source);
  const { lines, stderr, exitStatus } = await runNode([file], { cwd: FILES_DIR });
  if (exitStatus && (exitStatus !== 1 || /^(Syntax|Reference|Type)Error/m.test(stderr))) {
    throw new Error(`Node.js exited with ${exitStatus}: ${stderr}`);
  }
  return { status: exitStatus ? "failed" : "done", output: lines };
}
