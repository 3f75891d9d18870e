/* Bodies that are valid JSON, but are rejected as jobs. */
#include "tests/api/compile_fixture.h"

struct row {
    const char *body, *pointer, *expected_detail;
};

TEST(an_invalid_top_level_value_is_rejected_with_its_pointer)
{
    static const struct row rows[] = {
        {"[]", "", "A job is an object"},
        {"\ufeff[1]", "", "A job is an object"},
        {"{}", "/steps", "\"steps\" is missing"},
        {"{'steps':null}", "/steps", "\"steps\" is missing"},
        {"{'steps':'a'}", "/steps", "must be a list"},
        {"{'steps':[],'step':1}", "/step", "Unknown key \"step\""},
        {"{'steps':[],'ms':1}", "/ms", "Unknown key \"ms\""},
        {"{'steps':[],'a/b~':1}", "/a~1b~0", "Unknown key"},
        {"{'steps':[],'':1}", "/", "Unknown key"},
        {"{'steps':[],'steps':[]}", "/steps", "repeated"},
        {"{'steps':[],'STEPS':null}", "/steps", "repeated"},
        {"{'steps':[],'st\\u0065ps':[]}", "/steps", "repeated"},
        {"{'steps\\u0000b':[]}", "", "NUL"},
        {"{'steps':[],'name':'a\\u0000b'}", "/name", "NUL"},
        {"{'steps':[],'name':true}", "/name", "must be a string, not true."},
        {"{'steps':[],'start':'now'}", "/start", "request or script, not \"now\"."},
        {"{'steps':[],'deadline_ms':0}", "/deadline_ms", "from 1 to 60000"},
        {"{'steps':[],'deadline_ms':60001}", "/deadline_ms", "--max-deadline-ms"},
        {"{'steps':[],'seed':1.5}", "/seed", ", not 1.5."},
        {"{'steps':[],'seed':1.0000000000000002}", "/seed", ", not 1.0000000000000002."},
        {"{'steps':[],'seed':1e999}", "/seed", ", not inf."},
        {"{'steps':[],'seed':9007199254740992}", "/seed", "whole number"},
    };
    EACH(row, rows)
        expect_rejection(text_from_string(row->body), 422, row->pointer, row->expected_detail);
}

