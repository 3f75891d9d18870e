/* Makes malloc retain freed memory during bursts of jobs, and release it when they stop or when
 * RSS exceeds its initial size by the budget. By default malloc releases it after each burst, and
 * faulting it in again doubles a job's cost. */
#pragma once

#include "api/service/service.h"

struct heap_trimmer;

/* Starts the periodic checks on the admin loop. Returns NULL on allocation failure. */
struct heap_trimmer *heap_trimmer_start(struct service *service);

/* Assigns a malloc arena to the calling thread. Each worker thread must call it before it runs its
 * loop. Blocks until all have, so that no pool or simulator thread takes a worker's arena first. */
void heap_trimmer_assign_arena(struct heap_trimmer *trimmer);

/* Call it after service_free, since the service's loops may still hold the tasks of `trimmer`,
 * which may be NULL. */
void heap_trimmer_free(struct heap_trimmer *trimmer);
