/* statement.h - qmgr's language: COMMAND OBJECT [NAMES] [ATTRIBUTE [OP VALUE]],... */
#ifndef PBSGRID_QMGR_STATEMENT_H
#define PBSGRID_QMGR_STATEMENT_H

#include "lib/base/attributes.h"
#include "lib/include/pbs_ifl.h"

#include <stdbool.h>

/* These follow on from enum mgr_cmd. */
enum { VERB_HELP = MGR_CMD_ACTIVE + 1, VERB_QUIT, VERB_NONE };

/* No statement is about a job, so PBS Pro's resource takes that place. */
#define OBJECT_RESOURCE MGR_OBJ_JOB

struct statement {
    const char *text; /* borrowed; it goes on to the end of the line */
    size_t length;
    int verb; /* VERB_NONE for a blank or a comment */
    enum mgr_obj object;
    struct attribute_list names;
    /* Each entry's line is instead the offset in text at which a mistake in it is shown. */
    struct attribute_list attributes;
    /* The names are the statement's last word, which for a server may also be attributes. */
    bool names_last;

    /* After a failure: */
    const char *problem;
    bool word_refused; /* the problem is the word at mistake; else it is one of syntax there */
    size_t mistake;
};

/* Reads the statement at *line, and moves *line past it and its semicolon or comment. Returns
 * whether it is sound. Either way the caller clears it. */
bool statement_read(struct statement *statement, const char **line);

/* Takes the names for attributes instead. */
void statement_names_to_attributes(struct statement *statement);

void statement_clear(struct statement *statement);

/* "server", "queue", "node" or "resource". */
const char *object_word(enum mgr_obj object);

#endif
