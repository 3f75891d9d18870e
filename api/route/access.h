/* Access control: the Host, Origin and bearer token checks. */
#pragma once

#include "api/route/exchange.h"

/* Returns true if `request` is authorized. Otherwise responds with 401 or 403, and returns false.
 * No token is required if `is_public` is true. */
bool access_authorize(struct exchange *exchange, const struct request *request, bool is_public);

/* An additional check for a request that has side effects but may be a GET. Responds with 403 and
 * returns false if `request` may come from a page of another origin, since any page can send a GET
 * with an <img> element. */
bool access_authorize_action(struct exchange *exchange, const struct request *request);
