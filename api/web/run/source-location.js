// Resolves source locations to spans of a job's text, which may be syntactically invalid.

/** @typedef {{from: number, to: number}} Span */

const TOKEN_PATTERN = /"(?:[^"\\\n]|\\.)*"|[{}[\]:,]|[^\s{}[\]:,"]+/g;

/**
 * Returns the language of `text`. By default the server parses any text that starts with a bracket as JSON, but a script can also start
 * with one.
 * @param {string} text @returns {Language}
 */
export function detectLanguage(text) {
  const isObject = /^\s*\{(?!\s*(?:(?:const|let|var|function|class)\b|\w+[.(]))/.test(text);
  return isObject || (/^\s*\[/.test(text) && text.trimEnd().endsWith("]")) ? "json" : "javascript";
}

/** @param {string} quotedKey */
function encodePointerSegment(quotedKey) {
  try {
    return JSON.parse(quotedKey).toLowerCase().replaceAll("~", "~0").replaceAll("/", "~1");
  } catch {
    return quotedKey; // the server rejects this job with a line and column, not a pointer
  }
}

/**
 * Returns the span of each value in `text`, by JSON Pointer.
 * A member's span starts at its key. Pointers are lowercased, because keys are case-insensitive.
 * @param {string} text
 */
function indexJsonSpans(text) {
  /** @type {Map<string, Span>} */
  const spans = new Map();
  /** @type {{pointer: string, span: Span, isArray: boolean, itemCount: number}[]} */
  const openContainers = [];
  /** @type {{name: string, from: number} | null} */
  let key = null;
  for (const { 0: token, index: from } of text.matchAll(TOKEN_PATTERN)) {
    const to = from + token.length;
    const parent = openContainers.at(-1);
    if (token === ":" || token === ",") continue;
    if (token === "}" || token === "]") {
      if (parent) parent.span.to = to;
      openContainers.pop();
      key = null;
    } else if (parent && !parent.isArray && !key) {
      key = { name: token[0] === '"' ? encodePointerSegment(token) : token, from };
    } else {
      const pointer = parent ? `${parent.pointer}/${key ? key.name : parent.itemCount++}` : "";
      const span = { from: key?.from ?? from, to };
      spans.set(pointer, span);
      if (token === "{" || token === "[") openContainers.push({ pointer, span, isArray: token === "[", itemCount: 0 });
      key = null;
    }
  }
  return spans;
}

/**
 * Returns the span of the value at `pointer`, or else that of its nearest ancestor.
 * @param {Map<string, Span>} spans @param {string} pointer
 */
function findSpanAtPointer(spans, pointer) {
  let prefix = pointer.toLowerCase();
  while (prefix && !spans.has(prefix)) prefix = prefix.slice(0, Math.max(0, prefix.lastIndexOf("/")));
  return spans.get(prefix);
}

/**
 * Returns the span of the token that starts at `line` and `column`. The server counts JSON columns in code points, and
 * script columns in UTF-16 code units, as Node.js does.
 * @param {Source} source @param {number} line @param {number} column
 */
function findSpanAtColumn({ text, language }, line, column) {
  const lines = text.split("\n", line);
  const lineText = lines.pop() ?? "";
  const linePrefix = language === "json" ? [...lineText].slice(0, column - 1).join("") : lineText.slice(0, column - 1);
  const from = Math.min([...lines, linePrefix].join("\n").length, Math.max(0, text.trimEnd().length - 1));
  const [word = " "] = /^(?:[\w$]+|(["'])(?:(?!\1).)*\1?|\([^()\n]*\)(?: *=>)?|.)/u.exec(text.slice(from)) ?? [];
  return { from, to: from + word.length };
}

let mainFile = "main.js";

/**
 * Sets the script's file name. A saved script keeps its own file name, which only its result reports.
 * @param {string} [entryLocation] the source location of the top-level code
 */
export const setMainFile = (entryLocation = "main.js:1:1") => void (mainFile = entryLocation.replace(/:\d+:\d+$/, ""));

/**
 * Returns the line and column of a source location or stack frame, or undefined if it is not in the main file.
 * @param {string} sourceLocation
 */
export function parseScriptLocation(sourceLocation) {
  const [, prefix = "", line, column] = /^(.*):(\d+):(\d+)\)?$/.exec(sourceLocation) ?? [];
  return prefix === mainFile || prefix.endsWith(` (${mainFile}`) ? { line: Number(line), column: Number(column) } : undefined;
}

/**
 * Returns a function that resolves a source location to a span of `source`. The empty string resolves to the whole text.
 * @param {Source} source
 */
export function createLocator(source) {
  const spans = source.language === "json" ? indexJsonSpans(source.text) : undefined;
  /** @param {SourceLocation} sourceLocation @returns {Span | undefined} */
  return (sourceLocation) => {
    if (typeof sourceLocation !== "string") return findSpanAtColumn(source, sourceLocation.line, sourceLocation.column);
    if (spans) return findSpanAtPointer(spans, sourceLocation);
    if (!sourceLocation) return { from: 0, to: source.text.trimEnd().length };
    const position = parseScriptLocation(sourceLocation);
    return position && findSpanAtColumn(source, position.line, position.column);
  };
}
