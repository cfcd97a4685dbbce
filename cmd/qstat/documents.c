/* qstat -x, and -F json for queues and servers: one document for all the operands. */
#include "cmd/qstat/formats.h"

#include "cmd/common/json_output.h"
#include "cmd/common/status.h"
#include "cmd/common/xml_output.h"

static void begin_xml(struct view *view, int connection)
{
    (void)view;
    (void)connection;
    xml_output_begin(true);
}

static void print_xml(struct view *view, const struct batch_status *object)
{
    if (view->kind == MGR_OBJ_JOB)
        xml_output_object(object, "Job", "Job_Id");
    else
        xml_output_object(object, view->kind == MGR_OBJ_QUEUE ? "Queue" : "Server", "name");
}

static void end_xml(struct view *view)
{
    (void)view;
    xml_output_end();
}

const struct format format_xml = { .begin = begin_xml, .print = print_xml, .end = end_xml };

static void begin_json(struct view *view, int connection)
{
    view->objects = json_output_begin(connection, view->kind == MGR_OBJ_QUEUE ? "Queue" : "Server");
}

static void print_json(struct view *view, const struct batch_status *object)
{
    json_put(view->objects, object->name, json_attributes(object));
}

static void end_json(struct view *view)
{
    (void)view;
    json_output_end();
}

const struct format format_json = { .begin = begin_json, .print = print_json, .end = end_json };
