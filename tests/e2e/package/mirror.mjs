// A small signed Debian mirror in a directory, and an apt configuration that uses only that mirror.
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { createTempDirectory } from "../support/temp-directory.mjs";
import { runCommand } from "./support.mjs";

export const hashFile = (file) => createHash("sha256").update(fs.readFileSync(file)).digest("hex");

function writeFile(file, content) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, content);
  return file;
}

// Returns the `keyring` of a new key, and a `sign` function.
export function createSigningKey() {
  const home = createTempDirectory();
  const gpg = (args, options) => runCommand("gpg", ["--homedir", home, "--batch", "--passphrase=", ...args], options);
  gpg(["--quick-generate-key", "A test's mirror", "ed25519"]);
  const keyring = path.join(home, "keyring.gpg");
  gpg(["--output", keyring, "--export"]);
  return { keyring, sign: (input) => gpg(["--clearsign"], { input }) };
}

// Writes an archive that has only the engine's version macros.
export function createEngineArchive(directory, version) {
  const source = createTempDirectory();
  const defines = version.split(".").map((number, i) => `#define QJS_VERSION_${["MAJOR", "MINOR", "PATCH"][i]} ${number}\n`);
  writeFile(path.join(source, "top/quickjs.h"), defines.join(""));
  writeFile(path.join(source, "top/quickjs.c"), version);
  const archive = writeFile(path.join(directory, `quickjs-ng_${version}.orig.tar.gz`), "");
  runCommand("tar", ["-czf", archive, "-C", source, "top"]);
  return archive;
}

// Returns the mirror's only engine `archive`, and the `env` that makes apt use the mirror.
export function createMirror(version, key) {
  const top = createTempDirectory();
  const pool = "pool/main/q/quickjs-ng";
  const suite = path.join(top, "dists/trixie-backports");
  const formatChecksum = (file, name) => ` ${hashFile(file)} ${fs.statSync(file).size} ${name}\n`;

  const archive = createEngineArchive(path.join(top, pool), version);
  const sources = writeFile(path.join(suite, "main/source/Sources"),
    `Package: quickjs-ng\nBinary: qjs\nVersion: ${version}-1\nDirectory: ${pool}\n` +
    `Checksums-Sha256:\n${formatChecksum(archive, path.basename(archive))}`);
  writeFile(path.join(suite, "InRelease"), key.sign(
    `Origin: Debian\nLabel: Debian\nSuite: trixie-backports\nComponents: main\nDate: ${new Date(0).toUTCString()}\n` +
    `SHA256:\n${formatChecksum(sources, "main/source/Sources")}`));

  const apt = createTempDirectory();
  writeFile(path.join(apt, "etc/apt/sources.list"), `deb-src [signed-by=${key.keyring}] copy:${top} trixie-backports main\n`);
  for (const directory of ["etc/apt/apt.conf.d", "etc/apt/preferences.d", "var/lib/apt/lists/partial", "var/cache/apt"]) {
    fs.mkdirSync(path.join(apt, directory), { recursive: true });
  }
  const config = writeFile(path.join(apt, "apt.conf"), `Dir "${apt}";\nAPT::Sandbox::User "root";\n`);
  // An empty ENGINE_URL disables the download from upstream.
  const env = { ...process.env, APT_CONFIG: config, DEBIAN_KEYRING: key.keyring, ENGINE_URL: "" };
  runCommand("apt-get", ["update", "--error-on=any"], { env });
  return { archive, env };
}
