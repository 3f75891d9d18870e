// Encodes a job's text in a link as #/run/VERSION.LENGTH.TEXT, where TEXT is base64url of UTF-8. Later releases must read version 1.

/** Returns the URL fragment for `text`. Browsers never send a fragment to the server. @param {string} text */
export function encodeLinkFragment(text) {
  const bytes = new TextEncoder().encode(text);
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return `#/run/1.${bytes.length}.${base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
}

/** @param {string} subpath the part of the fragment after #/run/ @returns {{text: string} | {error: string}} */
export function decodeLinkFragment(subpath) {
  const [version, length, base64 = ""] = subpath.split(".");
  if (/^\d+$/.test(version) && Number(version) > 1) return { error: "This link was made by a later release of loopscope." };
  // The length detects a truncated link, which would otherwise decode to a prefix of the job.
  const isValid = version === "1" && /^[\w-]*$/.test(base64) && base64.length === Math.ceil((Number(length) * 4) / 3) && /^\d+$/.test(length);
  if (!isValid) return { error: "This link is damaged or cut short, so its job cannot be opened." };
  const binary = atob(base64.replaceAll("-", "+").replaceAll("_", "/"));
  return { text: new TextDecoder("utf-8", { ignoreBOM: true }).decode(Uint8Array.from(binary, (character) => character.charCodeAt(0))) };
}
