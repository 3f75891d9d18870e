/* The handlers in the route table. Each responds exactly once, synchronously or asynchronously. */
#pragma once

#include "api/route/exchange.h"

#define JOB_PATH "/jobs/"
#define CANCEL_PATH "/cancel"
#define SAVED_PATH "/saved/"
#define RUN_PATH "/run/"

typedef void route_handler(struct exchange *exchange, const struct request *request);

route_handler submit_job, run_saved_job;
route_handler list_saved_jobs, get_saved_job, put_saved_job, delete_saved_job;
route_handler list_jobs, get_job, cancel_job, delete_job;
route_handler get_metrics, get_health, get_readiness, get_info;
route_handler get_events;
route_handler get_page, get_page_file, get_openapi;
