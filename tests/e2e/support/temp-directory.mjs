import fs from "node:fs";
import os from "node:os";
import path from "node:path";

const directories = [];
const removeDirectory = (directory) => fs.rmSync(directory, { recursive: true, force: true });
process.on("exit", () => directories.forEach(removeDirectory));

// Creates an empty directory that is removed when the process exits.
export function createTempDirectory() {
  directories.push(fs.mkdtempSync(path.join(os.tmpdir(), "loopscope-")));
  return directories.at(-1);
}

// Creates an empty directory that is removed when the test `t` ends. Returns a function that resolves a name to a path in it.
export function createTestDirectory(t) {
  const directory = createTempDirectory();
  t.after(() => removeDirectory(directory));
  return (name = ".") => path.join(directory, name);
}

// Writes `files` to a new temporary directory, and returns its real path. Content that is not a string is written as JSON.
export function writeTree(files) {
  const root = fs.realpathSync(createTempDirectory());
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(root, name)), { recursive: true });
    fs.writeFileSync(path.join(root, name), typeof content === "string" ? content : JSON.stringify(content));
  }
  return root;
}
