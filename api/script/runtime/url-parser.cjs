// Parses and writes URLs by the WHATWG standard. Each parser gives null for text that is not valid.
"use strict";

/**
 * @typedef {object} Parts
 * @property {string} scheme
 * @property {string} username
 * @property {string} password
 * @property {string | null} host
 * @property {string} port empty for the scheme's default
 * @property {string[] | string} path its segments, or the opaque text of a URL such as mailto:me
 * @property {string | null} query
 * @property {string | null} fragment
 */

/** The special schemes. @type {Record<string, string | undefined>} */
const DEFAULT_PORTS = Object.assign(Object.create(null), {
  http: "80",
  https: "443",
  ws: "80",
  wss: "443",
  ftp: "21",
  file: "",
});

/** @param {string} scheme */
const isSpecial = (scheme) => scheme in DEFAULT_PORTS;

/** What is percent-encoded where. */
const UNSAFE = {
  opaque: /[^ -~]+/g,
  fragment: /[^!-~]+|["<>`]/g,
  query: /[^!-~]+|["#<>]/g,
  specialQuery: /[^!-~]+|["#<>']/g,
  path: /[^!-~]+|["#<>?^`{}]/g,
  user: /[^!-~]+|["#<>?^`{}/:;=@[\\\]|]/g,
};

/** @param {number} byte */
const escapeByte = (byte) => `%${byte.toString(16).toUpperCase().padStart(2, "0")}`;

/** @param {string} text @param {RegExp} unsafe */
const encode = (text, unsafe) => text.replace(unsafe, (run) => Array.from(host.encodeUtf8(run), escapeByte).join(""));

/** Unlike decodeURIComponent, this never fails. @param {string} text */
const decode = (text) =>
  text.replace(/(?:%[\da-f]{2})+/gi, (run) =>
    host.decodeUtf8(Uint8Array.from(run.slice(1).split("%"), (pair) => parseInt(pair, 16))),
  );

/** @param {string} text */
const withoutBreaks = (text) => text.replace(/[\t\n\r]/g, "");

/** What is before and after the first `mark`. @param {string} text @param {string} mark @returns {[string, string?]} */
function cut(text, mark) {
  const at = text.indexOf(mark);
  return at < 0 ? [text] : [text.slice(0, at), text.slice(at + 1)];
}

/** @param {string} text @param {string} scheme */
function parseHost(text, scheme) {
  if (text[0] === "[") return text.endsWith("]") ? require("./url-addresses.cjs").parseIPv6(text.slice(1, -1)) : null;
  if (!isSpecial(scheme)) return /[\0\t\n\r #/:<>?@[\\\]^|]/.test(text) ? null : encode(text, UNSAFE.opaque);
  const name = decode(text);
  if (/[\0- #%/:<>?@[\\\]^|\x7f\ufffd]/.test(name) || (name === "" && scheme !== "file")) return null;
  if (/[^!-~]/.test(name)) throw require("./errors.cjs").createUnsupportedError(`international host names, such as ${name}`);
  const lower = name.toLowerCase();
  if (/(?:^|\.)(?:\d+|0x[\da-f]*)\.?$/.test(lower)) return require("./url-addresses.cjs").parseIPv4(lower);
  return scheme === "file" && lower === "localhost" ? "" : lower;
}

/** @param {string} digits @param {string} scheme */
function parsePort(digits, scheme) {
  if (!/^\d*$/.test(digits) || Number(digits) > 65535) return null;
  const port = digits && String(Number(digits));
  return port === DEFAULT_PORTS[scheme] ? "" : port;
}

/** Cuts at the first colon outside brackets. @param {string} text @returns {[string, string?]} */
function splitPort(text) {
  const name = /^(?:\[[^\]]*\]?|[^:[])*/.exec(text)?.[0] ?? "";
  return name === text ? [name] : [name, text.slice(name.length + 1)];
}

/** Fills in the user, host and port, and says if they are valid. @param {Parts} url @param {string} text */
function readAuthority(url, text) {
  if (url.scheme === "file") return (url.host = parseHost(text, "file")) !== null;
  const at = text.lastIndexOf("@");
  const [username, password = ""] = cut(text.slice(0, Math.max(at, 0)), ":");
  const [name, digits = ""] = splitPort(text.slice(at + 1));
  if (name === "" && text !== "") return false;
  const port = parsePort(digits, url.scheme);
  if (port === null) return false;
  Object.assign(url, { username: encode(username, UNSAFE.user), password: encode(password, UNSAFE.user), port });
  return (url.host = parseHost(name, url.scheme)) !== null;
}

/** Whether a file URL's path begins with a Windows drive, which ".." never removes. @param {string} [text] */
const startsWithDrive = (text = "") => /^[a-z][:|](?:\/|$)/i.test(text);

/** @param {string[]} path @param {string} scheme */
function shorten(path, scheme) {
  if (!(scheme === "file" && path.length === 1 && startsWithDrive(path[0]))) path.pop();
  return path;
}

/** Adds the segments of `text` to `path`. @param {string[]} path @param {string} text @param {string} scheme */
function walk(path, text, scheme) {
  const segments = encode(text, UNSAFE.path).split("/");
  segments.forEach((segment, i) => {
    const dots = segment.length <= 6 ? segment.replace(/%2e/gi, ".") : segment;
    if (dots === "..") shorten(path, scheme);
    if (dots !== "." && dots !== "..") {
      path.push(scheme === "file" && path.length === 0 && startsWithDrive(segment) ? `${segment[0]}:` : segment);
    } else if (i === segments.length - 1) {
      path.push("");
    }
  });
  return path;
}

/**
 * Fills in all that lies between the scheme and the query, and says whether it is valid.
 * @param {Parts} url
 * @param {string} text
 * @param {Parts} [base] only if it has the same scheme, and no opaque path
 */
function readHierarchy(url, text, base) {
  const { scheme } = url;
  const isFile = scheme === "file";
  if (isSpecial(scheme)) text = text.replaceAll("\\", "/");
  const needsHost = isSpecial(scheme) && !isFile;

  if (text.startsWith("//") || (needsHost && !base)) {
    const rest = needsHost ? text.replace(/^\/+/, "") : text.slice(2);
    const [authority, path] = isFile && startsWithDrive(rest) ? ["", rest] : cut(rest, "/");
    if (path !== undefined || isSpecial(scheme)) url.path = walk([], path ?? "", scheme);
    return readAuthority(url, authority);
  }

  if (base) Object.assign(url, { username: base.username, password: base.password, host: base.host, port: base.port });
  else if (isFile) url.host = "";
  const inherited = [...(base?.path ?? [])];
  if (text[0] === "/") {
    const keepsDrive = isFile && startsWithDrive(inherited[0]) && !startsWithDrive(text.slice(1));
    url.path = walk(keepsDrive ? [inherited[0]] : [], text.slice(1), scheme);
  } else if (base && text === "") {
    url.path = inherited;
    url.query ??= base.query;
  } else {
    url.path = walk(isFile && startsWithDrive(text) ? [] : shorten(inherited, scheme), text, scheme);
  }
  return true;
}

/** @param {string} text @param {string} scheme */
const encodeQuery = (text, scheme) => encode(text, isSpecial(scheme) ? UNSAFE.specialQuery : UNSAFE.query);

/** @param {string} input @param {Parts} [base] @returns {Parts | null} */
function parse(input, base) {
  const [unmarked, mark] = cut(withoutBreaks(input.replace(/^[\0- ]+|[\0- ]+$/g, "")), "#");
  const [head, search] = cut(unmarked, "?");
  const named = /^[a-z][a-z\d+.-]*(?=:)/i.exec(head)?.[0].toLowerCase();
  const scheme = named ?? base?.scheme;
  if (scheme === undefined) return null;
  const rest = named ? head.slice(named.length + 1) : head;
  const query = search === undefined ? null : encodeQuery(search, scheme);
  const fragment = mark === undefined ? null : encode(mark, UNSAFE.fragment);
  if (!named && typeof base?.path === "string") {
    return unmarked === "" && fragment !== null ? { ...base, fragment } : null;
  }

  /** @type {Parts} */
  const url = { scheme, username: "", password: "", host: null, port: "", path: [], query, fragment };
  // A last space is encoded, or it would be lost if the query and the fragment were removed.
  if (named && !isSpecial(scheme) && rest[0] !== "/") return { ...url, path: encode(rest, /[^ -~]+| $/g) };
  const isRelative = !named || (isSpecial(scheme) && scheme === base?.scheme);
  return readHierarchy(url, rest, isRelative ? base : undefined) ? url : null;
}

/** @param {Parts} url */
const pathOf = ({ path }) => (typeof path === "string" ? path : path.map((segment) => `/${segment}`).join(""));

/** @param {Parts} url */
const hostOf = (url) => (url.host ?? "") + (url.port && `:${url.port}`);

/** @param {Parts} url */
function serialize(url) {
  const { scheme, username, password, query, fragment } = url;
  const path = pathOf(url);
  const user = username + (password && `:${password}`);
  // Without "/.", a path that begins with two slashes would be read back as a host.
  const authority = url.host !== null ? `//${user && `${user}@`}${hostOf(url)}` : path.startsWith("//") ? "/." : "";
  return `${scheme}:${authority}${path}${query === null ? "" : `?${query}`}${fragment === null ? "" : `#${fragment}`}`;
}

module.exports = {
  UNSAFE,
  isSpecial,
  encode,
  encodeQuery,
  decode,
  cut,
  withoutBreaks,
  splitPort,
  parseHost,
  parsePort,
  walk,
  parse,
  pathOf,
  hostOf,
  serialize,
};
