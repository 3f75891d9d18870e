// Lists the outcomes of an exploration.
import { createCode, createElement, getElement, setChildren } from "../dom.js";
import { formatCount, formatQuantity } from "../format.js";
import { diffLines } from "./diff.js";

const [CONTEXT_LINES, MAX_DIFF_LINES] = [3, 14];
const card = getElement("exploration");
/** @type {Outcome[]} */
let outcomes = [];

/** @type {Record<string, string>} */
const INCOMPLETE_REASONS = {
  runs: "it reached its limit of runs",
  deadline: "it reached its deadline",
  memory: "it ran out of memory",
  cancelled: "it was cancelled",
  size: "a run had too many steps to follow",
  unrepeatable: "one timing gave two different runs",
  unsupported: "the job made an unsupported call",
};

/** @param {Exploration} exploration */
function formatCoverage(exploration) {
  const { runs, complete, incomplete_because = "", jitter_ms, io_ms, more_outcomes } = exploration;
  const { unsupported = [], multiplied_by: [multiplier] = [], other_seeds, margin } = exploration;
  const bounds = `every timing in which up to ${formatCount(jitter_ms)} ms are lost and I/O takes up to ${formatCount(io_ms)} ms`;
  const text = complete
    ? `The search is complete: ${formatQuantity(runs, "run")} covered ${bounds}.`
    : `The search is not complete, because ${INCOMPLETE_REASONS[incomplete_because] ?? "it ended early"}. After ${formatQuantity(runs, "run")}, there may be other outcomes.`;
  return [
    text,
    multiplier && `The ${multiplier.operation} at ${multiplier.step} multiplied the runs most.`,
    ...unsupported.map(({ name, step }) => `Unsupported: ${name}, at ${step}.`),
    other_seeds && `The job draws random values, so ${formatQuantity(other_seeds, "other seed")} got a few runs each.`,
    margin?.ms && `A stall of ${formatCount(margin.ms)} ms at ${margin.step} would give another outcome.`,
    more_outcomes && "It found more outcomes than are listed.",
  ]
    .filter(Boolean)
    .join(" ");
}

/**
 * Returns a list of the lines of `output` around its first difference from `baseline`.
 * @param {string[]} baseline @param {string[]} output
 */
function createDiffExcerpt(baseline, output) {
  const lines = diffLines(baseline, output);
  const start = lines.length > MAX_DIFF_LINES ? Math.max(0, lines.findIndex(({ kind }) => kind !== "same") - CONTEXT_LINES) : 0;
  const remainingCount = lines.length - start - MAX_DIFF_LINES;
  /** @param {string} text */
  const createHint = (text) => createElement("li", { class: "hint" }, text);
  const tags = /** @type {const} */ ({ same: "span", added: "ins", missing: "del" });
  return createElement(
    "ul",
    { class: "lines" },
    start > 0 && createHint(`${formatQuantity(start, "line")} as in outcome 1`),
    ...lines.slice(start, start + MAX_DIFF_LINES).map(
      ({ kind, text }) => createElement("li", { class: kind }, createElement(tags[kind], {}, text)),
    ),
    remainingCount > 0 && createHint("There is more. Replay it to read all."),
    !output.length && createHint("No output."),
  );
}

/** @param {Outcome} outcome @param {number} index @param {(schedule: string) => void} onReplay */
function createOutcomeRow({ status, exit_code, output, error, random, because, schedule }, index, onReplay) {
  const button = createElement("button", { "aria-label": `Replay outcome ${index + 1}` }, "Replay");
  const row = createElement(
    "li",
    { "data-schedule": schedule },
    createElement(
      "div",
      { class: "bar" },
      createElement("b", {}, `Outcome ${index + 1}${random ? ", random" : ""}`),
      createElement("span", { class: "badge", "data-state": status }, status),
      button,
    ),
    createElement(
      "p",
      { class: "because" },
      because.length ? `Because ${because.join(", and ")}.` : "The undisturbed run, in which no time is lost.",
    ),
    createDiffExcerpt(outcomes[0].output, output),
    error && createElement(
      "p",
      { class: "problem" },
      createElement("b", {}, error.code),
      error.step && " at ",
      error.step && createCode(error.step),
      `: ${error.message}`,
    ),
    exit_code > 0 && createElement("p", { class: "hint" }, `Its exit code is ${exit_code}.`),
  );
  // A click that ends a text selection does not start a replay.
  row.onclick = ({ target }) => (target === button || getSelection()?.isCollapsed) && onReplay(schedule);
  return row;
}

/** @param {Exploration} exploration @param {(schedule: string) => void} onReplay */
export function showOutcomes(exploration, onReplay) {
  outcomes = exploration.outcomes;
  const failureCount = outcomes.filter(({ error }) => error && error.code !== "unsupported").length;
  getElement("outcome-count").textContent = formatQuantity(outcomes.length, "outcome") + (failureCount ? `, of which ${formatCount(failureCount)} failed` : "");
  getElement("coverage").textContent = formatCoverage(exploration);
  getElement("diff-key").hidden = outcomes.length < 2;
  setChildren(getElement("outcomes"), ...outcomes.map((outcome, index) => createOutcomeRow(outcome, index, onReplay)));
  card.hidden = false;
}

export function hideOutcomes() {
  card.hidden = true;
  outcomes = [];
}

/**
 * Marks the outcome that `schedule` replays as current, and returns a sentence that describes the replay.
 * @param {string} schedule @param {Result} result
 */
export function selectOutcome(schedule, { output, status, error }) {
  for (const row of getElement("outcomes").children) row.ariaCurrent = row.getAttribute("data-schedule") === schedule ? "true" : null;
  const index = outcomes.findIndex((outcome) => outcome.schedule === schedule);
  if (index < 0) return "This is a replay.";
  // A caught unsupported call fails a single execution, but does not affect an outcome's status.
  const hasSameStatus = status === outcomes[index].status || error?.code === "unsupported";
  const isSame = hasSameStatus && output.join("\n") === outcomes[index].output.join("\n");
  return `This is a replay of outcome ${index + 1}${isSame ? "" : ", but it has ended in another way"}.`;
}
