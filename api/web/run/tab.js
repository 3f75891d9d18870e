// Stores one tab's text and last job in session storage, and tracks which draft its edits overwrite.
import { readStored, writeStored } from "../storage.js";
import { deleteDraft, DRAFTS_KEY, hasDraft, storeDraft } from "./drafts.js";

/** @typedef {{text?: string, isExample?: boolean, job?: SubmittedJob, exploration?: SubmittedJob}} Tab */

const TAB_KEY = "workbench-1"; // later releases must read this format
const OWNERSHIP_KEY = "owns-draft";

/** @type {Tab} */
export const tabState = { ...readStored(TAB_KEY, "session") };

/** Whether this tab created the draft `tabState.text`, and so may overwrite it. */
let ownsDraft = readStored(OWNERSHIP_KEY, "session") === true;

/** If the storage rejects the update, the stale value is removed, so that a reload opens the newest draft. @param {Tab} changes */
export function updateTab(changes) {
  if (!writeStored(TAB_KEY, Object.assign(tabState, changes), "session")) writeStored(TAB_KEY, null, "session");
}

/** Stores the tab's text as a draft, unless it is blank, an example, or a draft already. */
export function preserveText() {
  if (tabState.text?.trim() && !tabState.isExample && !hasDraft(tabState.text)) storeDraft(tabState.text);
}

/** Switches to a text that was not typed here, and preserves the previous one. @param {string} text @param {boolean} isExample */
export function switchText(text, isExample) {
  preserveText();
  ownsDraft = false;
  updateTab({ text, isExample });
}

/**
 * Stores an edit. It overwrites the tab's own draft, or else starts a new one.
 * @param {string} text @param {boolean} isRewrite whether the edit removed most of the previous text, which then stays a draft
 */
export function recordEdit(text, isRewrite) {
  if (text === tabState.text) return;
  const replacedText = ownsDraft && !isRewrite ? tabState.text : undefined;
  if (replacedText === undefined) preserveText();
  // Typing through the text of another draft must not take ownership of that draft.
  ownsDraft = text.trim() !== "" && !hasDraft(text);
  updateTab({ text, isExample: false });
  if (text.trim()) storeDraft(text, replacedText);
}

/** Deletes the draft `tabState.text`, and leaves the tab's text empty. */
export function discardText() {
  deleteDraft(tabState.text ?? "");
  ownsDraft = false;
  updateTab({ text: "" });
}

// A duplicated tab copies the session storage. Ownership is stored only while the page is unloaded, so that only a reload inherits it.
addEventListener("pagehide", () => writeStored(OWNERSHIP_KEY, ownsDraft || null, "session"));
addEventListener("pageshow", () => writeStored(OWNERSHIP_KEY, null, "session"));

// Local storage has no transactions, so another tab's write can drop this tab's draft.
addEventListener("storage", ({ key }) => {
  if (key === DRAFTS_KEY && ownsDraft) preserveText();
});
