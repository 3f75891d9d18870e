/* The API's two entry points for requests. Set `exchange->host` and `exchange->worker` before
 * calling either. */
#pragma once

#include "api/route/exchange.h"

void api_handle_request(struct exchange *exchange, const struct request *request);

/* Fills `service->metrics->route_names` from the route table. */
void api_register_route_names(struct service *service);

/* Responds with `status` and `detail` to a request that the host could not accept. `request`
 * contains the fields that the host had parsed. */
void api_reject_request(struct exchange *exchange, const struct request *request, int status,
                        const char *detail);
