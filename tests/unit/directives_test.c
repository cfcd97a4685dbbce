#include "lib/script/array_range.h"
#include "lib/script/depend.h"
#include "lib/script/directives.h"
#include "lib/script/job_values.h"
#include "tests/unit/runner.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

static int parse(struct job_request *request, const char *command_line, const char *script,
                 struct error *err)
{
    g_auto(GStrv) words = g_strsplit(command_line, " ", -1);

    *request = (struct job_request){ 0 };
    if (job_request_read(request, words, g_strv_length(words), 0, err) < 0)
        return -1;
    return directives_read(request, script, err);
}

static void describe(GString *text, const struct attribute_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        const struct attribute *item = &list->items[i];

        g_string_append_printf(text, "%s%d %s=%s", text->len ? "|" : "", item->line,
                               item->resource ? item->resource : item->name, item->value);
    }
}

/* The first rows agree with what Torque 6.1.3 was seen to do. */
static const struct {
    const char *command_line, *script, *want;
    size_t warnings;
} accepted[] = {
    { "", "#!/bin/sh\n\n# note\n\t#PBS -A a\n# PBS -V\n##PBS -V\n#pbs -V\n: x\n#PBS -l mem=2gb\n",
      "4 Account_Name=a|9 mem=2gb", 0 },
    { "", "#PBS -N a\ndate\n#PBS -N b\n", "1 Job_Name=a", 1 },
    { "", "#PBS -l walltime=1,mem=2gb\n#PBS -l walltime=3\n", "1 mem=2gb|2 walltime=3", 0 },
    { "-N c -l walltime=9", "#PBS -N s -l walltime=1,mem=2gb\n",
      "0 Job_Name=c|0 walltime=9|1 mem=2gb", 0 },
    { "", "#PBS -l walltime=1,\\\nmem=2gb \\\n -N c\n#PBS-A t\n",
      "1 walltime=1|1 mem=2gb|1 Job_Name=c|4 Account_Name=t", 0 },
    { "", "#PBS stray\n#PBS\n#PBS -N $HOME -A 'a b'\n", "3 Job_Name=$HOME|3 Account_Name=a b", 1 },
    { "-C #XX", "#XX -N x\n#PBS -A p\n", "1 Job_Name=x|0 -C=#XX", 0 },
    { "job.sh -N after", "", "0 Job_Name=after", 0 },
    { "-W umask=022 -n -K 5", "", "0 umask=18|0 node_exclusive=TRUE|0 user_kill_delay=5", 0 },
    { "", "#PBS -l mem=2gb # isn't -j oe \\\n#PBS -N a#b\n", "1 mem=2gb|2 Job_Name=a#b", 0 },
    { "", "#PBS -N a\r\n\r\n#PBS -j oe\r\n", "1 Job_Name=a|3 Join_Path=oe", 0 },
    { "", "#PBS -l ncpus=1,\\\n#PBS mem=2gb \\\n#PBS -h\n", "1 ncpus=1|1 mem=2gb|1 Hold_Types=u",
      0 },
    { "", "#PBS_NAME=it's\n#PBS -Vjoe -p -1 -rn",
      "2 Join_Path=oe|2 Priority=-1|2 Rerunable=FALSE|2 -V=TRUE", 0 },
    { "", "#PBS -l wd,host=[a,b] -P p -J 1-9:2 -W block=true\n",
      "1 wd=true|1 host=[a,b]|1 project=p|1 array_indices_submitted=1-9:2|"
      "1 job_array_request=1-9:2|1 block=true",
      0 },
    { "", "#PBS -W stagein=a@h:b,c@h:d,stageout=e@h:f\n#PBS -W stagein=g@h:i\n",
      "1 stagein=a@h:b|1 stagein=c@h:d|1 stageout=e@h:f|2 stagein=g@h:i", 0 },
    { "-W depend=\"afterok:1,afterany:2\"", "", "0 depend=afterok:1,afterany:2", 0 },
    { "-v A=1,L=\"x,y\",PBSGRID_NEVER_SET", "#PBS -v A=2,B=it\\'s -v ''\n",
      "0 A=1|0 L=x,y|1 B=it's", 0 },
    { "-l ncpus=2 -t 1-2", "#PBS -l ncpus={n} -t 1-$N\n", "0 ncpus=2|0 job_array_request=1-2", 0 },
    { "-v A=it's,B=isn't,J={\"k\":[1,2]},C=a\\,b", "",
      "0 A=it's|0 B=isn't|0 J={\"k\":[1,2]}|0 C=a,b", 0 },
    { "-l select=2", "#PBS -l nodes=1\n", "0 select=2", 1 },
    { "", "#PBS -N a\u2013b # \u201cnote\u201d\n", "1 Job_Name=a\u2013b", 0 },
};

