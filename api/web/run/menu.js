// The menu of drafts and examples. An option's value is its text.
import { requestJson, requestText } from "../api.js";
import { getElement, queryElement, setChildren } from "../dom.js";
import { hasUnsavedDrafts, listDrafts } from "./drafts.js";

const LABEL_LENGTH = 48; // characters of a draft that its option displays
const dateFormat = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeStyle: "short" });
export const menu = queryElement("#examples", HTMLSelectElement);
/** Each example's text, by file name. @type {Map<string, string>} */
export const examples = new Map();

/** Fetches the examples, and adds them to the menu. */
export async function loadExamples() {
  /** @type {string[]} */
  const files = await requestJson("web/examples.json");
  const texts = await Promise.all(files.map((file) => requestText(`web/examples/${file}`)));
  files.forEach((file, index) => examples.set(file, texts[index].trimEnd()));
  const scripts = [...examples].filter(([file]) => file.endsWith(".js")).map(([file, text]) => new Option(file, text));
  const jobs = [...examples].filter(([file]) => file.endsWith(".json")).map(([, text]) => new Option(JSON.parse(text).name, text));
  setChildren(getElement("script-examples"), ...scripts);
  setChildren(getElement("json-examples"), ...jobs.toSorted((a, b) => a.text.localeCompare(b.text)));
}

/** @param {import("./drafts.js").Draft} draft */
function createDraftOption({ text, edited_ms }) {
  const prefix = text.trim().slice(0, LABEL_LENGTH).replace(/\s+/g, " ");
  return new Option(`${prefix} · ${dateFormat.format(Number(edited_ms) || 0)}`, text);
}

/** Refreshes the list of drafts, and selects the draft or example that equals `text`. @param {string} text */
export function syncMenu(text) {
  const drafts = listDrafts();
  setChildren(getElement("drafts"), ...drafts.map(createDraftOption));
  getElement("drafts").hidden = !drafts.length;
  getElement("not-kept").hidden = !hasUnsavedDrafts();
  queryElement("#delete-draft", HTMLButtonElement).disabled = !drafts.some((draft) => draft.text === text);
  // Selects the last match. Otherwise ArrowDown could not move past an example that is also a draft.
  menu.selectedIndex = Math.max(0, [...menu.options].findLastIndex((option) => option.value === text));
}
