// Formats a curl command for a POSIX shell that posts a text byte for byte.

const MAX_ARGUMENT_BYTES = 100_000; // Linux limits one argument to 128 KiB
/** A terminal or the clipboard may alter or interpret a control character other than a line feed. */
const CONTROL_CHARACTER = /[^\n -~\P{ASCII}]/gu;
/** @type {Record<string, string>} */
const NAMED_ESCAPES = { "\t": "\\t", "\r": "\\r" };

/** @param {string} text */
const quoteForShell = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** Escapes `text` for printf's %b. @param {string} text */
const escapeForPrintf = (text) =>
  text
    .replaceAll("\\", "\\\\")
    .replace(CONTROL_CHARACTER, (character) => NAMED_ESCAPES[character] ?? `\\0${character.charCodeAt(0).toString(8).padStart(3, "0")}`);

/** @param {string} url @param {string[]} options already quoted for the shell @param {string} body */
export function formatCurlCommand(url, options, body) {
  const command = ["curl", quoteForShell(url), ...options].join(" ");
  const fitsInArgument = body.search(CONTROL_CHARACTER) < 0 && new Blob([body]).size <= MAX_ARGUMENT_BYTES;
  if (fitsInArgument) return `${command} --data-raw ${quoteForShell(body)}`;
  // printf is a shell builtin, so the limit on arguments does not apply to it.
  return `printf %b ${quoteForShell(escapeForPrintf(body))} | ${command} --data-binary @-`;
}
