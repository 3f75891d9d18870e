// The names that import can take from a CommonJS file. They are needed before it runs, so they come from its
// text, and only from the few forms that Node.js knows too.
"use strict";

const { sourceOf } = require("./module-files.cjs");
const { extensionOf } = require("./module-paths.cjs");
const { findRequired } = require("./module-resolve.cjs");
const { folderOf } = require("./modules.cjs");

/** A space in it stands for any white space or none. @param {TemplateStringsArray} parts @param {string[]} values */
const pattern = (parts, ...values) =>
  String.raw({ raw: parts.raw.map((part) => part.replaceAll(" ", "\\s*")) }, ...values);

const STRING = pattern`(?:"(?:[^"\\\n]|\\[^])*"|'(?:[^'\\\n]|\\[^])*')`;
const REGEXP = pattern`/(?<=(?:[(,=:[!&|?{};>]|\breturn) /)(?:[^/\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*\])+/`;
const NOT_CODE = new RegExp(pattern`(${STRING})|//.*|/\*[^]*?\*/|\x60(?:[^\x60\\]|\\[^])*\x60|${REGEXP}`, "g");

const NAME = pattern`[A-Za-z_$\xaa-\u1fff\u3001-\ufdff][\w$\xaa-\u1fff\u3001-\ufdff]*`;
const EXPORTS = pattern`(?:module \. )?exports`;
const REQUIRE = pattern`require \( (${STRING}) \)`;
const PLAIN_READ = pattern`${NAME} (?:\. ${NAME} |\[ ${STRING} \] )?`;
const GETTER = pattern`get (?:: function (?:${NAME} )?)?\( \) \{ return\s+${PLAIN_READ};? \}`;
const DESCRIPTOR = pattern`\{ (?:enumerable : true , )?(?:value :|${GETTER} ,? \} \))`;

/** @typedef {{ code: string, names: Set<string>, reexports: string[] }} Findings */

/** @param {string} key a name or a string */
const unquote = (key) => (/^["']/.test(key) ? key.slice(1, -1).replace(/\\(["'\\])/g, "$1") : key);

const PROPERTY = pattern`(${NAME}|${STRING}(?= :))(?: : ${NAME})?(?! :|[\w$])`;
const MEMBER = new RegExp(pattern` (?:\.\.\.(?:${REQUIRE}|${NAME})|${PROPERTY})( ,)?`, "y");

/** It stops at the first member that is more than names. @param {Findings} findings @param {number} start */
function readLiteral({ code, names, reexports }, start) {
  MEMBER.lastIndex = start;
  for (let match; (match = MEMBER.exec(code)); ) {
    const [, specifier, key, comma] = match;
    if (specifier) reexports.push(unquote(specifier));
    if (key) names.add(unquote(key));
    if (!comma) break;
  }
}

/** @param {Findings} findings @param {string} variable */
function reexportVariable({ code, reexports }, variable) {
  const name = variable.replaceAll("$", "\\$");
  const declaration = new RegExp(pattern`(?:var|let|const)\s+${name} = (?:_interopRequireWildcard\()?${REQUIRE}`);
  const specifier = declaration.exec(code)?.[1];
  if (specifier) reexports.push(unquote(specifier));
}

/** Each pattern has one group. @type {[string, (findings: Findings, group: string, end: number) => unknown][]} */
const FORMS = [
  [pattern`${EXPORTS} \. (${NAME}) =`, ({ names }, key) => names.add(key)],
  [pattern`${EXPORTS} \[ (${STRING}) \] =`, ({ names }, key) => names.add(unquote(key))],
  [
    pattern`Object \. defineProperty \( ${EXPORTS} , (${STRING}) , ${DESCRIPTOR}`,
    ({ names }, key) => names.add(unquote(key)),
  ],
  [pattern`module \. exports = ${REQUIRE}`, (findings, specifier) => (findings.reexports = [unquote(specifier)])],
  [
    pattern`module \. exports = (\{?)`,
    (findings, brace, end) => {
      findings.reexports = [];
      if (brace) readLiteral(findings, end);
    },
  ],
  // What TypeScript and Babel make of `export *`.
  [pattern`(?:\w+\.)?__export(?:Star)?\(${REQUIRE}`, ({ reexports }, specifier) => reexports.push(unquote(specifier))],
  [pattern`Object\.keys\((${NAME})\)\.forEach\(function \(\w+\) \{ if \(\w+ [!=]== ["']default`, reexportVariable],
];
const ANY_FORM = new RegExp(`${STRING}|\\b(?<![$.])(?:${FORMS.map(([form]) => form).join("|")})`, "g");

/** @param {string} text */
function scan(text) {
  /** @type {Findings} */
  const findings = { code: text.replace(NOT_CODE, "$1 "), names: new Set(), reexports: [] };
  for (const match of findings.code.matchAll(ANY_FORM)) {
    const form = match.findIndex((group, i) => i > 0 && group !== undefined);
    if (form > 0) FORMS[form - 1][1](findings, match[form], match.index + match[0].length);
  }
  return findings;
}

/** @param {string} specifier @param {string} folder */
function findReexported(specifier, folder) {
  try {
    const path = findRequired(specifier, folder);
    return path?.startsWith("/") && ![".json", ".node"].includes(extensionOf(path)) ? path : undefined;
  } catch {
    return undefined; // The require itself will say what is wrong, if it ever runs.
  }
}

/** @type {Map<string, Set<string>>} */
const known = new Map();

/** @param {string} path @returns {Set<string>} */
function exportedNames(path) {
  const before = known.get(path);
  if (before) return before;
  const { names, reexports } = scan(sourceOf(path));
  known.set(path, names);
  for (const specifier of reexports) {
    const other = findReexported(specifier, folderOf(path));
    for (const name of other ? exportedNames(other) : []) names.add(name);
  }
  return names;
}

module.exports = { exportedNames };
