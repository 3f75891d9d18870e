// Creates and queries elements. A string child always becomes a text node, so a job's content is never parsed as markup.

/** @typedef {Node | string | false | null | undefined} Child */

/** @param {Element} parent @param {...Child} children */
export function setChildren(parent, ...children) {
  parent.replaceChildren(...children.flatMap((child) => child || []));
}

/**
 * @template {Element} T
 * @param {T} element @param {Record<string, string | number>} attributes @param {Child[]} children
 */
function initializeElement(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  setChildren(element, ...children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Record<string, string | number>} attributes @param {...Child} children
 */
export const createElement = (tag, attributes = {}, ...children) => initializeElement(document.createElement(tag), attributes, children);

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag @param {Record<string, string | number>} attributes @param {...Child} children
 */
export const createSvgElement = (tag, attributes = {}, ...children) =>
  initializeElement(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/**
 * @template {HTMLElement} T
 * @param {string} selector @param {new () => T} type
 */
export function queryElement(selector, type) {
  const element = document.querySelector(selector);
  if (!(element instanceof type)) throw new Error(`The page has no ${type.name} at ${selector}.`);
  return element;
}

/** @param {string} id */
export const getElement = (id) => queryElement(`#${id}`, HTMLElement);

/** Returns one row of a description list. @param {string} term @param {...Child} value */
export const createDefinition = (term, ...value) => createElement("div", {}, createElement("dt", {}, term), createElement("dd", {}, ...value));

/** @param {string} text */
export const createCode = (text) => createElement("code", {}, text);

/** Sets the text of `node` only if it differs, which preserves a selection in it. @param {Node} node @param {string} text */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Matches a string of only whitespace, control characters and invisible characters. */
const BLANK_PATTERN = /^[\s\p{Cc}\p{Default_Ignorable_Code_Point}\u2800]*$/u;

/**
 * Returns the job's name with its text direction isolated, or its id if the name is blank.
 * @param {{id: string, name?: string | null}} job
 */
export const createJobName = ({ id, name }) => createElement("bdi", {}, !name || BLANK_PATTERN.test(name) ? id : name);

/** @param {string} id */
export const formatJobFragment = (id) => `#/jobs/${encodeURIComponent(id)}`;

/** @param {{id: string, name?: string | null}} job */
export const createJobLink = (job) => createElement("a", { href: formatJobFragment(job.id) }, createJobName(job));

/** @param {Blocker} blocker */
export const createBlockerLink = ({ job, name }) => (job ? createJobLink({ id: job, name }) : "the server’s own work");

/** Sets the document title to `text` and the product name. @param {string} text */
export function setTitle(text) {
  document.title = BLANK_PATTERN.test(text) ? "loopscope" : `${text} · loopscope`;
}
