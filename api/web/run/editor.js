// The editor and its marks. CodeMirror sets styles only through the DOM, which the Content-Security-Policy allows.
import { createElement, getElement } from "../dom.js";
import { createLocator, detectLanguage } from "./source-location.js";

/** @typedef {"scheduled" | "running" | "frame" | "fault"} Kind */
/** @typedef {Partial<Record<Kind, SourceLocation | null>>} Marks */

/**
 * Each kind has a gutter sign, so that no mark depends on colour alone. On a shared line, the later kind takes precedence.
 * @type {[Kind, string][]}
 */
const GUTTER_SIGNS = [["scheduled", "↳"], ["running", "▶"], ["frame", "•"], ["fault", "✕"]];
const MODES = { json: "application/json", javascript: "text/javascript" };
const SCROLL_MARGIN = 40; // pixels that must be visible below a mark

const container = getElement("editor");
const editor = window.CodeMirror(container, {
  lineNumbers: true,
  lineWrapping: true,
  gutters: ["CodeMirror-linenumbers", "signs"],
  screenReaderLabel: "The job",
  theme: "page",
  extraKeys: { Tab: false, "Shift-Tab": false }, // lets Tab move the focus out of the editor
  ...{ matchBrackets: true }, // an add-on's option, which the type declarations omit
});

/** @type {Language} */
let language = "javascript";
/** The text with its own line endings, which CodeMirror normalizes to LF. */
let exactText = "";
/** The line ending that an edit applies to every line. */
let lineEnding = "\n";
/** The marks and the text that they refer to. They are displayed only while the editor contains that text. */
let markState = { text: "", locate: createLocator({ text: "", language }), marks: /** @type {Marks} */ ({}) };
/** @type {(() => void)[]} */
const markCleanups = [];

/** @returns {Source} */
export const getSource = () => ({ text: exactText, language });

/** Converts line endings to LF, as CodeMirror does. @param {string} text */
const normalizeLineEndings = (text) => text.replace(/\r\n?/g, "\n");

/** @param {Source} source */
export const isInEditor = ({ text }) => editor.getValue() === normalizeLineEndings(text);

/** @param {Kind} kind */
function getMarkRange(kind) {
  const sourceLocation = markState.marks[kind];
  const span = sourceLocation === undefined || sourceLocation === null || !isInEditor({ ...markState, language })
    ? undefined
    : markState.locate(sourceLocation);
  return span && { from: editor.posFromIndex(span.from), to: editor.posFromIndex(span.to) };
}

function renderMarks() {
  editor.operation(() => {
    for (const cleanup of markCleanups.splice(0)) cleanup();
    editor.clearGutter("signs");
    for (const [kind, sign] of GUTTER_SIGNS) {
      const range = getMarkRange(kind);
      if (!range) continue;
      const textMarker = editor.markText(range.from, range.to, { className: `mark-${kind}` });
      const line = editor.addLineClass(range.from.line, "background", `line-${kind}`);
      editor.setGutterMarker(line, "signs", createElement("span", { class: `sign-${kind}` }, sign));
      markCleanups.push(() => textMarker.clear(), () => editor.removeLineClass(line, "background", `line-${kind}`));
    }
  });
}

/** Scrolls only the editor, because scrolling the page would move the player's buttons out of view. @param {Kind} kind */
function scrollToMark(kind) {
  const range = getMarkRange(kind);
  if (!range) return;
  const { top, bottom } = editor.charCoords(range.from, "local");
  const view = editor.getScrollInfo();
  if (top < view.top || bottom + SCROLL_MARGIN > view.top + view.clientHeight) editor.scrollTo(null, top - view.clientHeight / 3);
}

/** Replaces all marks. @param {Source} source @param {Marks} marks */
export function showMarks(source, marks) {
  const text = normalizeLineEndings(source.text);
  markState = { text, locate: text === markState.text ? markState.locate : createLocator({ ...source, text }), marks };
  renderMarks();
  scrollToMark(getMarkRange("fault") ? "fault" : "running");
}

