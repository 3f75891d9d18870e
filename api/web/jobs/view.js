// The paginated list of running and retained jobs.
import { formatError, ProblemError, requestJson } from "../api.js";
import { getElement, queryElement, setText } from "../dom.js";
import { subscribe } from "../events.js";
import { formatCount } from "../format.js";
import { createRowRenderer } from "../rows.js";
import { createTimeLegend } from "../time-bar.js";
import { createJobRow } from "./row.js";
import { refreshSavedJobs } from "./saved.js";

const PAGE_SIZE = 50;
const DEBOUNCE_MS = 150;
const filters = queryElement("#job-filters", HTMLFormElement);
const [previousButton, nextButton] = [getElement("jobs-previous"), getElement("jobs-next")];
/** One cursor for each page after the first, up to the current page. @type {string[]} */
let cursors = [];
/** The current page, or null until the first response. @type {JobList | null} */
let page = null;
/**
 * Jobs that finished since the first page was fetched, by id. Later pages show each job's state at that time.
 * @type {Map<string, JobSummary>}
 */
const finishedJobs = new Map();
/** @type {AbortController | null} */
let fetchController = null;
/** Whether the user requested the pending page, which then replaces the rows even while they are hovered. */
let isUserInitiated = false;
let debounceTimer = 0;

const renderRows = createRowRenderer(
  getElement("job-rows"),
  (/** @type {ListedJob} */ job) => job.id,
  (job) => createJobRow(job, onActionComplete),
);

function buildQuery() {
  const filterEntries = /** @type {string[][]} */ ([...new FormData(filters)]).map(([key, value]) => [key, value.trim()]);
  const entries = [...filterEntries, ["limit", String(PAGE_SIZE)], ["cursor", cursors.at(-1) ?? ""]];
  return new URLSearchParams(entries.filter(([, value]) => value));
}

/** @param {boolean} [forceReorder] */
function renderPage(forceReorder = false) {
  if (!page) return;
  const { jobs, more, cursor } = page;
  const isCurrent = renderRows(jobs.map((job) => ({ ...job, ...finishedJobs.get(job.id) })), forceReorder);
  const offset = cursors.length * PAGE_SIZE;
  const range = `${formatCount(offset + 1)} to ${formatCount(offset + jobs.length)} of ${formatCount(offset + jobs.length + more)}`;
  const isFiltered = buildQuery().has("search") || buildQuery().has("status");
  setText(getElement("job-count"), jobs.length ? range : "");
  setText(getElement("job-note"), !isCurrent ? "Held still while you read" : offset ? "As when you left the first page" : "");
  getElement("no-jobs").hidden = jobs.length > 0 || isFiltered || offset > 0;
  getElement("no-matches").hidden = jobs.length > 0 || !getElement("no-jobs").hidden;
  // These use aria-disabled, because a disabled button would lose the focus.
  previousButton.ariaDisabled = String(!cursors.length);
  nextButton.ariaDisabled = String(!cursor);
}

async function refreshPage() {
  fetchController?.abort();
  const { signal } = (fetchController = new AbortController());
  try {
    page = await requestJson(`jobs?${buildQuery()}`, { signal });
    getElement("job-problem").hidden = true;
    renderPage(isUserInitiated);
    isUserInitiated = false;
  } catch (error) {
    if (signal.aborted) return;
    // A cursor is valid only for the server process that issued it.
    if (cursors.length && error instanceof ProblemError && error.status === 400) return goToPage([]);
    setText(getElement("job-problem"), `The list could not be fetched. ${formatError(error)}`);
    getElement("job-problem").hidden = false;
  }
  fetchController = null;
}

/** @param {string[]} pageCursors */
function goToPage(pageCursors) {
  cursors = pageCursors;
  isUserInitiated = true;
  if (!cursors.length) finishedJobs.clear();
  refreshPage();
}

/** @param {JobSummary} summary */
function recordFinishedJob(summary) {
  if (cursors.length && page?.jobs.some(({ id }) => id === summary.id)) finishedJobs.set(summary.id, summary);
}

/** @param {JobSummary | null} summary */
function onActionComplete(summary) {
  if (summary) recordFinishedJob(summary);
  refreshPage();
}

export function openJobs() {
  goToPage(cursors);
  refreshSavedJobs();
}

getElement("job-legend").append(createTimeLegend());
filters.addEventListener("submit", (event) => event.preventDefault());
filters.oninput = () => {
  cursors = [];
  clearTimeout(debounceTimer);
  debounceTimer = setTimeout(() => goToPage([]), DEBOUNCE_MS);
};
previousButton.onclick = () => cursors.length && goToPage(cursors.slice(0, -1));
nextButton.onclick = () => !isUserInitiated && page?.cursor && goToPage([...cursors, page.cursor]);
subscribe("job", recordFinishedJob);
subscribe("disconnect", () => renderPage());
subscribe("metrics", () => {
  if (getElement("jobs").hidden || document.hidden) return;
  if (!fetchController) refreshPage();
  refreshSavedJobs();
});
