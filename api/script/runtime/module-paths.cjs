// The little that loading needs of paths and file URLs, so that it need not load path and url.
"use strict";

/** @param {string} specifier */
const isPath = (specifier) => /^(?:\/|\.\.?(?:\/|$))/.test(specifier);

/** @type {ReturnType<Host["settings"]> | undefined} */
let settings;
/** It is read on first use, so that a heap snapshot can include this module. */
const getSettings = () => (settings ??= host.settings());

/** Undefined unless `path` starts with `directory`. @param {string} directory @param {string} path */
function stripDirectory(directory, path) {
  const prefix = directory === "/" ? directory : `${directory}/`;
  return `${path}/`.startsWith(prefix) ? path.slice(prefix.length) : undefined;
}

/** @param {string} path */
const isInRoot = (path) => stripDirectory(getSettings().root, path) !== undefined;

/** The file's name in source locations, which is relative if it is in the working directory. @param {string} path */
const getDisplayName = (path) => stripDirectory(getSettings().workingDirectory, path) ?? path;

/**
 * The result ends with a slash if `path` can only mean a folder. A ".." above "/" is kept, so that reading it is denied.
 * @param {string} folder @param {string} path
 */
function join(folder, path) {
  const parts = [];
  for (const part of (path.startsWith("/") ? path : `${folder}/${path}`).split("/")) {
    if (part === ".." && parts.length && parts.at(-1) !== "..") parts.pop();
    else if (part !== "" && part !== ".") parts.push(part);
  }
  if (/(?:^|\/)\.{0,2}$/.test(path)) parts.push("");
  return `/${parts.join("/")}`;
}

/** With its dot. @param {string} path */
const extensionOf = (path) => /[^/](\.[^./]*)$/.exec(path)?.[1] ?? "";

/** @param {string} path */
const urlOf = (path) =>
  `file://${encodeURI(path.toWellFormed()).replace(/[#?~]/g, (c) => `%${c.charCodeAt(0).toString(16).toUpperCase()}`)}`;

/**
 * `suffix` is the query and the fragment.
 * @param {string} url a file URL, or one that is relative to `folder`
 * @param {string} folder
 */
function parseUrl(url, folder) {
  const [, path, suffix] = /** @type {string[]} */ (/^(?:file:(?:\/\/(?:localhost)?)?)?([^?#]*)(.*)$/s.exec(url));
  if (/%2f|%5c/i.test(path)) {
    const message = `Invalid module "${url}": a slash in it must not be encoded`;
    throw require("./errors.cjs").coded(TypeError, "ERR_INVALID_MODULE_SPECIFIER", message);
  }
  return { path: join(folder, decodeURIComponent(path)), suffix };
}

module.exports = { getSettings, isInRoot, getDisplayName, isPath, join, extensionOf, urlOf, parseUrl };
