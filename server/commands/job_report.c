#include "server/commands/job_report.h"

#include <stdlib.h>
#include <unistd.h>

#include "api/job/exploration_result.h"
#include "api/support/escape.h"
#include "server/print_error.h"
#include "server/standard_streams.h"

/* A script has printed its own uncaught error, as in Node.js. */
static void append_failure(const struct job *job, struct buffer *out)
{
    const char *code = job->result.error.code;
    if (job->result.exit_code)
        return;
    char location[LOCATION_SIZE];
    *result_write_location(location, &job->result, job->result.error.label) = '\0';
    append_format(out, "loopscope: error %s at %s: ", code, location);
    append_escaped(out, text_from_string(job->result.error.message), ESCAPE_PLAIN);
    for (struct text rest =
             text_from_string(job->result.error_stack ? job->result.error_stack : "");
         rest.length;) {
        append_string(out, "\n    at ");
        append_escaped(out, text_split(&rest, '\n'), ESCAPE_PLAIN);
    }
    append_string(out, "\n");
}

bool print_job_report(const struct job *job, const struct format *format, struct buffer *out)
{
    buffer_reset(out);
    if (format) {
        format->write(out, &job->result, ls_now(out->loop));
    } else {
        append_unsupported(out, job->result.unsupported, "loopscope: ");
        if (job->result.status == JOB_FAILED &&
            !(result_is_inconclusive(&job->result) && job->result.unsupported))
            append_failure(job, out);
    }
    if (!out->failed)
        write_to_fd(buffer_get_text(out), format ? STDOUT_FILENO : STDERR_FILENO);
    return !out->failed ||
           print_error("there is not enough memory for the report (--max-memory-mb)");
}

static int get_exploration_status(const struct exploration_result *exploration, bool requires_same)
{
    struct outcome_counts counts = count_outcomes(exploration);
    if (counts.failed || (requires_same && exploration->outcome_count - counts.inconclusive > 1))
        return EXIT_FAILURE;
    return exploration->incomplete_reason ? INCONCLUSIVE_EXIT_CODE : EXIT_SUCCESS;
}

int get_job_exit_status(const struct job *job, bool requires_same)
{
    if (job->result.exploration)
        return get_exploration_status(job->result.exploration, requires_same);
    return job->result.status == JOB_RUNNING ? 0 : (int)result_get_exit_code(&job->result);
}
