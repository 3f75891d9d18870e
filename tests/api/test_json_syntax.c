/* Bodies that are not valid JSON, including all those that cJSON alone would accept. */
#include "tests/api/compile_fixture.h"

struct row {
    struct text body;
    const char *expected_detail;
};

/* clang-format off */
#define ROW(body, expected_detail) {LITERAL(body), expected_detail}
/* clang-format on */

TEST(common_syntax_errors_are_reported_with_their_location)
{
    static const struct row rows[] = {
        ROW("", "empty"),
        ROW(" \r\n", "empty"),
        ROW("\ufeff", "empty"),
        ROW("examples/order.json", "put @ before"),
        ROW("{'steps':[] // why\n}", "a comment at line 1, column 13"),
        ROW("{\n/* why */'steps':[]}", "a comment at line 2, column 1"),
        ROW("// why\r\n\r\n{\r\n'steps':[]}", "a comment at line 1, column 1"),
        ROW("`{'steps':[]}`", "single quotes"),
        ROW("# why\n{'steps':[]}", "a comment at line 1, column 1"),
        ROW("{'steps':[1,\r\n2,\r\n]}", "a trailing comma at line 2, column 2"),
        ROW("{\r'steps':[],\r}", "a trailing comma at line 2, column 11"),
        ROW("{'steps':['é€',]}", "a trailing comma at line 1, column 15"),
        ROW("{`steps`:[]}", "single quotes in place of double quotes at line 1, column 2"),
        ROW("{\u201csteps\u201d:[]}", "curly quotes"),
        ROW("{\u00a0'steps':[]}", "no-break space"),
        ROW("{steps:[]}", "a word without double quotes"),
        ROW(STEPS("True"), "a word without double quotes"),
        ROW(STEPS("NaN"), "a word without double quotes"),
        ROW("\xff\xfe{\0}\0", "UTF-16"),
        ROW("\xfe\xff\0{\0}", "UTF-16"),
        ROW("{\0}\0", "UTF-16"),
        ROW("\0{\0}", "UTF-16"),
        ROW("{'steps':['a' 'b']}", "misplaced comma, colon or bracket at line 1, column 15"),
        ROW("{'steps':['a\\n and more than a short string' 'b']}", "line 1, column 46"),
        ROW("{'steps':['a','b':1]}", "misplaced comma, colon or bracket"),
        ROW("{'name':'a','b','steps':[]}", "misplaced comma, colon or bracket"),
        ROW("{'steps':['a','b',,'c']}", "misplaced comma, colon or bracket"),
        ROW("{'steps':['a','b',]}", "a trailing comma"),
        ROW("{'steps':['a,]','\\',]' 1]}", "misplaced comma, colon or bracket"),
        ROW("{'steps' ['a']}", "misplaced comma, colon or bracket"),
        ROW("{['a']:1}", "misplaced comma, colon or bracket"),
        ROW("{'steps':[],['name']:'a'}", "misplaced comma, colon or bracket"),
        ROW("{'a','steps':[]}", "misplaced comma, colon or bracket"),
        ROW("['a'],'b'", "more text after the job"),
        ROW("{'steps':['a']", "bracket still open"),
        ROW("{'steps':['a", "never ends at line 1, column 11"),
        ROW(STEPS("'C:\\dir'"), "a bad escape"),
    };
    EACH(row, rows)
        expect_rejection(row->body, 400, NULL, row->expected_detail);
}

TEST(a_missing_closing_quote_is_reported_at_the_start_of_its_string)
{
    static const struct {
        const char *body, *location;
    } rows[] = {
        {"{'steps':['a, 'b']}", "line 1, column 11"},
        {"{'steps':['a','b]}", "line 1, column 15"},
        {"{'steps:['a']}", "line 1, column 2"},
        {"{'steps':[{'op':'setTimeout,'ms':1}]}", "line 1, column 17"},
        {"{'steps':[{'op:'close'},'x','y']}", "line 1, column 12"},
        {"{'steps':['a\\','b']}", "line 1, column 11"},
        {"{'steps':['a,'1']}", "line 1, column 11"},
        {"{'steps':['a,'']}", "line 1, column 11"},
        {"{'steps':[\n  'a,\n  'b'\n]}", "line 2, column 3"},
        {"{'steps':[\r\n  'a',\r\n  'b\r\n]}", "line 3, column 3"},
        {"{'steps':[\n  {'op: 'close'},\n  'b'\n]}", "line 2, column 4"},
    };
    EACH(row, rows) {
        expect_rejection(text_from_string(row->body), 400, NULL, "a missing closing quote");
        expect_rejection(text_from_string(row->body), 400, NULL, row->location);
    }
    expect_rejection(text_from_string("{'steps':['say: 'hi' now']}"), 400, NULL, "a word without");
    expect_rejection(text_from_string("{'steps':['a', b']}"), 400, NULL, "a word without");
}

