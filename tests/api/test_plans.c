/* The plans that the compiler produces for valid jobs. */
#include "api/steps/plan.h"
#include "tests/api/compile_fixture.h"

/* Returns the job's exported script and its deadline, which together contain all that determines
 * the plan's behavior. */
static struct buffer export_script(const char *notation)
{
    struct buffer script = {.loop = test_loop};
    struct program *program = compile_valid_job(notation);
    program->language->export_node(&script, program, &program->defaults, program->defaults.seed);
    append_format(&script, "%u%c", program->defaults.deadline_ms, '\0');
    program_release(program, test_loop);
    return script;
}

static void expect_same_plan(const char *variant, const char *canonical)
{
    struct buffer actual = export_script(variant), expected = export_script(canonical);
    assert_string_equal(actual.bytes, expected.bytes);
    buffer_free(&actual);
    buffer_free(&expected);
}

TEST(equivalent_notations_compile_to_the_same_plan)
{
    static const char *const forms[] = {
        "\ufeff" STEPS("{'op':'setTimeout','ms':5,'do':['a']}"),
        "\r\n{\r\n\t'steps' : [\r{'op':'setTimeout',\n'ms':5,'do':['a']}]}\r\n",
        "{'STEPS':[{'Op':'SETTIMEOUT','MS':5,'dO':['a']}]}",
        "{'st\\u0065ps':[{'op':'set\\u0054imeout','ms':5,'do':['\\u0061']}]}",
        STEPS("{'do':['a'],'ms':5.0e0,'op':'setTimeout'}"),
        STEPS("{'op':'setTimeout','ms':'5','times':'1','do':['a']}"),
        STEPS("{'op':'setTimeout','ms':' 5.0 ','do':['a']}"),
        STEPS("{'op':'setTimeout','ms':5,'id':null,'times':null,'do':['a']}"),
        "{'$schema':[null,['x'],'\\u0000'],'steps':[{'op':'setTimeout','ms':5,'do':['a']}]}",
        "{'$schema':'a.json','steps':[{'op':'setTimeout','ms':5,'do':['a']}]}",
        "{'name':null,'seed':null,'steps':[{'op':'setTimeout','ms':5,'do':['a']}]}",
        "{'start':null,'deadline_ms':null,'steps':[{'op':'setTimeout','ms':5,'do':['a']}]}",
        "{'start':'Request','deadline_ms':'30000','steps':[{'op':'setTimeout','ms':5,'do':['a']}]}",
    };
    EACH(form, forms)
        expect_same_plan(*form, STEPS("{'op':'setTimeout','ms':5,'do':['a']}"));
}

TEST(an_omitted_key_is_equivalent_to_its_default_value)
{
    static const char *const pairs[][2] = {
        {STEPS("{'op':'setTimeout'}"), STEPS("{'op':'setTimeout','ms':0,'times':1,'do':[]}")},
        {STEPS("{'op':'respond'}"), STEPS("{'op':'respond','status':200}")},
        {STEPS("{'op':'throw'}"), STEPS("{'op':'throw','message':''}")},
        {STEPS("{'op':'promise','of':[]}"), STEPS("{'op':'promise','of':[],'mode':'ALL'}")},
        {STEPS("{'op':'promise','reject':null,'chain':[{'then':[],'catch':null,'return':null}]}"),
         STEPS("{'op':'promise','chain':[{'then':[]}]}")},
        {"{'seed':1,'steps':[{'op':'choose','from':[{}]}]}",
         "{'seed':'1','steps':[{'op':'choose','from':[{'weight':1,'do':[]}]}]}"},
    };
    EACH(pair, pairs)
        expect_same_plan((*pair)[0], (*pair)[1]);
}

TEST(top_level_keys_set_the_default_settings)
{
    struct program *program = compile_valid_job(
        "{'name':'\\u00e9\\n\\ud83d\\ude00\\/"
        "','start':'script','deadline_ms':60000,'seed':-9007199254740991,'steps':[]}");
    assert_string_equal(program->defaults.name, "é\n\U0001F600/");
    assert_true(program->defaults.starts_as_main);
    assert_int_equal(program->defaults.deadline_ms, 60000);
    assert_true(program->defaults.seed == -9007199254740991);
    program_release(program, test_loop);
}

TEST(the_default_deadline_is_capped_at_the_maximum)
{
    uint32_t original_max_ms = test_policy.max_deadline_ms;
    test_policy.max_deadline_ms = 500;
    struct program *program = compile_valid_job(STEPS(""));
    test_policy.max_deadline_ms = original_max_ms;
    assert_int_equal(program->defaults.deadline_ms, 500);
    program_release(program, test_loop);
}

TEST(a_line_is_not_truncated_at_nul_and_numbers_are_formatted_as_in_javascript)
{
    static const char *const lines[] = {"(\"a\\u0000b\")",
                                        "(\"9007199254740991\")",
                                        "(\"0.30000000000000004\")",
                                        "(\"1000000000000000\")",
                                        "(\"0\")",
                                        "(\"1.5\")"};
    struct buffer script =
        export_script(STEPS("'a\\u0000b',9007199254740991,0.30000000000000004,1e15,-0,1.50"));
    EACH(line, lines)
        assert_non_null(strstr(script.bytes, *line));
    buffer_free(&script);
}