TEST(an_invalid_step_is_rejected_with_its_pointer)
{
    static const struct row rows[] = {
        {STEPS("1,true"), "/steps/1", "A step is"},
        {STEPS("'a','b' , 'c\\n',1,'d','e',true"), "/steps/6", "A step is"},
        {STEPS("{'op':'promise','of':[{'op':'close'},'a','b']}"), "/steps/0/of/1", "one step"},
        {STEPS("null"), "/steps/0", "A step is"},
        {STEPS("[]"), "/steps/0", "A step is"},
        {STEPS("1e999"), "/steps/0", "too large"},
        {STEPS("{'do':[]}"), "/steps/0", "needs an \"op\""},
        {STEPS("{'op':[]}"), "/steps/0/op", "must be a string"},
        {STEPS("{'op':'setTimeuot'}"), "/steps/0/op", "nearest is \"setTimeout\""},
        {STEPS("{'op':'immediate'}"), "/steps/0/op", "nearest is \"setImmediate\""},
        {STEPS("{'op':'process.nextTick'}"), "/steps/0/op", "nearest is \"nextTick\""},
        {STEPS("{'op':'timeout'}"), "/steps/0/op", "nearest is \"setTimeout\""},
        {STEPS("{'op':'fs.readFile'}"), "/steps/0/op", "nearest is \"readFile\""},
        {STEPS("{'op':'microtask'}"), "/steps/0/op", "nearest is \"queueMicrotask\""},
        {STEPS("{'op':'sleep'}"), "/steps/0/op", "The ops are nextTick, queueMicrotask, "},
        {STEPS("{'op':'log'}"), "/steps/0/op", "readFileSync, close."},
        {STEPS("{'op':'fetch'}"), "/steps/0/op", "The ops are"},
        {STEPS("{'op':'console.log'}"), "/steps/0/op", "The ops are"},
        {STEPS("{'op':'close\\u0000x'}"), "/steps/0/op", "NUL"},
        {STEPS("{'op':'close','op':'close'}"), "/steps/0/op", "repeated"},
        {STEPS("{'op':'nextTick','id':1}"), "/steps/0/id", "nextTick takes op, do, times"},
        {STEPS("{'op':'close','do':{}}"), "/steps/0/do",
         "must be a list, in square brackets, not an object."},
        {STEPS("1,{'op':'close','do':[1,2,{'op':'busy'}]}"), "/steps/1/do/2", "\"ms\" is missing"},
        {STEPS("{'op':'work'}"), "/steps/0", "\"ms\" is missing"},
        {STEPS("{'op':'repeat'}"), "/steps/0", "\"times\" is missing"},
        {STEPS("{'op':'readFile'}"), "/steps/0", "\"path\" is missing"},
        {STEPS("{'op':'httpGet'}"), "/steps/0", "\"url\" is missing"},
        {STEPS("{'op':'clear'}"), "/steps/0", "\"id\" is missing"},
        {STEPS("{'op':'busy','ms':-1}"), "/steps/0/ms", "negative, but is -1."},
        {STEPS("{'op':'close','times':0}"), "/steps/0/times", "1 or more"},
        {STEPS("{'op':'close','times':1.5}"), "/steps/0/times", "whole number"},
        {STEPS("{'op':'respond','status':199}"), "/steps/0/status", "200 to 599"},
        {STEPS("{'op':'respond','status':600}"), "/steps/0/status", "200 to 599"},
        {STEPS("{'op':'setTimeout','id':'A'},{'op':'clear','id':'a'}"), "/steps/1/id", "no step"},
        {STEPS("{'op':'readFile','path':''}"), "/steps/0/path", "empty"},
        {STEPS("{'op':'readFile','path':'a\\u0000'}"), "/steps/0/path", "NUL"},
        {STEPS("{'op':'httpGet','url':'file:///a'}"), "/steps/0/url", "must begin with http"},
        {STEPS("{'op':'httpGet','url':'http://a:99999/'}"), "/steps/0/url", "not a valid URL"},
        {STEPS("{'op':'choose','from':[]}"), "/steps/0/from", "above 0"},
        {STEPS("{'op':'choose','from':[{'weight':0}]}"), "/steps/0/from", "above 0"},
        {STEPS("{'op':'choose','from':[{'weight':1e308},{'weight':1e308}]}"), "/steps/0/from",
         "finite sum"},
        {STEPS("{'op':'choose','from':[{},{'weight':-1}]}"), "/steps/0/from/1/weight", "negative"},
        {STEPS("{'op':'choose','from':['a']}"), "/steps/0/from/0", "A branch is"},
    };
    EACH(row, rows)
        expect_rejection(text_from_string(row->body), 422, row->pointer, row->expected_detail);
}

TEST(an_invalid_promise_is_rejected_with_its_pointer)
{
    static const struct row rows[] = {
        {STEPS("{'op':'promise','reject':'a','of':{'op':'close'}}"), "/steps/0/reject", "beside"},
        {STEPS("{'op':'promise','mode':'all'}"), "/steps/0/mode", "to be a list"},
        {STEPS("{'op':'promise','of':[],'mode':'some'}"), "/steps/0/mode", "all, race, any"},
        {STEPS("{'op':'promise','of':'a'}"), "/steps/0/of", "one step to wait for"},
        {STEPS("{'op':'promise','of':[{'op':'throw'}]}"), "/steps/0/of/0", "runs at once"},
        {STEPS("{'op':'promise','chain':['a']}"), "/steps/0/chain/0", "exactly one"},
        {STEPS("{'op':'promise','chain':[{}]}"), "/steps/0/chain/0", "exactly one"},
        {STEPS("{'op':'promise','chain':[{'then':[],'catch':[]}]}"), "/steps/0/chain/0",
         "exactly one"},
        {STEPS("{'op':'promise','chain':[{'do':[]}]}"), "/steps/0/chain/0/do", "Unknown key"},
        {STEPS("{'op':'promise','chain':[{'finally':[null]}]}"), "/steps/0/chain/0/finally/0",
         "A step is"},
        {STEPS("{'op':'async','return':{'op':'x'}}"), "/steps/0/return/op", "Unknown op"},
        {STEPS("{'op':'await'}"), "/steps/0", "of an async"},
        {STEPS("{'op':'async','do':[{'op':'close','do':[{'op':'await'}]}]}"), "/steps/0/do/0/do/0",
         "of an async"},
        {STEPS("{'op':'async','do':[{'op':'await','of':[]}]}"), "/steps/0/do/0/of", "one step"},
    };
    EACH(row, rows)
        expect_rejection(text_from_string(row->body), 422, row->pointer, row->expected_detail);
}