START_TEST(accepts)
{
    struct job_request request;
    struct error err = { 0 };
    g_autoptr(GString) got = g_string_new(NULL);

    ck_assert_msg(parse(&request, accepted[_i].command_line, accepted[_i].script, &err) == 0, "%s",
                  err.message);
    describe(got, &request.attributes);
    describe(got, &request.variables);
    describe(got, &request.settings);
    ck_assert_str_eq(got->str, accepted[_i].want);
    ck_assert_uint_eq(request.warnings.count, accepted[_i].warnings);
    job_request_clear(&request);
}
END_TEST

static const struct {
    const char *directive, *cause;
} refused[] = {
    { "#PBS -A \"open", "unmatched \"" },
    { "#PBS -Z", "invalid option -- 'Z'" },
    { "#PBS --mem=1gb", "invalid option --mem" },
    { "#PBS \u2013l nodes=1", "en dash" },
    { "#PBS\u2014l nodes=1", "em dash" },
    { "#PBS -t 1\u20135", "en dash" },
    { "#PBS -p \u22121", "minus sign" },
    { "#PBS -N \u201cname\u201d", "curly quote" },
    { "#PBS -l\u00a0nodes=1", "no-break space" },
    { "\u00a0#PBS -l nodes=1", "no-break space" },
    { "#PBS -N # name", "-N has no argument" },
    { "#PBS -N 'a b'", "illegal -N value" },
    { "#PBS -o ''", "empty" },
    { "#PBS -j x", "illegal -j value" },
    { "#PBS -m abz", "illegal -m value" },
    { "#PBS -c often", "illegal -c value" },
    { "#PBS -p 1024", "illegal -p value" },
    { "#PBS -a 2500", "not a date" },
    { "#PBS -l walltime", "walltime has no value" },
    { "#PBS -l -q x", "not the name of a resource" },
    { "#PBS -l ncpus=", "ncpus has an empty value" },
    { "#PBS -l mem=GB", "not a size" },
    { "#PBS -l walltime=1:00#note", "not a time" },
    { "#PBS -l walltime={{time}}", "placeholder" },
    { "#PBS -l nodes=1:ppn=#PPN#", "placeholder" },
    { "#PBS -l nodes=$N:ppn=2", "placeholder" },
    { "#PBS -l select=1:mem=<MEM>gb", "placeholder" },
    { "#PBS -t 1-$N", "placeholder" },
    { "#PBS -l nodes=1:walltime=1:00", "put a comma before walltime" },
    { "#PBS -W stagein=in.dat", "LOCAL@HOST:REMOTE" },
    { "#PBS -W depend=sometime:1", "not a kind of dependency" },
    { "#PBS -W umask=099", "not a mask" },
    { "#PBS -W block", "has no value" },
    { "#PBS -v =1", "invalid -v syntax" },
};

START_TEST(refuses)
{
    g_autofree char *script = g_strconcat("#!/bin/sh\n", refused[_i].directive, "\ntrue\n", NULL);
    struct job_request request;
    struct error err = { 0 };

    ck_assert_int_eq(parse(&request, "", script, &err), -1);
    ck_assert_msg(strstr(err.message, refused[_i].cause), "%s", err.message);
    ck_assert_int_eq(request.error_line, 2);
    job_request_clear(&request);
}
END_TEST

START_TEST(refuses_past_its_limits)
{
    static const char *const pieces[] = { "a", "'' ", "\n#PBS -V" };
    g_autoptr(GString) script = g_string_new("#PBS -A ");
    struct job_request request;
    struct error err = { 0 };

    g_string_append(script, "x");
    for (int i = 0; i < 2 * DIRECTIVE_MAX_BYTES; i++)
        g_string_append(script, pieces[_i]);
    ck_assert_int_eq(parse(&request, "", script->str, &err), -1);
    ck_assert_int_eq(err.code, ERR_LIMIT);
    job_request_clear(&request);
}
END_TEST

