#include "api/support/json.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

void append_json_string(struct buffer *out, const char *string)
{
    if (!string) {
        append_string(out, "null");
        return;
    }
    append_string(out, "\"");
    for (const char *pending = string;; string++) {
        unsigned char c = (unsigned char)*string;
        if (c >= ' ' && c != '"' && c != '\\')
            continue;
        append_text(out, (struct text){pending, (size_t)(string - pending)});
        if (!c)
            break;
        append_format(out, c < ' ' ? "\\u%04x" : "\\%c", c);
        pending = string + 1;
    }
    append_string(out, "\"");
}

/* Writes `number` to `formatted` in exponential notation with `precision` decimals. Returns whether
 * that parses back to `number`. */
static bool try_format_round_trip(char formatted[JS_NUMBER_SIZE], double number, int precision)
{
    (void)snprintf(formatted, JS_NUMBER_SIZE, "%#.*e", precision, number);
    /* The distance to the adjacent double is twice as large above a power of two as below it. So if
     * the nearest decimal is too low, the next higher one may still round-trip. */
    char *last = strchr(formatted, 'e') - 1;
    if (strtod(formatted, NULL) < number && *last >= '0' && *last < '9')
        ++*last;
    return strtod(formatted, NULL) == number;
}

/* Writes the shortest digit string that round-trips to `number`. Returns the decimal exponent of
 * its first digit. */
static int format_shortest_digits(char digits[JS_NUMBER_SIZE], double number)
{
    char formatted[JS_NUMBER_SIZE];
    int precision = number < DBL_MIN ? 0 : DBL_DIG - 1;
    while (!try_format_round_trip(formatted, number, precision))
        precision++;
    char *exponent = strchr(formatted, 'e');
    char *end = exponent;
    while (end[-1] == '0')
        end--;
    digits[0] = formatted[0];
    *write_text(digits + 1, (struct text){formatted + 2, (size_t)(end - formatted - 2)}) = '\0';
    return (int)strtol(exponent + 1, NULL, 10);
}

void format_js_number(char out[JS_NUMBER_SIZE], double number)
{
    if (number < 0)
        *out++ = '-';
    number = fabs(number);
    if (number < 1e15 && number == (double)(uint64_t)number) {
        *write_uint(out, (uint64_t)number) = '\0';
        return;
    }
    char digits[JS_NUMBER_SIZE];
    int power = format_shortest_digits(digits, number);
    int digit_count = (int)strlen(digits);
    bool has_exponent = power < -6 || power > 20;
    int integer_digit_count = has_exponent ? 1 : power + 1;
    for (int i = integer_digit_count > 0 ? 0 : integer_digit_count - 1;
         i < digit_count || i < integer_digit_count; i++) {
        if (i == integer_digit_count)
            *out++ = '.';
        *out++ = (char)(i >= 0 && i < digit_count ? digits[i] : '0');
    }
    if (has_exponent)
        out = write_uint(write_string(out, power < 0 ? "e-" : "e+"), (uint64_t)abs(power));
    *out = '\0';
}
