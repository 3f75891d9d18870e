// The fs module. A script can only read whole files.
"use strict";

const { defineUnsupported } = require("./errors.cjs");
const { lazy } = require("./lazy.cjs");

const fs = { ...require("./file-reads.cjs"), constants: { F_OK: 0, R_OK: 4, W_OK: 2, X_OK: 1, O_RDONLY: 0 } };
lazy(fs, "promises", () => require("./fs-promises.cjs"));

const WITH_SYNC_FORM = `access appendFile chmod chown close copyFile cp fchmod fchown fdatasync fstat fsync ftruncate
  futimes glob lchown link lstat lutimes mkdir mkdtemp mkstemp open openAsBlob opendir read readdir readlink readv
  realpath rename rm rmdir stat statfs symlink truncate unlink utimes write writeFile writev`;
defineUnsupported(fs, "fs.", WITH_SYNC_FORM.replace(/\w+/g, "$& $&Sync"));

module.exports = defineUnsupported(
  fs,
  "fs.",
  `createReadStream createWriteStream exists mkdtempDisposableSync unwatchFile watch watchFile
   Dir Dirent FileReadStream FileWriteStream ReadStream Stats Utf8Stream WriteStream`,
);
