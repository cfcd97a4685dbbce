/* A program of tm.h, for a job of two nodes with two slots each. It exits with 0 if all is well. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tm.h>

#define EXPECT(actual, wanted) expect((long)(actual), (long)(wanted), __LINE__)

static tm_event_t event;

static void expect(long actual, long wanted, int line)
{
    if (actual == wanted)
        return;
    fprintf(stderr, "line %d: %ld is not %ld\n", line, actual, wanted);
    exit(1);
}

/* Gives the result of the request that was sent with that result. */
static int finish(int sent)
{
    tm_event_t polled;
    int error;

    EXPECT(sent, TM_SUCCESS);
    EXPECT(tm_poll(TM_NULL_EVENT, &polled, TM_POLL_WAIT, &error), TM_SUCCESS);
    EXPECT(polled, event);
    return error;
}

static tm_task_id spawn(char *command, tm_node_id node)
{
    char *words[] = { "sh", "-c", command, "" };
    char *variables[] = { "GIVEN=a b", "PBS_TASKNUM=forged", NULL };
    tm_task_id task;

    EXPECT(finish(tm_spawn(4, words, variables, node, &task, &event)), TM_SUCCESS);
    return task;
}

static int await(tm_task_id task)
{
    int status;

    EXPECT(finish(tm_obit(task, &status, &event)), TM_SUCCESS);
    return status;
}

static void be_a_child(const struct tm_roots *roots)
{
    char text[4] = "";
    int size;

    EXPECT(finish(tm_subscribe(roots->tm_parent, "word", text, 3, &size, &event)), TM_SUCCESS);
    EXPECT(strcmp(text, "hel") == 0 && size == 5, 1);
    EXPECT(finish(tm_publish("answer", "4\0002", 3, &event)), TM_SUCCESS);
}

static void try_data(void)
{
    char text[1024];
    int size;

    EXPECT(finish(tm_publish("word", "hello", 5, &event)), TM_SUCCESS);

    const tm_task_id child = spawn("exec ./task_user", 1);
    EXPECT(await(child), 0);
    EXPECT(finish(tm_subscribe(child, "answer", text, sizeof text, &size, &event)), TM_SUCCESS);
    EXPECT(size == 3 && memcmp(text, "4\0002", 3) == 0, 1);
    EXPECT(finish(tm_subscribe(child, "other", text, sizeof text, &size, &event)), TM_ENOTFOUND);
    EXPECT(finish(tm_rescinfo(3, text, sizeof text, &event)), TM_SUCCESS);
    EXPECT(strncmp(text, "Linux ", 6) == 0 && strstr(text, "nodes=2:ppn=2"), 1);
}

static void try_signal(void)
{
    const tm_task_id task = spawn("exec sleep 1000", 2);
    tm_event_t obit;
    tm_event_t polled;
    int status;
    int error;

    EXPECT(tm_obit(task, &status, &obit), TM_SUCCESS);
    EXPECT(tm_poll(TM_NULL_EVENT, &polled, TM_POLL_NOWAIT, &error), TM_SUCCESS);
    EXPECT(polled, TM_NULL_EVENT);
    EXPECT(finish(tm_kill(task, SIGTERM, &event)), TM_SUCCESS);
    event = obit;
    EXPECT(finish(TM_SUCCESS), TM_SUCCESS);
    EXPECT(status, 256 + SIGTERM);
    EXPECT(await(task), 256 + SIGTERM);
}

static void try_tasks(void)
{
    const tm_task_id first =
        spawn("echo $PBS_NODENUM $PBS_VNODENUM $PBS_TASKNUM $PBS_JOBID $GIVEN; cat; exit 7", 3);
    char *missing[] = { "no-such-program" };
    tm_task_id tasks[1];
    tm_node_id node;
    int count;

    EXPECT(await(first), 7);
    EXPECT(tm_atnode(first, &node) == TM_SUCCESS && node == 3, 1);
    try_signal();
    EXPECT(finish(tm_taskinfo(2, tasks, 1, &count, &event)), TM_SUCCESS);
    EXPECT(count == 2 && tasks[0] == first, 1);
    EXPECT(finish(tm_spawn(1, missing, NULL, 0, tasks, &event)), TM_SUCCESS);
    EXPECT(await(tasks[0]), 254);
    EXPECT(finish(tm_spawn(1, missing, NULL, 4, tasks, &event)), TM_ENOTFOUND);
    EXPECT(tm_spawn(0, missing, NULL, 0, tasks, &event), TM_ENOTFOUND);
    EXPECT(tm_kill(999, SIGTERM, &event), TM_ENOTFOUND);
}

int main(void)
{
    struct tm_roots roots;
    tm_node_id *nodes;
    int number;

    EXPECT(tm_nodeinfo(&nodes, &number), TM_BADINIT);
    EXPECT(tm_init(NULL, &roots), TM_SUCCESS);
    EXPECT(tm_init(NULL, &roots), TM_BADINIT);
    EXPECT(tm_nodeinfo(&nodes, &number), TM_SUCCESS);
    EXPECT(number == 4 && roots.tm_nnodes == 4 && nodes[3] == 3, 1);
    free(nodes);
    EXPECT(tm_poll(TM_NULL_EVENT, &event, TM_POLL_WAIT, &number), TM_ENOTFOUND);
    EXPECT(tm_poll(1, &event, TM_POLL_WAIT, &number), TM_ENOTIMPLEMENTED);
    EXPECT(tm_notify(SIGUSR1), TM_ENOTIMPLEMENTED);
    if (roots.tm_parent == TM_NULL_TASK) {
        try_tasks();
        try_data();
    } else {
        be_a_child(&roots);
    }
    return tm_finalize();
}
