/* Writes one page of the job list, in each format. */
#pragma once

#include "api/job/job.h"

/* `status` is a copy, because `job` may end while the list is written. */
struct listed_job {
    struct job *job;
    enum job_status status;
    uint64_t key, tiebreaker; /* the sort keys, in descending order */
};

struct job_page {
    const struct listed_job *jobs;
    size_t count;
    uint64_t remaining_count;
    const char *cursor; /* the cursor of the next page, or NULL */
    uint64_t snapshot_ns, unix_offset_ns;
};

void write_list_json(struct buffer *out, const struct job_page *page);
void write_list_text(struct buffer *out, const struct job_page *page);
