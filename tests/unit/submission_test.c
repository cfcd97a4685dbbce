#include "batch/request/submission.h"
#include "engine/engine.h"
#include "gridfile/grid_file.h"
#include "lib/script/directives.h"
#include "tests/unit/runner.h"

#include <string.h>

#define NOW (100 * SECOND)
#define EPOCH (1000 * SECOND)

static const char grid[] =
    "<grid name='test'>"
    "<site name='a'><nodes count='4' cores='8' memory='32gb' properties='ib'/>"
    "<storage name='a-disk'/></site>"
    "<site name='b'><nodes count='2' cores='4' memory='64gb' gpus='2' arch='arm'/>"
    "<storage name='b-disk'/></site>"
    "<link from='a' to='b'/><file name='/known' size='3gb' at='b-disk'/></grid>";

static struct topology *topology;
static struct engine *engine;
static struct job_request request;
static struct submission submission;
static struct error err;

static void discard(const struct record *record, void *context)
{
    (void)record;
    (void)context;
}

static void set_up(void)
{
    struct grid_options options;

    engine_options_init(&options);
    topology = grid_file_parse(grid, "grid", NULL, &err);
    ck_assert_msg(topology, "%s", err.message);
    engine = engine_create(topology, &options, NOW, (struct record_sink){ discard, NULL }, &err);
    ck_assert_msg(engine, "%s", err.message);
}

static void tear_down(void)
{
    submission_clear(&submission);
    job_request_clear(&request);
    engine_destroy(engine);
    topology_destroy(topology);
}

static int64_t file_size(const char *path, void *data)
{
    (void)data;
    return strcmp(path, "/home/real") == 0 ? 42 : SIZE_UNKNOWN;
}

/* A semicolon starts another directive. */
static int build(const char *options, bool lenient)
{
    const struct submission_context context = { .topology = topology,
                                                .grid = engine_grid(engine),
                                                .now = NOW,
                                                .epoch = EPOCH,
                                                .lenient = lenient,
                                                .file_size = file_size };
    g_autoptr(GString) script = g_string_new("#PBS ");

    g_string_append(script, options);
    g_string_replace(script, ";", "\n#PBS ", 0);
    ck_assert_msg(directives_read(&request, script->str, &err) == 0, "%s", err.message);
    return submission_build(&submission, &request.attributes, &context, &err);
}

static char *describe_shape(const struct shape *shape)
{
    static const char *const arrangements[] = { "free", "nodes", "scatter", "pack" };
    GString *text = g_string_new(arrangements[shape->arrangement]);

    if (shape->exclusive)
        g_string_append(text, " excl");
    for (int32_t i = 0; i < shape->chunk_count; i++) {
        const struct chunk *chunk = &shape->chunks[i];

        g_string_append_printf(text, " %dx%d", chunk->count, chunk->cores);
        if (chunk->per_node)
            g_string_append_printf(text, "/%d", chunk->per_node);
        if (chunk->gpus)
            g_string_append_printf(text, ":%dgpu", chunk->gpus);
        if (chunk->memory)
            g_string_append_printf(text, ":%s", format_size(chunk->memory).text);
        if (chunk->properties)
            g_string_append_printf(text, ":%s", chunk->properties);
    }
    return g_string_free(text, false);
}