/* Now is noon on 15 June 2021. */
static const struct {
    const char *text, *want;
} dates[] = {
    { "1300", "2021-06-15 13:00:00" },
    { "1100.30", "2021-06-16 11:00:30" },
    { "141100", "2021-07-14 11:00:00" },
    { "311100", "2021-07-31 11:00:00" },
    { "02291100", "2024-02-29 11:00:00" },
    { "9901020304", "1999-01-02 03:04:00" },
    { "201609190454.17", "2016-09-19 04:54:17" },
    { "202102300000", NULL },
    { "130", NULL },
    { "1300.5", NULL },
    { "1360", NULL },
    { "13011300", NULL },
};

START_TEST(reads_dates)
{
    struct tm fields = {
        .tm_year = 121, .tm_mon = 5, .tm_mday = 15, .tm_hour = 12, .tm_isdst = -1
    };
    time_t date;
    char got[32];

    ck_assert_int_eq(parse_date(dates[_i].text, mktime(&fields), &date, NULL),
                     dates[_i].want ? 0 : -1);
    if (!dates[_i].want)
        return;
    strftime(got, sizeof got, "%F %T", localtime_r(&date, &fields));
    ck_assert_str_eq(got, dates[_i].want);
}
END_TEST

static const struct {
    const char *text, *want;
} ranges[] = {
    { "3", "3 %0" },
    { "5-6,1,3%2", "1 3 5 6 %2" },
    { "1-3,2-4", "1 2 3 4 %0" },
    { "0-9:4", "0 4 8 %0" },
    { "999999999", "999999999 %0" },
    { "", NULL },
    { "-1", NULL },
    { "5-1", NULL },
    { "1-5:0", NULL },
    { "1-2%0", "1 2 %0" },
    { "1,", NULL },
    { "1-5x", NULL },
    { "0-100000", NULL },
    { "1-99999999999999999999", NULL },
};

START_TEST(reads_array_ranges)
{
    g_autoptr(GString) got = g_string_new(NULL);
    struct array_range range;
    struct error err = { 0 };

    if (array_range_parse(&range, ranges[_i].text, &err) < 0) {
        ck_assert_ptr_null(ranges[_i].want);
        ck_assert_int_eq(err.pbs_code, 15083);
        return;
    }
    for (int32_t i = 0; i < range.count; i++)
        g_string_append_printf(got, "%d ", range.indexes[i]);
    g_string_append_printf(got, "%%%d", range.limit);
    ck_assert_pstr_eq(got->str, ranges[_i].want);
    array_range_clear(&range);
}
END_TEST

static const struct {
    const char *text, *want;
} depends[] = {
    { "afterok:1:2.srv@srv:,after:3[4]", "afterok 1 0;afterok 2.srv 0;after 3[4] 0;" },
    { "afterokarray:3[][2].srv", "afterokarray 3[].srv 2;" },
    { "afteranyarray:3[].srv[2]", "afteranyarray 3[].srv 2;" },
    { "on:2,beforeany:7", "on - 2;beforeany 7 0;" },
    { "afterok", NULL },
    { "afterok:", NULL },
    { "afterok:1,later:2", NULL },
    { "afterok:name", NULL },
    { "on:0", NULL },
};

START_TEST(reads_dependencies)
{
    g_autoptr(GString) got = g_string_new(NULL);
    struct depend_list list;
    struct error err = { 0 };

    if (depend_parse(&list, depends[_i].text, &err) < 0) {
        ck_assert_ptr_null(depends[_i].want);
        ck_assert_int_eq(err.pbs_code, 15056);
        return;
    }
    for (size_t i = 0; i < list.count; i++)
        g_string_append_printf(got, "%s %s %d;", list.terms[i].name,
                               list.terms[i].job ? list.terms[i].job : "-", list.terms[i].count);
    ck_assert_pstr_eq(got->str, depends[_i].want);
    depend_clear(&list);
}
END_TEST

SUITE("directives")
{
    tcase_add_loop_test(tc, accepts, 0, COUNT(accepted));
    tcase_add_loop_test(tc, refuses, 0, COUNT(refused));
    tcase_add_loop_test(tc, refuses_past_its_limits, 0, 3);
    tcase_add_loop_test(tc, reads_dates, 0, COUNT(dates));
    tcase_add_loop_test(tc, reads_array_ranges, 0, COUNT(ranges));
    tcase_add_loop_test(tc, reads_dependencies, 0, COUNT(depends));
}
