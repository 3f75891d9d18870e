/* Validates a response body. It shares no code with the writers or with the job parser. */
#pragma once

#include "api/support/text.h"

/* Requires that `body` is UTF-8. If `is_json`, it must conform to RFC 8259. Otherwise it must have
 * no byte below 0x20 except LF. */
void require_valid_body(struct text body, bool is_json);