static const struct {
    const char *options, *shape, *note;
    int32_t strict_code;
} shapes[] = {
    { "-N plain", "free 1x1", NULL, 0 },
    { "-l nodes=2:ppn=4:ib+1,mem=9gb", "nodes 2x4:4gb:ib 1x1:1gb", NULL, 0 },
    { "-l nodes=2:ppn=4,pmem=2gb,mem=2gb", "nodes 2x4:8gb", NULL, 0 },
    { "-l nodes=b:ppn=2,gpus=1 -n", "nodes excl 1x2:1gpu:b", NULL, 0 },
    { "-l nodes=2#excl,feature=ib", "nodes excl 2x1:ib", NULL, 0 },
    { "-l nodes=1:gpus=1:exclusive_process", "nodes 1x1:1gpu", NULL, 0 },
    { "-l nodes=1:gpus=1:reseterr:SHARED", "nodes 1x1:1gpu", "GPU mode shared", 0 },
    { "-l ncpus=4:gpus=1", "free 1x4:1gpu", NULL, 0 },
    { "-l procs=2,gpus=1:exclusive_process", "free 1x1:1gpu 1x1", NULL, 15016 },
    { "-l procs=", "free 1x1", "procs= ignored", 15016 },
    { "-l nodes=2:ppn=2,procs=20", "free 2x2/1 20x1", NULL, 0 },
    { "-l mppwidth=5,mppnppn=2,mppdepth=3,mppmem=3gb", "scatter 2x6:6gb 1x3:3gb", NULL, 0 },
    { "-l mppwidth=4,mppdepth=2", "free 4x2", NULL, 0 },
    { "-l size=12", "free 12x1", NULL, 0 },
    { "-L tasks=4:lprocs=7:memory=4gb:usecores", "free 4x7:4gb", NULL, 0 },
    { "-L tasks=1:gpus=2:reseterr:exclusive_process; -L tasks=2:memory=1024:feature=arm",
      "free 1x1:2gpu 2x1:1mb:arm", NULL, 0 },
    { "-L tasks=6:maxtpn=2:place=core=3", "free 6x3/2", NULL, 0 },
    { "-L tasks=2:lprocs=2:place=node", "scatter excl 2x2", NULL, 0 },
    { "-L tasks=2:lprocs=all:place=node", "scatter excl 2x8", NULL, 0 },
    { "-L tasks=2:lprocs=all:place=node:gpus=1", "scatter excl 2x4:1gpu", NULL, 0 },
    { "-L tasks=1:place=node -L tasks=3", "free 1x8/1 3x1", NULL, 0 },
    { "-L tasks=2:place=socket", "free 2x1", "place=socket ignored", 0 },
    { "-L tasks=2 -l nodes=3", "free 2x1", "nodes=3 ignored: -L tasks=2 decides", 0 },
    { "-l ncpus=8,mem=1gb -W x=NACCESSPOLICY:SINGLEJOB", "free excl 1x8:1gb", NULL, 0 },
    { "-l procs=5,tpn=2,mem=5gb", "scatter 2x2:2gb 1x1:1gb", NULL, 0 },
    { "-l nodes=4 -W x=TPN:2+", "free 2x2", NULL, 0 },
    { "-l nodes=2:ppn=2+1,tpn=2", "nodes 2x2 1x1", "tpn=2 ignored", 0 },
    { "-l nodes=1:ppn=2 -W x=GRES:gpu@2", "nodes 1x2:2gpu", NULL, 0 },
    { "-l gres=ib%matlab+2", "free 1x1:ib", "gres matlab ignored", 0 },
    { "-l hostlist=b01+elsewhere", "free 1x1:one of b01", NULL, 0 },
    { "-l hostlist=x[1-4]", "free 1x1", "none of those nodes", 0 },
    { "-l nodes=2,hostlist=b01*", "nodes 2x1", "those hosts alone", 0 },
    { "-W x=EXCLUDENODES:b01", "free 1x1:not b01", NULL, 0 },
    { "-W x=QOS:high", "free 1x1", "x=QOS:high ignored", 0 },
    { "-l nodes=2,vmem=4gb", "nodes 2x1:2gb", NULL, 0 },
    { "-l ncpus=2,pvmem=1gb", "free 1x2:2gb", NULL, 0 },
    { "-l select=2:vmem=1gb", "free 2x1:1gb", NULL, 0 },
    { "-l vmem=1tb", "free 1x1", "virtual memory ignored", 0 },
    { "-l mem=1gb,vmem=4gb", "free 1x1:1gb", NULL, 0 },
    { "-l ncpus=4,ngpus=2,arch=arm", "free 1x4:2gpu:arm", NULL, 0 },
    { "-l procs=5,gpus=2", "free 2x1:1gpu 3x1", NULL, 0 },
    { "-l mppwidth=32", "free 32x1", NULL, 0 },
    { "-l select=2:ncpus=4:mpiprocs=4:mem=8gb+ncpus=2,place=scatter:excl",
      "scatter excl 2x4:8gb 1x2", NULL, 0 },
    { "-l select=2:mpiprocs=3:net=ib,place=pack", "pack 2x3:ib", NULL, 0 },
    { "-l select=1:ngpus=2:model=x", "free 1x1:2gpu", "model=x ignored", 0 },
    { "-l select=1:mem=1gb,mem=2gb", "free 1x1:1gb", "mem=2gb ignored", 0 },
    { "-l ncpus=3,nodes=2", "nodes 2x1", "ncpus=3 ignored: nodes=2 decides", 0 },
    { "-l nodes=2,select=1", "nodes 2x1", "select=1 ignored: nodes=2 decides", 0 },
    { "-l qos=fast", "free 1x1", "qos=fast ignored", 0 },
    { "-l host=far", "free 1x1", "host far ignored", 0 },
    { "-l ncpus=20", "free 20x1", "spread over several nodes", 15038 },
    { "-l nodes=1:far:ib", "nodes 1x1:ib", "property far ignored", 15038 },
    { "-l nodes=x1:ppn=2+x2:ppn=2", "scatter 1x2 1x2", "host x1 ignored", 15038 },
    { "-l select=1:host=far", "free 1x1", "host far ignored", 15038 },
    { "-l nodes=1:ppn=2:mem=4096MB", "nodes 1x2:4gb", NULL, 15038 },
    { "-l wd", "free 1x1", "wd=true ignored", 15037 },
    { "-W block=true", "free 1x1", NULL, 0 },
    { "-W colour=red", "free 1x1", "colour=red ignored", 15002 },
    { "-l origin=far", "free 1x1", "origin site far ignored", 15016 },
    { "-l walltime=1h", "free 1x1", NULL, 15016 },
    { "-l mem=1.5gb", "free 1x1:1536mb", NULL, 15016 },
};

