/* mail.h - mail about jobs. There is none unless the system executes jobs and the server's
 * sendmail_path is set. Each letter goes to the outbox. */
#ifndef PBSGRID_EXECUTE_MAIL_H
#define PBSGRID_EXECUTE_MAIL_H

#include "server/state/system.h"

void mail_begun(struct system *system, const struct live_job *job);
void mail_finished(struct system *system, const struct live_job *job);
/* Of its last run, if it had any. */
void mail_copy_failures(struct system *system, const struct live_job *job);

#endif
