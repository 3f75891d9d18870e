#pragma once

enum { TOKEN_SIZE = 1024 };

/* Reads `token` from the file at `path`, or from LOOPSCOPE_TOKEN if `path` is NULL. `token` is
 * empty if neither is set. On failure, returns false and prints an error that omits the token. */
bool read_token(const char *path, char token[TOKEN_SIZE]);
