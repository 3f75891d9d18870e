// What inspect shows of an error: its stack, and the properties that the stack does not already tell.
"use strict";

const { keysOf } = require("./inspect-shape.cjs");

/** @typedef {InstanceType<typeof import("./inspect-printer.cjs").Printer>} Printer */
/** @typedef {InstanceType<typeof import("./inspect-name.cjs").Name>} Name */

const FRAME = "\n    at";

/** A getter that throws must not hide the error that is being reported. @param {any} error @param {string} key */
function read(error, key) {
  try {
    return error[key];
  } catch {
    return undefined;
  }
}

/** @param {object} error */
function headingOf(error) {
  const [name, message] = [read(error, "name"), read(error, "message")];
  return Error.prototype.toString.call({ name: String(name ?? "Error"), message: String(message ?? "") });
}

/** @param {Printer} printer @param {object} error @returns {string} */
function stackOf(printer, error) {
  const stack = read(error, "stack");
  if (stack && typeof stack === "string") return stack;
  const heading = headingOf(error);
  if (!stack) return heading;
  printer.ancestors.push(error);
  const text = printer.print(stack, 0, 4);
  printer.ancestors.pop();
  return `${heading}\n    ${text}`;
}

/**
 * Puts the class in the first line, for a subclass that has no name of its own.
 * @param {string} stack
 * @param {Name} name
 * @param {unknown} errorName
 */
function withClass(stack, name, errorName) {
  if (name.className === null) {
    const first = /^[A-Z][\w ()[\]-]+(?=:|\n {4}at)|^[\w-]*Error$/.exec(stack)?.[0];
    return first ? name.title(first) + stack.slice(first.length) : `${name.title("Error")}: ${stack}`;
  }
  const title = name.title("Error");
  const word = String(errorName);
  if (typeof errorName !== "string") return stack.replace(word, () => `${word} [${title}]`);
  const rest = stack.slice(word.length);
  if (!word.endsWith("Error") || !stack.startsWith(word) || !/^(:|\n|$)/.test(rest)) return stack;
  return (title.includes(word) ? title : `${title} [${word}]`) + rest;
}

/**
 * Shortens the first run of four or more frames that the cause has too.
 * @param {Printer} printer
 * @param {string[]} frames
 * @param {unknown} cause
 */
function withoutShared(printer, frames, cause) {
  const stack = cause instanceof Error ? read(cause, "stack") : undefined;
  if (typeof stack !== "string" || !stack.includes(FRAME)) return frames;
  const others = stack.slice(stack.indexOf(FRAME) + 1).split("\n");
  for (let start = 0; start < frames.length; start++) {
    const match = others.indexOf(frames[start]);
    let run = 0;
    while (match >= 0 && start + run < frames.length && frames[start + run] === others[match + run]) run++;
    if (run < 4) continue;
    const note = printer.paint(`    ... ${run - 2} lines matching cause stack trace ...`, "undefined");
    return frames.toSpliced(start + 1, run - 2, note);
  }
  return frames;
}

/**
 * @param {Printer} printer
 * @param {object} error
 * @param {Name} name
 * @param {number} indent
 * @returns {import("./inspect-shape.cjs").Shape}
 */
function errorShape(printer, error, name, indent) {
  const stack = stackOf(printer, error);
  /** @param {string | symbol} key */
  const isTold = (key) => {
    if (key !== "name" && key !== "message") return key === "stack";
    const text = read(error, key);
    return typeof text !== "string" || stack.includes(text);
  };
  const keys = keysOf(printer, error).filter((key) => printer.options.showHidden || !isTold(key));
  for (const key of Array.isArray(read(error, "errors")) ? ["cause", "errors"] : ["cause"]) {
    if (Object.hasOwn(error, key) && !keys.includes(key)) keys.push(key);
  }

  const text = withClass(stack, name, read(error, "name") ?? "Error");
  // The message may quote another stack.
  const message = read(error, "message");
  const messageAt = message && typeof message === "string" ? text.indexOf(message) : -1;
  const framesAt = text.indexOf(FRAME, messageAt > 0 ? messageAt + message.length : 0);
  let lead = `[${text}]`;
  if (framesAt >= 0) {
    const frames = withoutShared(printer, text.slice(framesAt + 1).split("\n"), read(error, "cause"));
    lead = [text.slice(0, framesAt), ...frames].join("\n");
  }
  return { lead: lead.replaceAll("\n", `\n${" ".repeat(indent)}`), open: "{", close: "}", keys };
}

module.exports = { errorShape };
