#include "encoding/cbor.h"
#include "model/types.h"
#include "unit.h"

#include <math.h>
#include <stdio.h>

static ztfs_bytes from_hex(const char *hex)
{
    static uint8_t bytes[256];
    size_t size = strlen(hex) / 2;
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)strtol((char[]){hex[2 * i], hex[2 * i + 1], '\0'}, NULL, 16);
    return (ztfs_bytes){bytes, size};
}

/* Also empties the buffer. */
static void assert_holds(struct buffer *out, const char *hex)
{
    char actual[512] = "";
    for (size_t i = 0; i < out->size; i++)
        snprintf(actual + 2 * i, 3, "%02x", out->data[i]);
    ck_assert_str_eq(actual, hex);
    buffer_free(out);
}

/* Most of these are the examples of RFC 8949, appendix A. */
static const struct {
    double value;
    const char *hex;
} floats[] = {
    {0.0, "f90000"},
    {-0.0, "f98000"},
    {1.5, "f93e00"},
    {65504.0, "f97bff"},
    {65505.0, "fa477fe100"},
    {100000.0, "fa47c35000"},
    {0x1p-24, "f90001"},
    {0x1p-25, "fa33000000"},
    {INFINITY, "f97c00"},
    {-NAN, "f97e00"},
    {1.1, "fb3ff199999999999a"},
    {1e300, "fb7e37e43c8800759c"},
};

START_TEST(floats_take_their_shortest_exact_width)
{
    struct buffer out = {0};
    double back;
    cbor_put_float(&out, floats[_i].value);
    ck_assert(cbor_float(buffer_bytes(&out), &back));
    ck_assert(back == floats[_i].value || (isnan(back) && isnan(floats[_i].value)));
    assert_holds(&out, floats[_i].hex);
}

START_TEST(integers_take_their_shortest_head)
{
    static const int64_t values[] = {23, 24, 255, 256, 65536, INT64_C(1) << 32, -1, -25, INT64_MIN};
    struct buffer out = {0};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        cbor_put_int(&out, values[i]);
    cbor_end_array(&out, 0);
    assert_holds(&out, "8917181818ff1901001a000100001b00000001000000002038183b7fffffffffffffff");
}

START_TEST(maps_sort_short_keys_first_and_keep_the_last_value)
{
    static const char *const keys[] = {"aa", "b", "a", "b"};
    struct buffer out = {0};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        cbor_put_string(&out, keys[i]);
        cbor_put_uint(&out, i);
    }
    ck_assert_uint_eq(cbor_end_map(&out, 0), 1);
    uint64_t value;
    ck_assert(cbor_uint(cbor_get(buffer_bytes(&out), "b"), &value) && value == 3);
    ck_assert_int_eq(cbor_kind(cbor_get(buffer_bytes(&out), "c")), CBOR_ABSENT);
    assert_holds(&out, "a361610261620362616100");
}

START_TEST(an_array_has_no_entries)
{
    ztfs_bytes array = from_hex("83616101616b"), key, value;
    struct cbor_items items = cbor_items(array);
    ck_assert(!cbor_next_entry(&items, &key, &value));
    ck_assert_int_eq(cbor_kind(cbor_get(array, "a")), CBOR_ABSENT);
    struct buffer out = {0};
    cbor_put_entries(&out, array);
    assert_holds(&out, "");
}

START_TEST(text_that_is_not_utf8_becomes_bytes)
{
    struct buffer out = {0};
    cbor_put_string(&out, "\xed\xa0\x80");
    assert_holds(&out, "43eda080");
}

static const struct {
    const char *hex, *fault, *normal; /* no normal form if even a lenient reader refuses it */
} refused[] = {
    {"", "ends within", NULL},
    {"1900", "ends within", NULL},
    {"5bffffffffffffffff", "ends within", NULL},
    {"9bffffffffffffffff", "ends within", NULL},
    {"0000", "trailing", NULL},
    {"c100", "tags", NULL},
    {"f7", "simple value", NULL},
    {"f814", "simple value", NULL},
    {"1c", "malformed", NULL},
    {"ff", "malformed", NULL},
    {"61ff", "UTF-8", NULL},
    {"a2616100616101", "duplicate", NULL},
    {"7f4161ff", "indefinite", NULL},
    {"bf6161ff", "indefinite", NULL},
    {"1817", "shortest", "17"},
    {"fa3fc00000", "shortest", "f93e00"},
    {"f97e01", "shortest", "f97e00"},
    {"a2616200616101", "unsorted", "a2616101616200"},
    {"9f01bf6161f6ffff", "indefinite", "8201a16161f6"},
    {"7f6161626263ff", "indefinite", "63616263"},
};

START_TEST(only_the_deterministic_form_is_valid)
{
    ztfs_error error;
    AUTO_BUFFER struct buffer out = {0};
    assert_fails(cbor_validate(from_hex(refused[_i].hex), 0, &error), refused[_i].fault);
    int result = cbor_normalize(&out, from_hex(refused[_i].hex), &error);
    ck_assert_int_eq(result, refused[_i].normal ? 0 : -1);
    if (refused[_i].normal)
        assert_holds(&out, refused[_i].normal);
}

START_TEST(nesting_stops_just_past_the_limit)
{
    ztfs_error error;
    uint8_t nest[CBOR_MAX_DEPTH + 2] = {0};
    memset(nest, 0x81, CBOR_MAX_DEPTH + 1);
    ztfs_bytes too_deep = {nest, sizeof nest}, deepest = {nest + 1, sizeof nest - 1};
    assert_ok(cbor_validate(deepest, 0, &error));
    assert_fails(cbor_validate(deepest, 1, &error), "nesting");
    assert_fails(cbor_validate(too_deep, 0, &error), "nesting");
}

START_TEST(halves_round_to_nearest_and_ties_to_even)
{
    for (uint16_t half = 0; half < 0x7c00; half++) {
        float low = half_to_float(half), high = half == 0x7bff ? 65536 : half_to_float(half + 1);
        float tie = (low + high) / 2;
        if (float_to_half(-low) != (half | 0x8000) || float_to_half(nextafterf(tie, 0)) != half ||
            float_to_half(nextafterf(tie, high)) != half + 1 ||
            float_to_half(tie) != half + (half & 1))
            ck_abort_msg("wrong near %#x", half);
    }
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, floats_take_their_shortest_exact_width, 0, COUNT_OF(floats));
    tcase_add_test(tests, integers_take_their_shortest_head);
    tcase_add_test(tests, maps_sort_short_keys_first_and_keep_the_last_value);
    tcase_add_test(tests, an_array_has_no_entries);
    tcase_add_test(tests, text_that_is_not_utf8_becomes_bytes);
    tcase_add_loop_test(tests, only_the_deterministic_form_is_valid, 0, COUNT_OF(refused));
    tcase_add_test(tests, nesting_stops_just_past_the_limit);
    tcase_add_test(tests, halves_round_to_nearest_and_ties_to_even);
}