TEST(text_bytes_is_the_decoded_length_for_any_position_of_escapes)
{
    static const struct {
        const char *json;
        uint32_t bytes;
    } fragments[] = {{"a", 1},   {"n", 1},    {"plain words", 11}, {"\\n", 1},     {"\\t", 1},
                     {"\\'", 1}, {"\\\\", 1}, {"\\/", 1},          {"\\u20ac", 3}, {"é", 2}};
    uint64_t seed = 1;
    for (uint64_t iteration = 0; iteration < 2000; iteration++) {
        char body[1024];
        char *out = stpcpy(body, "{'steps':['");
        uint32_t bytes = 0;
        for (uint64_t remaining = generate_random_below(&seed, 60); remaining > 0; remaining--) {
            size_t fragment_index =
                generate_random_below(&seed, 4 + iteration % (COUNT_OF(fragments) - 3));
            out = stpcpy(out, fragments[fragment_index].json);
            bytes += fragments[fragment_index].bytes;
        }
        stpcpy(out, "','and a second line after it']}");
        struct program *program = compile_valid_job(body);
        const struct step *log_step = program_get_plan(program)->steps[0];
        assert_int_equal(log_step->lines.count, 2);
        assert_int_equal(log_step->lines.text_bytes, bytes + strlen("and a second line after it"));
        program_release(program, test_loop);
    }
}

TEST(a_number_of_any_length_is_parsed)
{
    char variant[256];
    stpcpy(variant, build_nested_text("{'steps':[0.", "3", "", "", "]}", 100));
    expect_same_plan(variant, STEPS("0.3333333333333333"));
    stpcpy(variant, build_nested_text("{'steps':[1", "0", "", "", "]}", 70));
    expect_same_plan(variant, STEPS("1e70"));
}

TEST(a_count_is_not_truncated_to_an_int)
{
    struct program *program =
        compile_valid_job(STEPS("{'op':'repeat','times':4294967297},{'op':'repeat','times':"
                                "1e300},{'op':'setInterval','ms':-1}"));
    assert_int_equal(program_get_plan(program)->steps[1]->times, UINT64_C(4294967297));
    assert_int_equal(program_get_plan(program)->steps[2]->times, INFINITE_TIMES);
    assert_int_equal(program_get_plan(program)->steps[3]->times, INFINITE_TIMES);
    program_release(program, test_loop);
}

TEST(steps_with_the_same_id_share_a_group_even_after_the_clear_step)
{
    struct program *program =
        compile_valid_job(STEPS("{'op':'clear','id':'1'},{'op':'setTimeout','id':1},{'op':'"
                                "setImmediate','id':2},{'op':'setInterval','id':1.0}"));
    struct step *const *steps = program_get_plan(program)->steps;
    assert_int_equal(steps[1]->group, steps[2]->group);
    assert_int_equal(steps[1]->group, steps[4]->group);
    assert_int_not_equal(steps[1]->group, steps[3]->group);
    program_release(program, test_loop);
}

TEST(valid_edge_cases_are_accepted)
{
    static const char *const bodies[] = {
        STEPS("{'op':'readFile','path':'a/../b'},{'op':'readFileSync','path':'..a/...'}"),
        STEPS("{'op':'httpGet','url':'HTTP://Example.COM'}"),
        STEPS("{'op':'httpGet','url':'http://example.com:80/a?b=example.org'}"),
        STEPS("{'op':'async','do':[{'op':'repeat','times':2,'do':[{'op':'await'}]}]}"),
        STEPS("'// no comment, /* nor this */ `nor`, ]'"),
    };
    EACH(body, bodies)
        program_release(compile_valid_job(*body), test_loop);
}

TEST(an_allowed_host_is_normalized_for_comparison_with_urls)
{
    static const char *const invalid_hosts[] = {"a",    "a:",     ":80",   "a:99999", "http://a:80",
                                                "*:80", "a@b:80", "[::1]", "a:80/"};
    char normalized[HOST_PORT_SIZE];
    assert_true(normalize_host("Example.COM:080", normalized));
    assert_string_equal(normalized, "example.com:80");
    assert_true(normalize_host("[::1]:9", normalized));
    assert_string_equal(normalized, "[::1]:9");
    EACH(host, invalid_hosts)
        assert_false(normalize_host(*host, normalized));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUDGET_TEST(equivalent_notations_compile_to_the_same_plan),
        BUDGET_TEST(an_omitted_key_is_equivalent_to_its_default_value),
        BUDGET_TEST(top_level_keys_set_the_default_settings),
        BUDGET_TEST(the_default_deadline_is_capped_at_the_maximum),
        BUDGET_TEST(a_line_is_not_truncated_at_nul_and_numbers_are_formatted_as_in_javascript),
        BUDGET_TEST(text_bytes_is_the_decoded_length_for_any_position_of_escapes),
        BUDGET_TEST(a_number_of_any_length_is_parsed),
        BUDGET_TEST(a_count_is_not_truncated_to_an_int),
        BUDGET_TEST(steps_with_the_same_id_share_a_group_even_after_the_clear_step),
        BUDGET_TEST(valid_edge_cases_are_accepted),
        BUDGET_TEST(an_allowed_host_is_normalized_for_comparison_with_urls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
