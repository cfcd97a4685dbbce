/* folder_choice.h - which of the start folder's subfolders a private folder has as real folders.
 *
 * That costs a link for each file, so the others are symbolic links. Those serve every path through
 * them, but "cp -r" or "tar" of the bare name would take the link for the folder. */
#ifndef PBSGRID_MOM_FOLDER_CHOICE_H
#define PBSGRID_MOM_FOLDER_CHOICE_H

#include "mom/run.h"

struct folder_choice;

/* It borrows the run. */
struct folder_choice *folder_choice_create(const struct run *run);
void folder_choice_destroy(struct folder_choice *choice);

/* Whether links to its files can be made, and would disturb no system. */
bool folder_choice_allows(const struct folder_choice *choice, const char *path);

/* Whether its whole tree is worth that. Each question uses up some of the run's allowance. */
bool folder_choice_affords(struct folder_choice *choice, const char *path);

#endif
