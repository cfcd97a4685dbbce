/* task_text.h - a job's -L as Torque's programs send and show it. */
#ifndef PBSGRID_ATTRIBUTES_TASK_TEXT_H
#define PBSGRID_ATTRIBUTES_TASK_TEXT_H

#include "batch/attributes/attribute_list.h"
#include "lib/script/tasks.h"

/* The form of lib/script/tasks.h, from that or from the lines that Torque's qsub sends. Free it. */
char *tasks_spell(const char *sent);

/* Appends what qstat shows: req_information.lprocs.0 and so on. */
void tasks_show(const char *text, struct attribute_list *out);

#endif
