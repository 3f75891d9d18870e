// The drafts of all tabs, in local storage. The key ends in its format's version, and later releases must read it.
import { readStored, writeStored } from "../storage.js";

/** @typedef {{text: string, edited_ms: number}} Draft */

export const DRAFTS_KEY = "drafts-1";

/** Drafts that the storage rejected, newest first. They last until the page is unloaded. @type {Draft[]} */
let unsavedDrafts = [];

/** @returns {Draft[]} */
function readDrafts() {
  const drafts = readStored(DRAFTS_KEY, "local");
  return Array.isArray(drafts) ? drafts.filter((draft) => typeof draft?.text === "string") : [];
}

/** @param {Draft[]} drafts @param {(string | undefined)[]} texts */
const excludeTexts = (drafts, texts) => drafts.filter(({ text }) => !texts.includes(text));

/** Returns the unsaved drafts and then the stored ones, each newest first. */
export const listDrafts = () => [...unsavedDrafts, ...excludeTexts(readDrafts(), unsavedDrafts.map(({ text }) => text))];

/** @param {string} text */
export const hasDraft = (text) => listDrafts().some((draft) => draft.text === text);

export const hasUnsavedDrafts = () => unsavedDrafts.length > 0;

/**
 * Stores `text` as the newest draft, and removes the draft `replacedText`. No other draft is evicted, even if the storage is full.
 * @param {string} text @param {string} [replacedText]
 */
export function storeDraft(text, replacedText) {
  const draft = { text, edited_ms: Date.now() };
  unsavedDrafts = excludeTexts(unsavedDrafts, [text, replacedText]);
  if (!writeStored(DRAFTS_KEY, [draft, ...excludeTexts(readDrafts(), [text, replacedText])], "local")) unsavedDrafts.unshift(draft);
}

/** Removes the draft `text`, and retries the unsaved drafts in the space that this frees. @param {string} text */
export function deleteDraft(text) {
  writeStored(DRAFTS_KEY, excludeTexts(readDrafts(), [text]), "local");
  unsavedDrafts = excludeTexts(unsavedDrafts, [text]);
  for (const draft of unsavedDrafts.toReversed()) storeDraft(draft.text);
}

addEventListener("beforeunload", (event) => {
  if (hasUnsavedDrafts()) event.preventDefault();
});