static struct text build_single_step_job(const char *start, const char *value)
{
    return text_from_string(build_nested_text("{'steps':[{'op':", start, value, "}]}", "", 1));
}

TEST(a_value_that_is_not_a_finite_decimal_number_is_rejected)
{
    static const char *const values[] = {"1e999", "'1e999'",    "'10ms'", "''",   "'0x10'",
                                         "'nan'", "'Infinity'", "'1,5'",  "true", "[1]"};
    EACH(value, values)
        expect_rejection(build_single_step_job("'setTimeout','ms':", *value), 422, "/steps/0/ms",
                         "finite number");
}

TEST(a_path_outside_the_root_is_forbidden)
{
    static const char *const paths[] = {"'/a'",        "'..'",        "'../a'",
                                        "'a/../../b'", "'.//./../a'", "'\\u002e\\u002e\\/a'"};
    EACH(path, paths) {
        expect_rejection(build_single_step_job("'readFile','path':", *path), 403, "/steps/0/path",
                         "leaves the root");
        expect_rejection(build_single_step_job("'readFileSync','path':", *path), 403,
                         "/steps/0/path", "leaves the root");
    }
}

TEST(every_url_form_of_a_disallowed_host_is_forbidden)
{
    static const char *const urls[] = {"'http://example.org/'",
                                       "'https://example.com/'",
                                       "'http://example.com:81/'",
                                       "'http://example.com@example.org/'",
                                       "'http://example.com:80@example.org/'",
                                       "'http://example.org#@example.com/'",
                                       "'http://example.com.example.org/'"};
    EACH(url, urls)
        expect_rejection(build_single_step_job("'httpGet','url':", *url), 403, "/steps/0/url",
                         "--allow-host");
}

TEST(without_a_root_a_file_read_compiles_only_for_export)
{
    const ls_root *root = test_policy.root;
    struct text body = build_single_step_job("'readFile','path':", "'a'");
    struct request_error error;
    test_policy.root = NULL;
    expect_rejection(body, 403, "/steps/0/path", "--root");
    struct program *program = compile_test_job(body, false, &error);
    test_policy.root = root;
    assert_non_null(program);
    program_release(program, test_loop);
}

TEST(step_nesting_is_limited_to_64_levels)
{
    static const char start[] = "{'op':'promise','chain':[{'finally':[", end[] = "]}]}";
    char pointer[LOCATION_SIZE];
    stpcpy(pointer, build_nested_text("/steps/0", "/chain/0/finally/0", "", "", "", 64));
    program_release(compile_valid_job(build_nested_text("{'steps':[", start, "1", end, "]}", 64)),
                    test_loop);
    expect_rejection(text_from_string(build_nested_text("{'steps':[", start, "1", end, "]}", 65)),
                     422, pointer, "too deep");
}

TEST(a_name_is_limited_to_256_bytes)
{
    program_release(
        compile_valid_job(build_nested_text("{'steps':[],'name':'", "é", "", "", "'}", 128)),
        test_loop);
    expect_rejection(
        text_from_string(build_nested_text("{'steps':[],'name':'", "é", "a", "", "'}", 128)), 422,
        "/name", "too long");
}

TEST(a_long_name_is_truncated_at_a_character_boundary_and_omitted_from_the_pointer)
{
    expect_rejection(
        text_from_string(build_nested_text("{'steps':[{'op':'", "€", "", "", "'}]}", 500)), 422,
        "/steps/0/op", "€\".");
    expect_rejection(text_from_string(build_nested_text("{'steps':[{'op':'close','", "€", "", "",
                                                        "':1}]}", 500)),
                     422, "/steps/0", "€\":");
}

static struct text build_large_job(void)
{
    return text_from_string(build_nested_text("{'name':'\\n','steps':[",
                                              "{'op':'setTimeout','id':'\\t','do':['a\\n',1e20]},",
                                              "1", "", "]}", 100));
}