START_TEST(lenient_shape)
{
    ck_assert_msg(build(shapes[_i].options, true) == 0, "%s", err.message);

    g_autofree char *shape = describe_shape(submission.spec.shape);

    ck_assert_str_eq(shape, shapes[_i].shape);
    ck_assert_int_eq(submission.notes.count > 0, shapes[_i].note != NULL);
    if (shapes[_i].note) {
        ck_assert_msg(strstr(submission.notes.items[0].text, shapes[_i].note), "%s",
                      submission.notes.items[0].text);
        ck_assert_int_eq(submission.notes.items[0].line, 1);
    }
}
END_TEST

START_TEST(strict_verdict)
{
    ck_assert_int_eq(build(shapes[_i].options, false) < 0 ? err.pbs_code : 0,
                     shapes[_i].strict_code);
}
END_TEST

static const struct {
    const char *options;
    int32_t code, line;
    const char *cause;
} refusals[] = {
    { "-N a; -l nodes=5", 15038, 2, "cannot locate feasible nodes" },
    { "-l nodes=1:ppn=9; -l mem=1gb", 15038, 1, "cannot locate feasible nodes" },
    { "-l nodes=1; -l mem=65gb", 15038, 2, "cannot locate feasible nodes" },
    { "-N a; -l ngpus=3", 15038, 2, "cannot locate feasible nodes" },
    { "-l nodes=1:a:b", 15038, 1, "pinned to both a and b" },
    { "-l select=1000000000:ncpus=1000000000", 15038, 1, "at most" },
    { "-N a; -L tasks=7:maxtpn=1", 15038, 2, "needs 7 suitable nodes" },
    { "-L tasks=2000000000:lprocs=2000000000", 15038, 1, "at most" },
    { "-l mppwidth=1000000000,mppdepth=9", 15038, 1, "at most" },
    { "-l nodes=1:gpus=1:prohibited", 15016, 1, "prohibited" },
    { "-W req_information=tasks=0", 15016, 1, "task_count" },
    { "-l nodes=0", 15131, 1, "node count" },
    { "-l nodes=1:ppn=0", 15131, 1, "ppn" },
    { "-l select=0", 15016, 1, "chunk count" },
    { "-l select=1+", 15016, 1, "nothing beside it" },
    { "-l procs=0", 15016, 1, "from 1" },
    { "-N a; -l place=anywhere", 15016, 2, "anywhere" },
    { "-W Priority=high", 15016, 1, "Priority" },
};

