// IP addresses as the hosts of URLs. Each parser gives the address's shortest form, or null.
"use strict";

/** Hexadecimal, octal or decimal, and otherwise NaN. @param {string} text */
function numberOf(text) {
  if (/^0x[\da-f]*$/.test(text)) return parseInt(`0${text.slice(2)}`, 16);
  if (/^0[0-7]*$/.test(text)) return parseInt(text, 8);
  return /^[1-9]\d*$/.test(text) ? Number(text) : NaN;
}

/** The last number fills all the bytes that the others leave, so 127.1 is 127.0.0.1. @param {string} text */
function parseIPv4(text) {
  const bytes = text.replace(/\.$/, "").split(".").map(numberOf);
  const last = bytes.pop() ?? NaN;
  if (bytes.length > 3 || !bytes.every((byte) => byte < 256) || !(last < 256 ** (4 - bytes.length))) return null;
  while (bytes.length < 4) bytes.push((last >>> (8 * (3 - bytes.length))) & 255);
  return bytes.join(".");
}

/** @param {string} text what is between the brackets */
function parseIPv6(text) {
  const dotted = text.slice(text.lastIndexOf(":") + 1);
  if (dotted.includes(".")) {
    if (parseIPv4(dotted) !== dotted) return null;
    const [a, b, c, d] = dotted.split(".").map(Number);
    text = `${text.slice(0, -dotted.length)}${(a * 256 + b).toString(16)}:${(c * 256 + d).toString(16)}`;
  }
  const halves = text.split("::").map((half) => (half ? half.split(":") : []));
  const missing = 8 - halves.flat().length;
  if (halves.length > 2 || (halves.length === 2 ? missing < 1 : missing !== 0)) return null;
  const groups = [...halves[0], ...Array(missing).fill("0"), ...(halves[1] ?? [])];
  if (!groups.every((group) => /^[\da-f]{1,4}$/i.test(group))) return null;

  const full = groups.map((group) => parseInt(group, 16).toString(16)).join(":");
  // The first of the longest runs of zeros becomes "::".
  for (let count = 8; count > 1; count--) {
    const short = full.replace(new RegExp(`(?:^|:)0(?::0){${count - 1}}(?::|$)`), "::");
    if (short !== full) return `[${short}]`;
  }
  return `[${full}]`;
}

module.exports = { parseIPv4, parseIPv6 };
