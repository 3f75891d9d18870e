// Lists the saved jobs, each with a button that runs it.
import { formatError, requestJson } from "../api.js";
import { createElement, formatJobFragment, getElement, setText } from "../dom.js";
import { formatBytes } from "../format.js";
import { createRowRenderer } from "../rows.js";
import { showToast } from "../toast.js";

let isFetching = false;
let isStarting = false;

/** @param {string} name */
async function runSavedJob(name) {
  if (isStarting) return;
  isStarting = true;
  try {
    const { id } = await requestJson(`run/${encodeURIComponent(name)}?wait=false&stacks=true`, { method: "POST" });
    location.hash = formatJobFragment(id);
  } catch (error) {
    showToast(createElement("bdi", {}, name), `: ${formatError(error)}`);
  }
  isStarting = false;
}

/** @param {SavedJob} saved */
function createRow({ name }) {
  const details = createElement("span", { class: "hint" });
  const button = createElement("button", { "aria-label": `Run ${name}` }, "Run");
  button.onclick = () => runSavedJob(name);
  const element = createElement(
    "tr",
    {},
    createElement("td", { class: "name" }, createElement("bdi", {}, name), details),
    createElement("td", { class: "number" }, button),
  );
  /** @param {SavedJob | null} savedJob */
  const updateRow = (savedJob) =>
    setText(details, savedJob ? `${savedJob.language === "json" ? "JSON" : "JavaScript"}, ${formatBytes(savedJob.bytes)}` : "deleted");
  return { element, update: updateRow };
}

const renderRows = createRowRenderer(getElement("saved-rows"), (/** @type {SavedJob} */ saved) => saved.name, createRow);

export async function refreshSavedJobs() {
  if (isFetching) return;
  isFetching = true;
  // A failure is ignored here, because the job list already reports an unreachable server.
  const list = await requestJson("saved").catch(() => null);
  isFetching = false;
  if (!list) return;
  renderRows(list.saved);
  getElement("no-saved").hidden = list.saved.length > 0;
}
