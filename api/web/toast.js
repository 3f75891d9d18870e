// A temporary notification that reports the result of an action.
import { formatError } from "./api.js";
import { getElement, setChildren } from "./dom.js";

const DISPLAY_MS = 4000;
const element = getElement("toast");
let timer = 0;

/** @param {...import("./dom.js").Child} message */
export function showToast(...message) {
  setChildren(element, ...message);
  element.hidden = false;
  clearTimeout(timer);
  timer = setTimeout(() => (element.hidden = true), DISPLAY_MS);
}

/** @param {unknown} error */
export const showErrorToast = (error) => showToast(formatError(error));
