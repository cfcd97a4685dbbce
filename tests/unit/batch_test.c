#include "lib/base/pbs_error.h"
#include "lib/wire/batch.h"
#include "tests/unit/runner.h"

#include <glib.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>

struct message {
    bool is_reply;
    struct batch_decoder decoder;
    struct batch_request request;
    struct batch_reply reply;
    struct error err;
};

static enum dis_status decode(struct message *m, const char *data, size_t length)
{
    return m->is_reply ? batch_reply_decode(&m->decoder, data, length, &m->reply, &m->err)
                       : batch_request_decode(&m->decoder, data, length, &m->request, &m->err);
}

static void clear(struct message *m)
{
    batch_request_clear(&m->request);
    batch_reply_clear(&m->reply);
}

/* Decodes a stream that arrives piece bytes at a time, and encodes each message again. */
static struct dis_buffer recode(bool is_reply, const char *data, size_t length, size_t piece)
{
    struct message m = { .is_reply = is_reply };
    struct dis_buffer out = { 0 };
    enum dis_status status = DIS_OK;

    for (size_t used = 0, arrived = 0; used < length; used += m.decoder.used) {
        if (status == DIS_NEED_MORE && arrived == length)
            ck_abort_msg("bytes are left over: %.40s", data + used);
        arrived = MIN(length, arrived + piece);
        status = decode(&m, data + used, arrived - used);
        if (status == DIS_MALFORMED)
            ck_abort_msg("%s", m.err.message);
        if (status != DIS_OK)
            continue;
        ck_assert_int_eq(is_reply ? batch_reply_encode(&out, &m.reply, NULL)
                                  : batch_request_encode(&out, &m.request, NULL),
                         0);
        clear(&m);
    }
    ck_assert_int_eq(status, DIS_OK);
    return out;
}

static void assert_recodes(bool is_reply, struct dis_bytes input, struct dis_bytes expected)
{
    const size_t pieces[] = { 1, 7, input.length };

    for (int i = 0; i < COUNT(pieces); i++) {
        struct dis_buffer out = recode(is_reply, input.data, input.length, pieces[i]);

        ck_assert_msg(out.length == expected.length &&
                          (!out.length || memcmp(out.data, expected.data, out.length) == 0),
                      "%.200s came back as %.*s", input.data, (int)MIN(out.length, 200), out.data);
        dis_buffer_clear(&out);
    }
}

/* One of each shape, including those that no recording has. */
static const struct {
    bool is_reply;
    const char *bytes;
} samples[] = {
    { false, "+2+2+0+3ann+0" },
    { false, "+2+1+1+3ann+0+1q+12+222+13Resource_List+1+3mem+31gb+0+0" },
    { false, "+2+2+2+3ann+1+3key+0" },
    { false, "+2+22+31+3ann+1+0+4+31.s+4true+0" },
    { false, "+2+2+6+3ann+1+2+31.s+0+12+10deldelay=3" },
    { false, "+2+22+24+3ann-1+2+7nodes=1+7nodes=2+0" },
    { false, "+2+22+59+3ann" },
    { false, "+2+22+61+3ann5+52260+3key+0" },
    { false, "+2+22+62+3ann+2n1+10+3+1+0+0" },
    { false, "+2+22+64+3ann+1+4+1a+0+1b+4+1+3+1c+0+0+0+0" },
    { false, "+2+24+7000+3ann+6status+1+4+1a+0+1b+0+0" },
    { true, "+2+2+0+0+1" },
    { true, "+2+1+0+0+4+31.s" },
    { true, "+2+2+0+2+5+2+31.s+32.s" },
    { true, "+2+2+0+0+6+0" },
    { true, "+2+2+0+0+6+3+2+31.s+0+2+32.s+2+4+1a+0+1b+0+3+1c+0+0+0+1+1q+0" },
    { true, "+2+25+15001-1+7+2no" },
    { true, "+2+2+0+0+9+2+1+2+3+4+5+6+7+8" },
};

