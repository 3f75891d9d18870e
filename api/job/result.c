#include "api/job/result.h"

const char *const job_status_names[] = {"running", "done", "failed", "cancelled"};

void result_get_blocker(const struct result *result, uint32_t label, struct blocker *blocker)
{
    blocker->has_name = result && result->settings->name;
    *write_string(blocker->job_id, result ? result->id : "") = '\0';
    *write_string(blocker->name, blocker->has_name ? result->settings->name : "") = '\0';
    *(result ? result_write_location(blocker->location, result, label) : blocker->location) = '\0';
}