START_TEST(refused_in_both_modes)
{
    const int row = _i / 2;

    ck_assert_int_eq(build(refusals[row].options, _i % 2), -1);
    ck_assert_int_eq(err.pbs_code, refusals[row].code);
    ck_assert_int_eq(submission.error_line, refusals[row].line);
    ck_assert_msg(strstr(err.message, refusals[row].cause), "%s", err.message);
}
END_TEST

START_TEST(defaults)
{
    ck_assert_int_eq(build("-N a", false), 0);
    ck_assert(submission.default_walltime && !submission.spec.held);
    ck_assert_int_eq(submission.spec.walltime, HOUR);
    ck_assert_int_eq(submission.spec.runtime, HOUR);
    ck_assert_int_eq(submission.spec.deadline, NEVER);
    ck_assert_int_eq(submission.spec.submit, NOW);
}
END_TEST

START_TEST(times_and_standing)
{
    ck_assert_int_eq(
        build("-l walltime=2:00,runtime=90s,deadline=1h,origin=b -h -p -7 -W Execution_Time=1500",
              false),
        0);
    ck_assert(!submission.default_walltime && submission.spec.held);
    ck_assert_int_eq(submission.spec.walltime, 2 * MINUTE);
    ck_assert_int_eq(submission.spec.runtime, 90 * SECOND);
    ck_assert_int_eq(submission.spec.deadline, NOW + HOUR);
    ck_assert_int_eq(submission.spec.not_before, 500 * SECOND);
    ck_assert_int_eq(submission.spec.origin, 1);
    ck_assert_int_eq(submission.spec.priority, -7);
}
END_TEST

START_TEST(staged_files)
{
    const struct job_spec *spec = &submission.spec;

    ck_assert_int_eq(build("-w /home -W stagein=x@far:/known,y@b:real,z@far:/known;"
                           "-W stageout=o@far:out*,p@b:/known",
                           false),
                     0);
    ck_assert_int_eq(spec->input_count, 2);
    ck_assert_int_eq(spec->inputs[0].size, INT64_C(3) << 30);
    ck_assert_int_eq(spec->inputs[0].site, NONE);
    ck_assert_int_eq(spec->inputs[1].size, 42);
    ck_assert_int_eq(spec->inputs[1].site, 1);
    ck_assert_int_eq(spec->output_count, 2);
    ck_assert_str_eq(spec->outputs[0].name, "out*");
    ck_assert_int_eq(spec->outputs[0].size, DEFAULT_FILE_SIZE);
    ck_assert_int_eq(spec->outputs[0].site, 0);
    ck_assert_int_eq(spec->outputs[1].site, 1);
    ck_assert_int_eq(submission.notes.count, 1);
    ck_assert(!submission.notes.items[0].ignored && submission.notes.items[0].line == 2);
}
END_TEST

SUITE("submission")
{
    tcase_add_checked_fixture(tc, set_up, tear_down);
    tcase_add_loop_test(tc, lenient_shape, 0, COUNT(shapes));
    tcase_add_loop_test(tc, strict_verdict, 0, COUNT(shapes));
    tcase_add_loop_test(tc, refused_in_both_modes, 0, 2 * COUNT(refusals));
    tcase_add_test(tc, defaults);
    tcase_add_test(tc, times_and_standing);
    tcase_add_test(tc, staged_files);
}
