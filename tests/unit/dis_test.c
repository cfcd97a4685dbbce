#include "lib/wire/dis.h"
#include "tests/unit/runner.h"

#include <string.h>

static struct dis_reader reader(const char *text)
{
    return (struct dis_reader){ .data = text, .length = strlen(text) };
}

static const struct {
    int32_t value;
    const char *bytes;
} integers[] = {
    { 0, "+0" },
    { -3, "-3" },
    { 10, "2+10" },
    { -11, "2-11" },
    { 15001, "5+15001" },
    { 123456789, "9+123456789" },
    { INT32_MAX, "210+2147483647" },
    { INT32_MIN, "210-2147483648" },
};

START_TEST(integers_go_both_ways)
{
    struct dis_buffer out = { 0 };
    struct dis_reader in = reader(integers[_i].bytes);

    dis_put_signed(&out, integers[_i].value);
    ck_assert_uint_eq(out.length, in.length);
    ck_assert_mem_eq(out.data, in.data, in.length);
    ck_assert_int_eq(dis_get_signed(&in), integers[_i].value);
    ck_assert_int_eq(in.status, DIS_OK);
    ck_assert_uint_eq(in.position, in.length);
    for (size_t length = 0; length < out.length; length++) {
        in = (struct dis_reader){ .data = out.data, .length = length };
        dis_get_signed(&in);
        ck_assert_int_eq(in.status, DIS_NEED_MORE);
    }
    dis_buffer_clear(&out);
}
END_TEST

static const struct {
    const char *bytes;
    enum dis_status status;
    const char *text;
} strings[] = {
    { "+0", DIS_OK, "" },
    { "+80.head01", DIS_OK, "0.head01" },
    { "1+5alice", DIS_OK, "alice" },
    { "+5ali", DIS_NEED_MORE, "" },
    { "3+100", DIS_NEED_MORE, "" },
    { "3+101", DIS_MALFORMED, "" },
    { "-1x", DIS_MALFORMED, "" },
    { "0+1x", DIS_MALFORMED, "" },
    { "3+1x", DIS_MALFORMED, "" },
    { "GET /", DIS_MALFORMED, "" },
    { "211", DIS_MALFORMED, "" },
    { "99", DIS_MALFORMED, "" },
    { "11111", DIS_MALFORMED, "" },
    { "210+9999999999", DIS_MALFORMED, "" },
};

START_TEST(tells_incomplete_from_malformed)
{
    struct dis_reader in = reader(strings[_i].bytes);
    const struct dis_bytes got = dis_get_bytes(&in, 100);

    ck_assert_int_eq(in.status, strings[_i].status);
    ck_assert_uint_eq(got.length, strlen(strings[_i].text));
    ck_assert_mem_eq(got.data, strings[_i].text, got.length);
}
END_TEST

SUITE("dis")
{
    tcase_add_loop_test(tc, integers_go_both_ways, 0, COUNT(integers));
    tcase_add_loop_test(tc, tells_incomplete_from_malformed, 0, COUNT(strings));
}
