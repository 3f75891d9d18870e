// Exports a job to the clipboard or to a file.
import { formatJobPath, requestText, sendRequest } from "../api.js";
import { createElement, queryElement } from "../dom.js";
import { showToast } from "../toast.js";
import { getToken } from "../token.js";
import { formatCurlCommand } from "./curl.js";
import { CONTENT_TYPES, createPostOptions } from "./job-client.js";
import { encodeLinkFragment } from "./link.js";

/** The settings that reproduce an execution. @typedef {{seed?: number, schedule?: string}} ReplaySettings */

/** @param {Record<string, string | number | undefined>} settings */
function formatJobsPath(settings) {
  const query = new URLSearchParams(Object.entries(settings).flatMap(([key, value]) => (value === undefined ? [] : [[key, String(value)]])));
  return query.size ? `jobs?${query}` : "jobs";
}

/**
 * Returns `source` as a Node.js script without running it. Throws if the server rejects the job as invalid.
 * @param {Source} source @param {number} [seed]
 */
const exportNodeScript = (source, seed) => requestText(formatJobsPath({ format: "node", seed }), createPostOptions(source));

/** @param {string} text @param {string} message */
async function copyToClipboard(text, message) {
  try {
    await navigator.clipboard.writeText(text);
    showToast(message);
  } catch {
    // Browsers expose the Clipboard API only on HTTPS and localhost.
    const textArea = queryElement("#copy-text", HTMLTextAreaElement);
    textArea.value = text;
    queryElement("#copy-dialog", HTMLDialogElement).showModal();
    textArea.select();
  }
}

/**
 * Copies a curl command. It references $LOOPSCOPE_TOKEN instead of the token's value, so it is safe to share.
 * @param {Source} source @param {ReplaySettings} replaySettings
 */
export async function copyCurl(source, { seed, schedule }) {
  await exportNodeScript(source);
  const url = new URL(formatJobsPath(schedule ? { schedule } : { seed }), location.href).href;
  const options = getToken() ? ['-H "Authorization: Bearer $LOOPSCOPE_TOKEN"'] : [];
  if (source.language === "javascript") options.push(`-H 'Content-Type: ${CONTENT_TYPES.javascript}'`);
  await copyToClipboard(formatCurlCommand(url, options, source.text), "Copied the curl command.");
}

/** @param {Source} source @param {ReplaySettings} replaySettings */
export async function copyNode(source, { seed, schedule }) {
  const isUnreproducible = schedule || (seed !== undefined && source.language === "javascript");
  const warning = isUnreproducible ? ` Node.js cannot repeat this run’s ${schedule ? "timing" : "random numbers"}.` : "";
  await copyToClipboard(await exportNodeScript(source, seed), `Copied the Node.js script.${warning}`);
}

/** @param {Source} source */
export const copyLink = ({ text }) =>
  copyToClipboard(new URL(encodeLinkFragment(text), location.href).href, "Copied a link that holds this text.");

/** @param {string} id */
export async function downloadTrace(id) {
  const href = URL.createObjectURL(await (await sendRequest(`${formatJobPath(id)}?format=chrome`)).blob());
  createElement("a", { href, download: `${id}.trace.json` }).click();
  URL.revokeObjectURL(href);
  showToast("Open the file in ui.perfetto.dev.");
}
