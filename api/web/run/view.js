// The Run view: the editor and a result, either for the current draft or for the job whose id is in the URL.
import { fetchServerInfo, formatError } from "../api.js";
import { createElement, getElement, queryElement } from "../dom.js";
import { showErrorToast, showToast } from "../toast.js";
import { listDrafts } from "./drafts.js";
import { clearText, getSource, isInEditor, onEdit, showText } from "./editor.js";
import { fetchSource } from "./job-client.js";
import { decodeLinkFragment, encodeLinkFragment } from "./link.js";
import { examples, loadExamples, menu, syncMenu } from "./menu.js";
import { showPlaceholder, showUnresponsive } from "./result.js";
import { displayedJob, isBusy, isDraft, reportRejection, resetResult, runJob, trackJob, updateStaleNotice } from "./runner.js";
import { copyCurl, copyLink, copyNode } from "./share.js";
import { discardText, preserveText, recordEdit, switchText, tabState, updateTab } from "./tab.js";

const FIRST_EXAMPLE = { script: "hello.js", json: "order.json" };

/** @param {"draft" | "kept"} mode @param {boolean} hasSource */
function setMode(mode, hasSource) {
  getElement("workbench").dataset.mode = mode;
  for (const id of ["copy-link", "copy-curl", "copy-node"]) queryElement(`#${id}`, HTMLButtonElement).disabled = !hasSource;
  getElement("edit-copy").hidden = !hasSource;
}

function showInstructions() {
  resetResult();
  const shortcutHint = createElement("p", { class: "hint" }, "Ctrl+Enter runs it. Then ← and → step through it, and Space plays.");
  showPlaceholder(
    createElement("p", {}, "Run shows what ran, when and why. Explore tries other timings, and lists each outcome."),
    shortcutHint,
  );
}

/** Displays a `text` that was not typed in this tab. The previous text is preserved as a draft. @param {string} text */
function replaceText(text) {
  showText(text);
  switchText(text, [...examples.values()].includes(text));
  syncMenu(text);
  updateStaleNotice();
}

/** Loads `text` into the editor, and clears the result unless a job is still running. @param {string} text */
function onMenuSelect(text) {
  replaceText(text);
  if (isBusy) return;
  updateTab({ job: undefined, exploration: undefined });
  showInstructions();
}

/** Populates the menu, and loads an example if the tab has no text. */
async function loadMenu() {
  const [{ scripts }] = await Promise.all([fetchServerInfo(), examples.size || loadExamples()]);
  getElement("no-scripts").hidden = scripts;
  if (!isDraft()) return;
  if (tabState.text === undefined) replaceText(examples.get(FIRST_EXAMPLE[scripts ? "script" : "json"]) ?? "");
  else syncMenu(tabState.text);
}

/** @param {string} subpath */
function openLink(subpath) {
  // If the link stayed in the URL, a reload would replace the user's edits with its text.
  history.replaceState(null, "", "#/run");
  const link = decodeLinkFragment(subpath);
  if ("error" in link) return showToast(link.error);
  replaceText(link.text);
  preserveText();
  syncMenu(link.text);
  showToast("This text came from a link, and has not been run.");
}

/** @param {string} [subpath] the part of a link after #/run/ */
export function openDraft(subpath) {
  setMode("draft", true);
  const text = tabState.text ?? listDrafts()[0]?.text;
  showText(text ?? "");
  if (text !== undefined) updateTab({ text });
  preserveText();
  syncMenu(text ?? "");
  if (subpath) openLink(subpath);
  if (tabState.job) trackJob(tabState.job, tabState.exploration);
  else showInstructions();
  loadMenu().catch(showErrorToast);
}

/** @param {string} id */
export async function openJob(id) {
  setMode("kept", false);
  const signal = resetResult();
  showText("", { readOnly: true });
  const source = await fetchSource(id, signal, showUnresponsive).catch((error) => {
    if (!signal.aborted) showPlaceholder(createElement("p", {}, formatError(error)));
  });
  if (!source || signal.aborted) return;
  setMode("kept", true);
  showText(source.text, { language: source.language, readOnly: true });
  queryElement("#edit-copy", HTMLAnchorElement).href = encodeLinkFragment(source.text);
  await trackJob({ id, source });
}

/**
 * Runs the editor's text. A script has no `name` key, so an example script is named after its file.
 * @param {{explore?: "true"}} settings
 */
function runDraft(settings) {
  const source = getSource();
  const [name] = [...examples].find(([file, text]) => file.endsWith(".js") && text === source.text) ?? [];
  runJob(source, name ? { ...settings, name } : settings);
}

for (const [id, copy] of Object.entries({ "copy-link": copyLink, "copy-curl": copyCurl, "copy-node": copyNode })) {
  getElement(id).onclick = () => {
    const source = getSource();
    copy(source, displayedJob && isInEditor(displayedJob.source) ? displayedJob : {}).catch((error) => reportRejection(source, error));
  };
}

// The second click of a double-click would run a short job twice.
getElement("run").onclick = ({ detail }) => detail > 1 || runDraft({});
getElement("explore").onclick = ({ detail }) => detail > 1 || runDraft({ explore: "true" });
getElement("put-back").onclick = () => {
  if (displayedJob) replaceText(displayedJob.source.text);
  getElement("run").focus();
};
getElement("delete-draft").onclick = () => {
  if (!confirm("Delete this draft?")) return;
  discardText();
  clearText();
};
menu.onchange = () => onMenuSelect(menu.value);
addEventListener("storage", () => syncMenu(getSource().text));

onEdit((text, isRewrite) => {
  recordEdit(text, isRewrite);
  syncMenu(text);
  updateStaleNotice();
});

addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.repeat || !getElement("run").checkVisibility()) return;
  event.preventDefault();
  getElement("run").focus(); // moves the focus out of the editor, so that the arrow keys control the player
  runDraft({});
});