export function clearMarks() {
  markState.marks = {};
  renderMarks();
  getElement("fault").hidden = true;
}

/**
 * Marks the stack frame at `sourceLocation`, or clears that mark if it is undefined.
 * @param {string | undefined} sourceLocation @param {boolean} shouldScroll whether to scroll the mark into view
 */
export function markFrame(sourceLocation, shouldScroll) {
  markState.marks.frame = sourceLocation;
  renderMarks();
  if (shouldScroll) scrollToMark("frame");
}

/**
 * Displays the `message` with which the server rejected `source`, and moves the cursor to `sourceLocation`.
 * @param {Source} source @param {string} message @param {SourceLocation} [sourceLocation]
 */
export function showRejection(source, message, sourceLocation) {
  getElement("fault").textContent = sourceLocation && typeof sourceLocation === "string" ? `${sourceLocation}: ${message}` : message;
  getElement("fault").hidden = false;
  showMarks(source, { fault: sourceLocation });
  const range = getMarkRange("fault");
  if (range) editor.setCursor(range.from);
  editor.focus();
}

/** @param {Language} nextLanguage */
function setLanguage(nextLanguage) {
  language = nextLanguage;
  if (editor.getOption("mode") !== MODES[nextLanguage]) editor.setOption("mode", MODES[nextLanguage]);
  getElement("language").textContent = nextLanguage === "json" ? "JSON" : "JavaScript";
  getElement("workbench").dataset.language = nextLanguage;
}

/** Stores `text`, and sets `lineEnding` from its first line. @param {string} text */
function setExactText(text) {
  exactText = text;
  lineEnding = /\r?\n/.exec(text)?.[0] ?? "\n";
  getElement("line-ending").hidden = lineEnding === "\n";
}

/** @param {string} text @param {{language?: Language, readOnly?: boolean}} options */
export function showText(text, { language = detectLanguage(text), readOnly = false } = {}) {
  if (!isInEditor({ text, language })) {
    editor.setValue(text);
    editor.clearHistory();
  }
  setExactText(text);
  editor.setOption("readOnly", readOnly);
  setLanguage(language);
  getElement("fault").hidden = true;
  editor.refresh();
  renderMarks();
}

/** Empties the editor by an edit that the user can undo. */
export function clearText() {
  editor.execCommand("selectAll");
  editor.replaceSelection("");
  editor.focus();
}

/**
 * Calls `listener` when the user changes the text. `isRewrite` is true if the edit removed more than half of it.
 * @param {(text: string, isRewrite: boolean) => void} listener
 */
export function onEdit(listener) {
  let pastedText = "";
  container.addEventListener("paste", ({ clipboardData }) => (pastedText = clipboardData?.getData("text/plain") ?? ""), { capture: true });
  editor.on("changes", (_, changes) => {
    if (changes[0].origin === "setValue") return;
    const removedText = changes.flatMap(({ removed = [] }) => removed).join("\n");
    const isRewrite = removedText.trim().length * 2 > normalizeLineEndings(exactText).trim().length;
    const [{ origin, text: insertedLines }] = changes;
    const insertedText = origin === "paste" ? pastedText : insertedLines.join("\n");
    // An insertion that becomes the whole text keeps its own line endings. The undo history does not store them.
    const isWholeText = insertedText !== "" && origin !== "undo" && origin !== "redo" && isInEditor({ text: insertedText, language });
    if (isWholeText) setExactText(insertedText);
    else exactText = editor.getValue(lineEnding);
    setLanguage(detectLanguage(exactText));
    getElement("fault").hidden = true;
    renderMarks();
    listener(exactText, isRewrite);
  });
}

// CodeMirror renders only the visible lines, and detects only window resizes.
new ResizeObserver(() => editor.refresh()).observe(container);
