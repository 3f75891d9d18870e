/* A periodic task on the admin loop that samples the workers, reports stalls and evicts expired
 * results. */
#pragma once

#include "api/service/service.h"

struct monitor;

/* Returns NULL on allocation failure. */
struct monitor *monitor_start(struct service *service);
void monitor_stop(struct monitor *monitor);
