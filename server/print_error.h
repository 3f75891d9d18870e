#pragma once

/* Prints one line to standard error. Returns false, for the caller to propagate. */
[[gnu::format(printf, 1, 2)]] bool print_error(const char *format, ...);
