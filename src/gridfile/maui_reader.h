/* maui_reader.h - what the parts of the reader of maui.cfg share. */
#ifndef PBSGRID_GRIDFILE_MAUI_READER_H
#define PBSGRID_GRIDFILE_MAUI_READER_H

#include "gridfile/maui_config.h"
#include "gridfile/policy_fields.h"

struct maui_reader {
    struct maui_config *config;
    int64_t line;
    GHashTable *named;    /* what config->left_out has */
    GHashTable *standing; /* a name -> its reservation so far */
    GPtrArray *standing_in_order;
    struct error *err;
};

/* Names something as left out, unless it is named already. Returns 0. */
int maui_leave_out(struct maui_reader *reader, const char *format, ...) G_GNUC_PRINTF(2, 3);

const struct field *maui_field(const struct field *fields, const char *name); /* or NULL */

/* Takes the KEY=value words of a line for kind[index]. Returns 1 for a kind that has none. */
int maui_read_keys(struct maui_reader *reader, const char *kind, const char *index,
                   const char *words);
void maui_standing_free(gpointer pointer); /* an item of standing_in_order */
/* After the last line. */
void maui_finish_keys(struct maui_reader *reader);

#endif