START_TEST(every_shape_survives_any_split)
{
    const struct dis_bytes bytes = { samples[_i].bytes, strlen(samples[_i].bytes) };

    assert_recodes(samples[_i].is_reply, bytes, bytes);
}
END_TEST

START_TEST(damaged_messages_never_overrun)
{
    GRand *random = g_rand_new_with_seed((guint32)_i);
    const size_t length = strlen(samples[_i].bytes);
    int sound = 0;

    for (int round = 0; round < 2000; round++) {
        char *data = g_memdup2(samples[_i].bytes, length);
        struct message m = { .is_reply = samples[_i].is_reply };

        for (int changes = 0; changes < 2; changes++)
            data[g_rand_int_range(random, 0, (gint32)length)] =
                "+-0129x"[g_rand_int_range(random, 0, 8)];

        const enum dis_status status = decode(&m, data, length);

        sound += m.decoder.used <= length && (status == DIS_MALFORMED) == (m.err.pbs_code != 0);
        clear(&m);
        g_free(data);
    }
    ck_assert_int_eq(sound, 2000);
    g_rand_free(random);
}
END_TEST

#define BYTES(text) \
    { \
        text, sizeof(text) - 1 \
    }

static const struct {
    struct dis_bytes bytes;
    int32_t code;
    bool is_reply;
} refused[] = {
    { BYTES("+1"), PBSE_DISPROTO, false },
    { BYTES("+2+3"), PBSE_DISPROTO, false },
    { BYTES("+2+22+40+3ann"), PBSE_UNKREQ, false },
    { BYTES("+2+22+194+4097"), PBSE_DISPROTO, false },
    { BYTES("+2+22+19+3a\0n"), PBSE_DISPROTO, false },
    { BYTES("+2+22+19+3ann+05+65537"), PBSE_DISPROTO, false },
    { BYTES("+2+22+19+3ann+0+1+4+1a+2"), PBSE_DISPROTO, false },
    { BYTES("+2+22+31+3ann+0+0+0+08+16777217"), PBSE_DISPROTO, false },
    { BYTES("+2+2+0+0+68+10000001"), PBSE_DISPROTO, true },
    { BYTES("+2+2+0+0+0"), PBSE_DISPROTO, true },
};

START_TEST(refuses_without_waiting_for_more)
{
    struct message m = { .is_reply = refused[_i].is_reply };

    ck_assert_int_eq(decode(&m, refused[_i].bytes.data, refused[_i].bytes.length), DIS_MALFORMED);
    ck_assert_int_eq(m.err.pbs_code, refused[_i].code);
    clear(&m);
}
END_TEST

START_TEST(limits_a_whole_request)
{
    char *value = g_strnfill(BATCH_STRING_MAX, 'x');
    struct attribute items[] = { { .name = "a", .value = value }, { .name = "b", .value = value } };
    struct dis_buffer out = { 0 };
    struct message m = { 0 };

    batch_request_encode(&out,
                         &(struct batch_request){ .version = 2,
                                                  .type = BATCH_QUEUE_JOB2,
                                                  .attributes = { items, 2, 0 } },
                         NULL);
    ck_assert_int_eq(decode(&m, out.data, out.length - 100), DIS_NEED_MORE);
    ck_assert_int_eq(decode(&m, out.data + m.decoder.used, out.length - m.decoder.used),
                     DIS_MALFORMED);
    ck_assert_ptr_nonnull(strstr(m.err.message, "too large"));
    clear(&m);
    dis_buffer_clear(&out);
    g_free(value);
}
END_TEST

