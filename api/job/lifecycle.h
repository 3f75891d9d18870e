/* The stages of a job: it is accepted, executed, concluded and published. */
#pragma once

#include "api/job/runner.h"

extern const struct job_error out_of_memory_error;

/* Any thread. Adds the job to the registry of `runner`, which assigns its id. Takes ownership of
 * the caller's reference, and releases it when the job is published. */
void job_accept(struct job *job, struct runner *runner, struct job_client *client,
                uint64_t arrived_ns);

/* Call it on the loop of the job's runner. Executes the job there and publishes it. The client's
 * `on_end` is called exactly once, possibly before this returns. */
void job_start(struct job *job);

/* Executes the job on a runner that did not accept it, and only sets its verdict. The job gets no
 * deadline, cannot be cancelled through the registry, and does not respond early. */
void job_start_detached(struct job *job, struct runner *runner);

/* Sets the verdict and the error of a job that is not executed. */
void job_conclude(struct job *job, ls_stop stop);

/* Call it on the loop of the job's runner. Makes the verdict the job's status, and notifies the
 * client. */
void job_publish(struct job *job);
