#include "api/route/query.h"
#include "tests/core/unit.h"

static unsigned get_rank(const char *accept, const char *type)
{
    return get_accept_rank(text_from_string(accept), type);
}

static void expect_preference(const char *accept, const char *preferred, const char *other)
{
    if (get_rank(accept, preferred) <= get_rank(accept, other))
        fail_msg("%s does not prefer %s", accept, preferred);
}

TEST(text_is_preferred_for_prometheus_and_for_a_higher_weight_or_more_specific_range)
{
    static const char *const headers[] = {
        ("application/openmetrics-text;version=1.0.0,application/openmetrics-text;version=0.0.1;"
         "q=0.75,text/plain;version=0.0.4;q=0.5,*/*;q=0.1"),
        ("application/openmetrics-text;version=1.0.0;escaping=allow-utf-8;q=0.5,text/plain;"
         "version=1.0.0;escaping=allow-utf-8;q=0.3,text/plain;version=0.0.4;q=0.2,*/*;q=0.1"),
        "TEXT/Plain",
        "text/*",
        "*/*, text/plain",
        "*/*, text/*",
        "application/json;q=0.999, text/plain;q=1.000",
        "application/json ; Q=0.25 , text/plain ; q=0.3",
        "application/json;q=0, */*;q=0.001",
    };
    EACH(header, headers)
        expect_preference(*header, "text/plain", "application/json");
}

TEST(the_most_specific_range_determines_the_weight)
{
    expect_preference("text/plain;q=0.1, text/*", "text/html", "text/plain");
    expect_preference("*/*, text/*;q=0.5", "application/json", "text/plain");
}

TEST(equally_acceptable_types_have_equal_ranks)
{
    static const char *const headers[] = {"*/*", "application/json, text/plain, */*",
                                          "text/html,application/xml;q=0.9,*/*;q=0.8"};
    EACH(header, headers) {
        assert_true(get_rank(*header, "text/plain") > 0);
        assert_int_equal(get_rank(*header, "text/plain"), get_rank(*header, "application/json"));
    }
}

TEST(an_unmatched_or_zero_weight_type_has_rank_zero)
{
    static const char *const headers[] = {
        "", ",;,", "text/plainer", "text/", "tex/*", "text/plain;q=0", "*/*, text/plain;q=0.000"};
    EACH(header, headers)
        assert_int_equal(get_rank(*header, "text/plain"), 0);
    assert_int_equal(get_accept_rank((struct text){}, "text/plain"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            text_is_preferred_for_prometheus_and_for_a_higher_weight_or_more_specific_range),
        cmocka_unit_test(the_most_specific_range_determines_the_weight),
        cmocka_unit_test(equally_acceptable_types_have_equal_ranks),
        cmocka_unit_test(an_unmatched_or_zero_weight_type_has_rank_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
