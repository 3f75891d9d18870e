// Applies the light or dark theme, and resolves the style sheet's colours for canvas drawing.
import { createElement, queryElement } from "./dom.js";
import { loadValue, saveValue } from "./storage.js";

const themeSelect = queryElement("#theme", HTMLSelectElement);
const darkSchemeQuery = matchMedia("(prefers-color-scheme: dark)");
const root = document.documentElement;
const probe = document.body.appendChild(createElement("span", { hidden: "" }));
/** @type {Map<string, string>} */
const colourCache = new Map();

/** @param {string} name a CSS custom property, without the leading dashes */
export function getThemeColour(name) {
  if (!colourCache.has(name)) {
    probe.style.color = `var(--${name})`;
    colourCache.set(name, getComputedStyle(probe).color);
  }
  return /** @type {string} */ (colourCache.get(name));
}

function applyTheme() {
  const storedTheme = loadValue("theme");
  themeSelect.value = storedTheme === "light" || storedTheme === "dark" ? storedTheme : "";
  root.dataset.theme = themeSelect.value || (darkSchemeQuery.matches ? "dark" : "light");
  colourCache.clear();
  dispatchEvent(new Event("themechange"));
}

themeSelect.onchange = () => {
  saveValue("theme", themeSelect.value || null);
  applyTheme();
};
darkSchemeQuery.onchange = applyTheme;
addEventListener("storage", ({ key }) => key === "theme" && applyTheme());
applyTheme();
