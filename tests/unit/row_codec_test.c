#include "base/rng.h"
#include "base/row_codec.h"
#include "tests/unit/runner.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

static const char sample[] =
    "{\"least\":-9223372036854775808,\"most\":9223372036854775807,\"text\":\"a\\\"b\\\\\","
    "\"none\":[],\"list\":[{},{\"zero\":0,\"inner\":[{\"empty\":\"\"}]},{\"n\":-7}]}";

static const char *const refused[] = {
    "",
    "[]",
    "{",
    "{}x",
    "{\"a\":1,}",
    "{\"a\":}",
    "{\"a\":-}",
    "{\"a\":1.5}",
    "{\"a\":[1}}",
    "{\"a\":\"\\",
    "{\"a\":9223372036854775808}",
    "{\"a\":[[[[[[[[[[[[[[[[[[[[1]]]]]]]]]]]]]]]]]]]]}",
};

START_TEST(reads_and_writes_every_kind)
{
    g_auto(row_codec_t) codec = { 0 };

    ck_assert(codec_parse(&codec, sample, strlen(sample)));

    g_autofree char *again = codec_format(&codec);
    const int32_t list = codec_member(&codec, CODEC_ROOT, "list");

    ck_assert_str_eq(again, sample);
    ck_assert_str_eq(codec_text(&codec, codec_member(&codec, CODEC_ROOT, "text")), "a\"b\\");
    ck_assert_int_eq(codec.fields[codec_member(&codec, codec_item(&codec, list, 2), "n")].number,
                     -7);
    ck_assert_int_ne(codec_member(&codec, codec_item(&codec, list, 1), "zero"), NONE);
    ck_assert_int_eq(codec_member(&codec, codec_item(&codec, list, 3), "n"), NONE);
}
END_TEST

START_TEST(refuses_what_it_cannot_have_written)
{
    g_auto(row_codec_t) codec = { 0 };

    ck_assert(!codec_parse(&codec, refused[_i], strlen(refused[_i])));
}
END_TEST

START_TEST(damaged_text_means_what_jansson_says)
{
    static const char marks[] = "{}[]\",:\\- 07a";
    struct rng rng = rng_stream(1, "tree");
    int32_t compared = 0;

    for (int32_t round = 0; round < 5000; round++) {
        g_autofree char *text = g_strdup(sample);
        g_auto(row_codec_t) codec = { 0 };

        text[rng_below(&rng, sizeof sample - 1)] = marks[rng_below(&rng, sizeof marks)];

        json_auto_t *theirs = json_loads(text, 0, NULL);

        if (!codec_parse(&codec, text, strlen(text)) || !theirs)
            continue;

        g_autofree char *again = codec_format(&codec);
        json_auto_t *ours = json_loads(again, 0, NULL);

        ck_assert_msg(json_equal(ours, theirs), "%s became %s", text, again);
        compared++;
    }
    ck_assert_int_gt(compared, 500);
}
END_TEST

SUITE("row_codec")
{
    tcase_add_test(tc, reads_and_writes_every_kind);
    tcase_add_loop_test(tc, refuses_what_it_cannot_have_written, 0, G_N_ELEMENTS(refused));
    tcase_add_test(tc, damaged_text_means_what_jansson_says);
}
