/* Parses a request's query string and Accept header. */
#pragma once

#include "api/report/formats.h"
#include "api/route/exchange.h"

/* Returns the undecoded value of the parameter `name`. Its `bytes` is NULL if the parameter is
 * absent, and it is empty if the parameter has no value. */
struct text query_get_value(const struct request *request, const char *name);

/* Percent-decodes `text` into `out`, which needs a capacity of `text.length + 1` bytes. Copies a %
 * that starts no escape sequence, and replaces each + with `plus_replacement`. Returns false if the
 * decoded text contains a NUL or is not valid UTF-8. */
bool decode_url_component(struct text text, char plus_replacement, char *out);

/* Percent-decodes `text`, with + as a space, into a string allocated in `scratch`. Returns NULL and
 * sets `error` on failure. */
char *query_decode_component(struct text text, ls_arena *scratch, struct request_error *error);

/* Responds with 400 and returns false if the query has a key that is not in the comma-separated
 * `allowed_keys`, or two different values for one key. The key "_" is always allowed, because
 * clients use it for cache busting. */
bool query_validate_keys(struct exchange *exchange, const struct request *request,
                         const char *allowed_keys);

/* Responds with 400, because the value of the parameter `name` is not what `expected` describes. */
void query_reject_value(struct exchange *exchange, const struct request *request, const char *name,
                        const char *expected);

/* If the parameter has an invalid value, these two functions respond with 400, and return false or
 * NULL. */
bool query_read_boolean(struct exchange *exchange, const struct request *request, const char *name,
                        bool *boolean);
const struct format *query_read_format(struct exchange *exchange, const struct request *request);

/* Returns the preference of the `accept` header for the media `type`, or 0 if `type` is not
 * acceptable. Ranks are ordered by quality value, and then by the specificity of the media
 * range. */
unsigned get_accept_rank(struct text accept, const char *type);
