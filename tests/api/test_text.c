#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unictype.h>
#include <unistr.h>

#include "api/support/escape.h"
#include "api/support/json.h"
#include "tests/api/budget_fixture.h"

static struct buffer *get_buffer(void)
{
    static struct buffer buffer;
    buffer.loop = test_loop;
    return &buffer;
}

static void expect_written(const char *expected)
{
    append_text(get_buffer(), (struct text){"", 1});
    assert_string_equal(get_buffer()->bytes, expected);
    buffer_free(get_buffer());
}

TEST(numbers_are_formatted_as_in_javascript)
{
    static const struct {
        double number;
        const char *expected;
    } rows[] = {
        {0, "0"},
        {-0.0, "0"},
        {-7, "-7"},
        {0.5, "0.5"},
        {-123.456, "-123.456"},
        {0.30000000000000004, "0.30000000000000004"},
        {1.0 / 3, "0.3333333333333333"},
        {1e15, "1000000000000000"},
        {9007199254740991, "9007199254740991"},
        {0x1p64, "18446744073709552000"},
        {1e20, "100000000000000000000"},
        {1e21, "1e+21"},
        {1.5e21, "1.5e+21"},
        {1e23, "1e+23"},
        {1e-6, "0.000001"},
        {-1.2345678901234567e-6, "-0.0000012345678901234567"},
        {1e-7, "1e-7"},
        {DBL_MAX, "1.7976931348623157e+308"},
        {DBL_MIN, "2.2250738585072014e-308"},
        {5e-324, "5e-324"},
        /* The interval that rounds to a power of two extends further above it than below it. */
        {0x1p-44, "5.684341886080802e-14"},
        {0x1p89, "6.189700196426902e+26"},
    };
    char formatted[JS_NUMBER_SIZE];
    EACH(row, rows) {
        format_js_number(formatted, row->number);
        assert_string_equal(formatted, row->expected);
    }
}

TEST(every_formatted_number_round_trips)
{
    char formatted[JS_NUMBER_SIZE];
    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++) {
        double digits = (double)(generate_random_below(&seed, 1 << 27) << 26 |
                                 generate_random_below(&seed, 1 << 26));
        double number = ldexp(digits, (int)generate_random_below(&seed, i % 2 ? 2040 : 120) -
                                          (i % 2 ? 1074 : 90));
        format_js_number(formatted, number);
        assert_true(strtod(formatted, NULL) == number);
    }
}

TEST(integers_match_printf_at_each_digit_count_boundary)
{
    char expected[MAX_UINT_DIGITS + 1];
    uint64_t power = 1;
    for (int digits = 0; digits < MAX_UINT_DIGITS; digits++, power *= 10) {
        const uint64_t numbers[] = {power - 1, power, UINT64_MAX / power};
        EACH(number, numbers) {
            (void)snprintf(expected, sizeof expected, "%llu", (unsigned long long)*number);
            append_uint(get_buffer(), *number);
            expect_written(expected);
        }
    }
}

TEST(decimals_keep_leading_zeros_and_omit_trailing_zeros)
{
    static const struct {
        uint64_t number;
        unsigned decimals;
        const char *expected;
    } rows[] = {{0, 3, "0"},           {10000, 3, "10"}, {1050, 3, "1.05"},
                {1, 9, "0.000000001"}, {70, 0, "70"},    {UINT64_MAX, 9, "18446744073.709551615"}};
    EACH(row, rows) {
        append_decimal(get_buffer(), row->number, row->decimals);
        expect_written(row->expected);
    }
}

TEST(the_json_writer_inserts_commas_and_escapes)
{
    append_string(get_buffer(), "{");
    json_write_string(get_buffer(), "a", "\"\\\n\x1f/é{");
    json_write_string(get_buffer(), "b", NULL);
    json_write_key(get_buffer(), "c");
    append_string(get_buffer(), "[");
    for (uint64_t i = 1; i <= 2; i++) {
        json_begin_item(get_buffer());
        append_uint(get_buffer(), i);
    }
    expect_written("{\"a\":\"\\\"\\\\\\u000a\\u001f/é{\",\"b\":null,\"c\":[1,2");
}

