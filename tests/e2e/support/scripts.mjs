// Runs the same script on loopscope and on the Node.js that runs the tests.
import { spawnSync } from "node:child_process";
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";

// `runOnServer` and `runOnNode` return `{ output, exit_code }`. `type` is "commonjs" or "module".
export async function runOnServer(server, source, type = "commonjs") {
  const { output, exit_code } = await server.run(source, `?trace=false&type=${type}`);
  return { output, exit_code };
}

// Saves `source` and returns two results: that of its first run, which loads its bytecode, and that of a run after `warmUpCount`
// more.
export async function runSaved(server, source, query, warmUpCount = 0) {
  await server.request("PUT", `/saved/script?${query.match(/type=\w+/) ?? ""}`, { body: source });
  const runScript = async () => (await server.get(`/run/script?${query.replace(/type=\w+/, "")}`)).body;
  const first = await runScript();
  for (let n = 0; n < warmUpCount; n++) await runScript();
  return [first, await runScript()];
}

// stdout and stderr share one file, which preserves their order. The output includes Node.js's report of an uncaught error.
export function runOnNode(source, type = "commonjs") {
  const directory = mkdtempSync(path.join(tmpdir(), "loopscope-"));
  try {
    const [scriptPath, logPath] = [type === "module" ? "main.mjs" : "main.js", "log"].map((name) => path.join(directory, name));
    writeFileSync(scriptPath, source);
    const fd = openSync(logPath, "w");
    const { status } = spawnSync(process.execPath, [scriptPath], { stdio: ["ignore", fd, fd], env: { ...process.env, LC_ALL: "C.UTF-8" }, timeout: 60_000 });
    closeSync(fd);
    const text = readFileSync(logPath, "utf8");
    return { output: text ? text.replace(/\n$/, "").split("\n") : [], exit_code: status };
  } finally {
    rmSync(directory, { recursive: true });
  }
}
