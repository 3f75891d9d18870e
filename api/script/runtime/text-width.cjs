// How many columns of a terminal a text takes.
"use strict";

// A command to the system, which runs to its terminator, or a control sequence such as a color.
const ESCAPE =
  // eslint-disable-next-line no-control-regex
  /\x1b\][^]*?(?:\x07|\x1b\\|\x9c)|[\x1b\x9b][[\]()#;?]*(?:\d{1,4}(?:[;:]\d{0,4})*)?[\dA-PR-TZcf-nq-uy=><~]/g;
const NOT_ASCII = /[^ -~]/;
const UNSEEN = /(?!\xad)[\p{Cc}\p{Cf}\p{Me}\p{Mn}\p{Emoji_Modifier}]/u;
// The engine does not know East Asian widths, so these are the blocks that are wide.
const WIDE =
  /[\u1100-\u115f\u2329\u232a\u2e80-\u303e\u3041-\u3247\u3250-\ua4c6\ua960-\ua97c\uac00-\ud7a3\uf900-\ufaff]/;
const WIDE_FORMS = /[\ufe10-\ufe19\ufe30-\ufe6b\uff01-\uff60\uffe0-\uffe6\u{1f200}-\u{1f265}\u{20000}-\u{3fffd}]/u;
const EMOJI = /\p{Emoji_Presentation}/u;

/** @param {string} text */
const withoutEscapes = (text) => text.replace(ESCAPE, "");

/** @param {string} text @param {boolean} mayHaveEscapes */
function widthOf(text, mayHaveEscapes) {
  if (!NOT_ASCII.test(text)) return text.length;
  let width = 0;
  for (const char of (mayHaveEscapes ? withoutEscapes(text) : text).normalize()) {
    if (char >= " " && char <= "~") width++;
    else if (!UNSEEN.test(char)) width += WIDE.test(char) || WIDE_FORMS.test(char) || EMOJI.test(char) ? 2 : 1;
  }
  return width;
}

module.exports = { widthOf, withoutEscapes };
