// The module called "module".
"use strict";

const { coded, defineUnsupported } = require("./errors.cjs");
const { Module, cache, requireFor } = require("./modules.cjs");

const NAMES = `_http_agent _http_client _http_common _http_incoming _http_outgoing _http_server _tls_common _tls_wrap
  assert assert/strict async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel dns
  dns/promises domain events fs fs/promises http http2 https inspector inspector/promises module net os path
  path/posix path/win32 perf_hooks process punycode querystring readline readline/promises repl stream
  stream/consumers stream/promises stream/web string_decoder sys timers timers/promises tls trace_events tty url util
  util/types v8 vm wasi worker_threads zlib node:ffi node:sea node:sqlite node:test node:test/reporters`.split(/\s+/);

/** @param {unknown} name */
const isBuiltin = (name) =>
  typeof name === "string" && (NAMES.includes(name) || NAMES.includes(name.replace(/^node:(?!node:)/, "")));

/** @param {unknown} from a file's path or URL */
function createRequire(from) {
  const text = typeof from === "string" || typeof from === "object" ? String(from) : "";
  const path = text.startsWith("file:") ? require("./module-paths.cjs").parseUrl(text, "/").path : text;
  if (!path.startsWith("/")) {
    throw coded(TypeError, "ERR_INVALID_ARG_VALUE", "createRequire needs a file URL or an absolute path");
  }
  return requireFor(new Module(path));
}

const members = { _cache: cache, builtinModules: Object.freeze([...NAMES]), createRequire, isBuiltin, Module };
module.exports = defineUnsupported(
  Object.assign(Module, members),
  "module.",
  `_findPath _initPaths _load _nodeModulePaths _preloadModules _resolveFilename _resolveLookupPaths enableCompileCache
  findPackageJSON findSourceMap flushCompileCache getCompileCacheDir getSourceMapsSupport register registerHooks
  runMain setSourceMapsSupport SourceMap stripTypeScriptTypes syncBuiltinESMExports`,
);