TEST(compiling_under_memory_pressure_succeeds_or_returns_503)
{
    struct request_error error;
    struct program *program;
    size_t occupied_bytes = test_budget.limit; /* simulates allocations by other jobs */
    for (test_budget.used += occupied_bytes;
         !(program = compile_test_job(build_large_job(), true, &error)); occupied_bytes -= 500) {
        assert_int_equal(error.status, 503);
        assert_false(error.has_pointer);
        test_budget.used -= 500;
    }
    assert_true(occupied_bytes < test_budget.limit);
    test_budget.used -= occupied_bytes;
    program_release(program, test_loop);
}

TEST(a_job_that_exceeds_its_memory_quota_is_rejected_with_413)
{
    struct request_error error;
    struct program *program;
    size_t min_limit = (size_t)32 * 1024;
    for (test_budget.limit = min_limit;
         !(program = compile_test_job(build_large_job(), true, &error)); test_budget.limit += 500) {
        assert_int_equal(error.status, 413);
        assert_non_null(strstr(error.detail, "--max-memory-mb"));
        assert_false(error.has_pointer);
    }
    assert_true(test_budget.limit > min_limit);
    program_release(program, test_loop);
}

TEST(a_list_of_strings_is_rejected_like_any_other_list)
{
    static const struct row rows[] = {
        {"['a']", "", "A job is an object"},
        {"{'steps':[],'name':['a']}", "/name", "must be a string"},
        {"{'steps':[],'seed':['1']}", "/seed", "finite number"},
        {STEPS("['a']"), "/steps/0", "A step is"},
        {STEPS("{'op':['close']}"), "/steps/0/op", "must be a string"},
        {STEPS("{'op':'promise','of':['a']}"), "/steps/0/of/0", "one step"},
        {STEPS("{'op':'promise','chain':['a','b']}"), "/steps/0/chain/0", "A link is"},
        {STEPS("{'op':'async','return':['a']}"), "/steps/0/return", "one step"},
        {STEPS("{'op':'choose','from':[ 'a' ]}"), "/steps/0/from/0", "A branch is"},
    };
    EACH(row, rows)
        expect_rejection(text_from_string(row->body), 422, row->pointer, row->expected_detail);
}

TEST(a_key_or_op_must_match_in_full)
{
    static const struct row rows[] = {
        {"{'steps ':[]}", "/steps ", "Unknown key"},
        {"{'steps':[],'deadline_ms_in_all':1}", "/deadline_ms_in_all", "Unknown key"},
        {STEPS("{'op':'queueMicrotasks'}"), "/steps/0/op", "Unknown op"},
        {STEPS("{'op':'queueMicrotask!!'}"), "/steps/0/op", "Unknown op"},
        {STEPS("{'op':''}"), "/steps/0/op", "Unknown op"},
    };
    EACH(row, rows)
        expect_rejection(text_from_string(row->body), 422, row->pointer, row->expected_detail);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUDGET_TEST(an_invalid_top_level_value_is_rejected_with_its_pointer),
        BUDGET_TEST(an_invalid_step_is_rejected_with_its_pointer),
        BUDGET_TEST(an_invalid_promise_is_rejected_with_its_pointer),
        BUDGET_TEST(a_value_that_is_not_a_finite_decimal_number_is_rejected),
        BUDGET_TEST(a_path_outside_the_root_is_forbidden),
        BUDGET_TEST(every_url_form_of_a_disallowed_host_is_forbidden),
        BUDGET_TEST(without_a_root_a_file_read_compiles_only_for_export),
        BUDGET_TEST(step_nesting_is_limited_to_64_levels),
        BUDGET_TEST(a_name_is_limited_to_256_bytes),
        BUDGET_TEST(a_long_name_is_truncated_at_a_character_boundary_and_omitted_from_the_pointer),
        BUDGET_TEST(compiling_under_memory_pressure_succeeds_or_returns_503),
        BUDGET_TEST(a_job_that_exceeds_its_memory_quota_is_rejected_with_413),
        BUDGET_TEST(a_list_of_strings_is_rejected_like_any_other_list),
        BUDGET_TEST(a_key_or_op_must_match_in_full),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
