// The terminal's colors, and which kind of value gets which. Scripts may change both tables.
"use strict";

/** The codes that turn each on and off. @type {Record<string, number[]>} */
const colors = {
  reset: [0, 0],
  bold: [1, 22],
  dim: [2, 22],
  italic: [3, 23],
  underline: [4, 24],
  blink: [5, 25],
  inverse: [7, 27],
  hidden: [8, 28],
  strikethrough: [9, 29],
  doubleunderline: [21, 24],
  framed: [51, 54],
  overlined: [53, 55],
};

["black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"].forEach((hue, n) => {
  /** @param {string} name */
  const behind = (name) => `bg${name[0].toUpperCase()}${name.slice(1)}`;
  const bright = hue === "black" ? "gray" : `${hue}Bright`;
  colors[hue] = [30 + n, 39];
  colors[behind(hue)] = [40 + n, 49];
  colors[bright] = [90 + n, 39];
  colors[behind(bright)] = [100 + n, 49];
});

const OTHER_NAMES = {
  gray: ["grey", "blackBright"],
  bgGray: ["bgGrey", "bgBlackBright"],
  dim: ["faint"],
  strikethrough: ["crossedout", "crossedOut", "strikeThrough"],
  hidden: ["conceal"],
  inverse: ["swapcolors", "swapColors"],
  doubleunderline: ["doubleUnderline"],
};
for (const [name, others] of Object.entries(OTHER_NAMES)) {
  for (const other of others) {
    Object.defineProperty(colors, other, {
      get: () => colors[name],
      set(codes) {
        colors[name] = codes;
      },
    });
  }
}

/** @type {Record<string, string>} */
const styles = {
  special: "cyan",
  number: "yellow",
  bigint: "yellow",
  boolean: "yellow",
  undefined: "grey",
  null: "bold",
  string: "green",
  symbol: "green",
  date: "magenta",
  regexp: "red",
  module: "underline",
};

/** @type {{ colors: any, styles: any }} */
const theme = { colors: Object.setPrototypeOf(colors, null), styles: Object.setPrototypeOf(styles, null) };

/** @param {string} text @param {string} kind a key of the styles */
function paint(text, kind) {
  const style = theme.styles[kind];
  if (typeof style === "function") return style(text);
  const codes = theme.colors[style];
  return codes ? `\x1b[${codes[0]}m${text}\x1b[${codes[1]}m` : text;
}

module.exports = { theme, paint };