START_TEST(streams_a_large_status)
{
    struct attribute state = { .name = "job_state", .value = "Q" };
    struct dis_buffer out = { 0 };
    struct message m = { .is_reply = true };
    size_t used = 0, most_unconsumed = 0;
    enum dis_status status = DIS_NEED_MORE;
    struct batch_status_writer writer = batch_status_begin(&out, 1);

    for (int i = 0; i < 100000; i++) {
        char id[32];

        snprintf(id, sizeof id, "%d.grid", i);
        batch_status_add(&writer, BATCH_OBJECT_JOB, id,
                         &(struct attribute_list){ .items = &state, .count = 1 });
    }
    ck_assert_int_eq(batch_status_end(&writer, NULL), 0);
    for (size_t arrived = 0; status == DIS_NEED_MORE && arrived <= out.length; arrived++) {
        status = decode(&m, out.data + used, arrived - used);
        used += m.decoder.used;
        most_unconsumed = MAX(most_unconsumed, arrived - used);
    }
    ck_assert_int_eq(status, DIS_OK);
    ck_assert_uint_eq(used, out.length);
    /* Nothing longer than one attribute is ever looked at twice. */
    ck_assert_uint_lt(most_unconsumed, 32);
    ck_assert_uint_eq(m.reply.version, 1);
    ck_assert_uint_eq(m.reply.objects.count, 100000);
    ck_assert_str_eq(m.reply.objects.items[99999].name, "99999.grid");
    ck_assert_str_eq(m.reply.objects.items[99999].attributes.items[0].value, "Q");
    clear(&m);
    dis_buffer_clear(&out);
}
END_TEST

/* The listing beside a recording remarks on attribute sizes that are one short, and trqauthd writes
 * a redundant count. Neither comes back byte for byte. */
static bool is_canonical(const char *path)
{
    g_autofree char *name = g_strdup_printf("%.*s.txt", (int)(strrchr(path, '.') - path), path);
    g_autofree char *listing = NULL;

    ck_assert(g_file_get_contents(name, &listing, NULL, NULL));
    return !strstr(listing, "formula gives") && !strstr(path, "/trqauthd-server");
}

static void check_recording(const char *path)
{
    const bool is_reply = g_str_has_suffix(path, ".reply");
    g_autofree char *data = NULL;
    size_t length;

    ck_assert(g_file_get_contents(path, &data, &length, NULL));

    const struct dis_bytes recorded = { data, length };
    struct dis_buffer whole = recode(is_reply, data, length, length);

    assert_recodes(is_reply, recorded,
                   is_reply || is_canonical(path) ? recorded
                                                  : (struct dis_bytes){ whole.data, whole.length });
    dis_buffer_clear(&whole);
}

START_TEST(recordings_decode_and_encode)
{
    const char *shared = g_getenv("PBSGRID_SHARED");
    g_autofree char *pattern = g_strconcat(shared ? shared : "../shared",
                                           "/torque/{.,probes,v2.5}/wire/*.{request,reply}", NULL);
    glob_t found;
    size_t checked = 0;

    if (glob(pattern, GLOB_BRACE, NULL, &found) != 0) {
        ck_assert_msg(!g_getenv("CI"), "needs shared/torque");
        puts("SKIPPED recordings_decode_and_encode: needs shared/torque");
        return;
    }
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *name = strrchr(found.gl_pathv[i], '/') + 1;

        /* These are other protocols. */
        if (g_str_has_prefix(name, "rm-") || g_str_has_prefix(name, "trqauthd-client"))
            continue;
        check_recording(found.gl_pathv[i]);
        checked++;
    }
    globfree(&found);
    ck_assert_uint_ge(checked, 178);
}
END_TEST

SUITE("batch")
{
    tcase_add_loop_test(tc, every_shape_survives_any_split, 0, COUNT(samples));
    tcase_add_loop_test(tc, damaged_messages_never_overrun, 0, COUNT(samples));
    tcase_add_loop_test(tc, refuses_without_waiting_for_more, 0, COUNT(refused));
    tcase_add_test(tc, limits_a_whole_request);
    tcase_add_test(tc, streams_a_large_status);
    tcase_add_test(tc, recordings_decode_and_encode);
}