TEST(invalid_json_that_cjson_accepts_is_rejected)
{
    static const struct row rows[] = {
        ROW(STEPS("") " x", "column 14"),
        ROW(STEPS("") STEPS(""), "more text after the job at line 1, column 13"),
        ROW(STEPS("") "\0", "unexpected character"),
        ROW(STEPS("truex"), "a word without"),
        ROW(STEPS("\x01 1"), "unexpected character"),
        ROW(STEPS("\f1"), "unexpected character"),
        ROW("\ufeff\ufeff" STEPS(""), "byte order mark"),
        ROW(STEPS("'a\0b'"), "control character"),
        ROW(STEPS("'a\tb'"), "control character"),
        ROW(STEPS("'\x01"
                  "0'"),
            "control character"),
        ROW(STEPS("'a\\uZZZZ'"), "a bad escape"),
        ROW(STEPS("'\\ud83d'"), "lone surrogate"),
        ROW(STEPS("'\\ude00\\ud83d'"), "lone surrogate"),
        ROW(STEPS("'\\ud83d\\u0041'"), "lone surrogate"),
        ROW("['\\u12", "a bad escape"),
        ROW("['\\", "a bad escape"),
        ROW(STEPS("'caf\xe9'"), "not valid UTF-8 (save the file as UTF-8) at line 1, column 15"),
        ROW(STEPS("'\xc0\xaf'"), "not valid UTF-8"),
        ROW(STEPS("'\xed\xa0\x80'"), "not valid UTF-8"),
        ROW(STEPS("'\xf4\x90\x80\x80'"), "not valid UTF-8"),
        ROW("{'\xe2\x82':1}", "not valid UTF-8"),
        ROW(STEPS("01"), "leading zero"),
        ROW(STEPS("1."), "malformed number"),
        ROW(STEPS("-.5"), "malformed number"),
        ROW(STEPS(".5"), "malformed number"),
        ROW(STEPS("+1"), "malformed number"),
        ROW(STEPS("1e"), "malformed number"),
    };
    EACH(row, rows)
        expect_rejection(row->body, 400, NULL, row->expected_detail);
}

TEST(an_invalid_byte_is_detected_at_every_offset_in_a_string)
{
    for (int offset = 0; offset < 300; offset++) {
        expect_rejection(
            text_from_string(build_nested_text("{'steps':['", "a", "\xff", "a", "']}", offset)),
            400, NULL, "UTF-8");
        expect_rejection(
            text_from_string(build_nested_text("{'steps':['", "a", "\xff", "", "']}", offset)), 400,
            NULL, "UTF-8");
        expect_rejection(
            text_from_string(build_nested_text("{'steps':['", "a", "\x1f", "é", "']}", offset)),
            400, NULL, "control");
        expect_rejection(
            text_from_string(build_nested_text("{'steps':['", "a", "\\x", "a", "']}", offset)), 400,
            NULL, "a bad escape");
    }
}

TEST(an_invalid_byte_is_detected_at_every_offset_in_non_ascii_or_escaped_text)
{
    static const struct row rows[] = {
        ROW("\xff", "UTF-8"), ROW("\xe2\x82", "UTF-8"),   ROW("\x82", "UTF-8"),
        ROW("\t", "control"), ROW("\\x", "a bad escape"), ROW("\\u00g0", "a bad escape"),
    };
    for (int repeat_count = 0; repeat_count < 40; repeat_count++) {
        EACH(row, rows) {
            expect_rejection(
                text_from_string(build_nested_text("{'steps':['", "é€😀 a", row->body.bytes, " é",
                                                   "']}", repeat_count)),
                400, NULL, row->expected_detail);
            expect_rejection(
                text_from_string(build_nested_text("{'steps':['", "\\'a\\n", row->body.bytes, "\\t",
                                                   "']}", repeat_count)),
                400, NULL, row->expected_detail);
        }
        program_release(compile_valid_job(build_nested_text("{'steps':['", "é€😀 a", "\\'", " é",
                                                            "']}", repeat_count)),
                        test_loop);
    }
}

TEST(every_truncation_of_a_job_is_rejected)
{
    struct text job = text_from_string(
        "{'name':'é\\u00e9\\ud83d\\ude00','seed':-1.0e+1,'start':null,'steps':[{'op':'close'}]}");
    program_release(compile_valid_job(job.bytes), test_loop);
    while (job.length--)
        expect_rejection(job, 400, NULL, "The body is");
}

TEST(json_nesting_is_limited_to_1000_levels)
{
    expect_rejection(text_from_string(build_nested_text("", "[", "", "]", "", 1000)), 422, "",
                     "A job is an object");
    expect_rejection(text_from_string(build_nested_text("", "[", "", "]", "", 1001)), 400, NULL,
                     "too deep");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUDGET_TEST(common_syntax_errors_are_reported_with_their_location),
        BUDGET_TEST(a_missing_closing_quote_is_reported_at_the_start_of_its_string),
        BUDGET_TEST(invalid_json_that_cjson_accepts_is_rejected),
        BUDGET_TEST(an_invalid_byte_is_detected_at_every_offset_in_a_string),
        BUDGET_TEST(an_invalid_byte_is_detected_at_every_offset_in_non_ascii_or_escaped_text),
        BUDGET_TEST(every_truncation_of_a_job_is_rejected),
        BUDGET_TEST(json_nesting_is_limited_to_1000_levels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
