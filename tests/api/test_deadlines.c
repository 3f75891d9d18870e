/* A deadline is enforced regardless of the cost of one step. The mock clock advances by 1 ns on
 * each read. */
#include "core/state.h"
#include "tests/api/runner_fixture.h"

enum { PART_COUNT = 3000 };

static uint64_t clock_read_count;

static uint64_t read_mock_clock(void *start_ns)
{
    return *(uint64_t *)start_ns + clock_read_count++;
}

/* Returns the number of clock reads, and therefore of limit checks, while a step with PART_COUNT
 * copies of `part` runs 100 times. */
static uint64_t count_clock_reads(const char *prefix, const char *part, const char *suffix)
{
    char tail[256];
    stpcpy(stpcpy(tail, suffix), "}]}");
    char head[256];
    stpcpy(stpcpy(head, "{'steps':[{'op':'repeat','times':100,'do':["), prefix);
    struct program *program =
        compile_valid_job(build_nested_text(head, part, "", "", tail, PART_COUNT));
    uint64_t start_ns = ls_read_clock(runners->loop);
    runners->loop->options.clock = (ls_clock){read_mock_clock, .data = &start_ns};
    struct job *job = start_job(runners, program);
    job->result.trace.is_enabled = false;
    program_release(program, test_loop);
    clock_read_count = 0;
    ls_loop_tick(runners->loop, false);
    runners->loop->options.clock = (ls_clock){};
    assert_int_equal(job->result.status, JOB_FAILED);
    job_release(job, test_loop);
    return clock_read_count;
}

TEST(limit_checks_scale_with_the_work_done_and_not_with_the_step_count)
{
    /* Each job throws at its end, so that nothing runs after its single long callback. */
    static const char *const cases[][3] = {
        {"{'op':'choose','from':[", "{'weight':0},", "{}]}]},{'op':'throw'"},
        {"{'op':'promise','of':{'op':'promise','of':[],'mode':'race'},'chain':[", "{'then':[]},",
         "{'then':[]}]}]},{'op':'throw'"},
        {"{'op':'promise','of':[", "{'op':'promise'},", "{'op':'promise'}]}]},{'op':'throw'"},
    };
    test_budget.limit *= 16;
    EACH(test_case, cases)
        assert_true(count_clock_reads((*test_case)[0], (*test_case)[1], (*test_case)[2]) >=
                    100 * PART_COUNT / 1024);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUNNER_TEST(limit_checks_scale_with_the_work_done_and_not_with_the_step_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