TEST(control_characters_are_always_escaped_and_quotes_only_in_quoted_mode)
{
    static const struct {
        const char *text;
        enum escape_mode mode;
        const char *expected;
    } rows[] = {
        {"é \"\\n", ESCAPE_PLAIN, "é \"\\n"},
        {"\x1b[2J\r\n\t\x7f\xc2\x9b", ESCAPE_PLAIN, "\\u001b[2J\\r\\n\\t\\u007f\\u009b"},
        {"\u2028", ESCAPE_PLAIN, "\\u2028"},
        {"\"\\", ESCAPE_QUOTED, "\\\"\\\\"},
        {"\b\xe2\x80\xae\xe2\x80\xac\xd8\x9c\"", ESCAPE_QUOTED, "\\u0008\\u202e\\u202c\\u061c\\\""},
        {"\xc2\xa0\xd8\xa8€\U0001F600", ESCAPE_QUOTED, "\xc2\xa0\xd8\xa8€\U0001F600"},
    };
    EACH(row, rows) {
        append_escaped(get_buffer(), text_from_string(row->text), row->mode);
        expect_written(row->expected);
    }
}

TEST(formatted_output_of_any_length_is_not_truncated)
{
    for (int width = 1; width < 1200; width++) {
        append_format(get_buffer(), "%*d", width, 7);
        assert_int_equal(get_buffer()->length, width);
        assert_int_equal(get_buffer()->bytes[width - 1], '7');
        buffer_free(get_buffer());
    }
}

TEST(a_failed_buffer_ignores_appends_until_it_is_reset)
{
    append_string(get_buffer(), "kept");
    append_spaces(get_buffer(), test_budget.limit);
    append_string(get_buffer(), "a");
    append_uint(get_buffer(), 1);
    append_decimal(get_buffer(), 1, 1);
    append_format(get_buffer(), "%d", 1);
    append_escaped(get_buffer(), text_from_string("a"), ESCAPE_PLAIN);
    assert_true(get_buffer()->failed);
    assert_true(text_equals_string(buffer_get_text(get_buffer()), "kept"));
    buffer_reset(get_buffer());
    append_spaces(get_buffer(), 2);
    expect_written("  ");
}

TEST(a_reset_frees_a_large_buffer)
{
    append_spaces(get_buffer(), test_budget.limit / 4);
    buffer_reset(get_buffer());
    assert_true(ls_budget_get_used(&test_budget) < test_budget.limit / 100);
}

TEST(splitting_distinguishes_an_empty_part_from_an_absent_one)
{
    static const char *const parts[] = {"a b", "", "c", ""};
    struct text rest = text_from_string(" a b\t,,c, ");
    EACH(part, parts)
        assert_true(text_equals_string(text_split(&rest, ','), *part));
    assert_null(rest.bytes);
    assert_false(text_equals_string(text_split(&rest, ','), ""));
    assert_false(text_skip_prefix(&rest, ""));
}

TEST(a_list_contains_a_name_only_as_a_complete_item)
{
    assert_true(text_list_contains(text_from_string("wait=1, Respond-Async ;a"), "respond-async"));
    assert_false(text_list_contains(text_from_string("respond-asynchronously,a;respond-async"),
                                    "respond-async"));
}

TEST(text_is_truncated_at_a_character_boundary)
{
    static const int expected_lengths[] = {0, 1, 1, 1, 4, 4};
    EACH(length, expected_lengths)
        assert_int_equal(text_get_truncated_length("a€", (size_t)(length - expected_lengths)),
                         *length);
}

TEST(every_bidirectional_control_character_is_escaped)
{
    size_t count = 0;
    for (uint32_t c = 0; c <= 0x10ffff; c++) {
        uint8_t bytes[4];
        if (!uc_is_property_bidi_control(c))
            continue;
        append_escaped(get_buffer(), (struct text){(char *)bytes, (size_t)u8_uctomb(bytes, c, 4)},
                       ESCAPE_PLAIN);
        assert_int_equal(get_buffer()->bytes[0], '\\');
        buffer_free(get_buffer());
        count++;
    }
    assert_true(count >= 12);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUDGET_TEST(numbers_are_formatted_as_in_javascript),
        BUDGET_TEST(every_formatted_number_round_trips),
        BUDGET_TEST(integers_match_printf_at_each_digit_count_boundary),
        BUDGET_TEST(decimals_keep_leading_zeros_and_omit_trailing_zeros),
        BUDGET_TEST(the_json_writer_inserts_commas_and_escapes),
        BUDGET_TEST(control_characters_are_always_escaped_and_quotes_only_in_quoted_mode),
        BUDGET_TEST(formatted_output_of_any_length_is_not_truncated),
        BUDGET_TEST(a_failed_buffer_ignores_appends_until_it_is_reset),
        BUDGET_TEST(a_reset_frees_a_large_buffer),
        BUDGET_TEST(splitting_distinguishes_an_empty_part_from_an_absent_one),
        BUDGET_TEST(a_list_contains_a_name_only_as_a_complete_item),
        BUDGET_TEST(text_is_truncated_at_a_character_boundary),
        BUDGET_TEST(every_bidirectional_control_character_is_escaped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
