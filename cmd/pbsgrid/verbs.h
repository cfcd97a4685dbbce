/* verbs.h - the verbs of pbsgrid. Each gets its own name as argv[0], and returns the exit status.
 */
#ifndef PBSGRID_VERBS_H
#define PBSGRID_VERBS_H

#include "cmd/pbsgrid/verb.h"

int verb_replay(int argc, char **argv);
int verb_place(int argc, char **argv);
int verb_compare(int argc, char **argv);
int verb_size(int argc, char **argv);
int verb_analyze(int argc, char **argv);
int verb_report(int argc, char **argv);
int verb_audit(int argc, char **argv);
int verb_generate(int argc, char **argv);
int verb_policies(int argc, char **argv);
int verb_import(int argc, char **argv);
int verb_up(int argc, char **argv);
int verb_down(int argc, char **argv);
int verb_status(int argc, char **argv);
int verb_explain(int argc, char **argv);
int verb_forecast(int argc, char **argv);
int verb_web(int argc, char **argv);
int verb_with(int argc, char **argv);
int verb_submit(int argc, char **argv);
int verb_clock(int argc, char **argv);
int verb_wait(int argc, char **argv);
int verb_fail_jobs(int argc, char **argv);
int verb_requeue(int argc, char **argv);
int verb_disrupt(int argc, char **argv);
int verb_set(int argc, char **argv);
/* certify, connect and join, which another program does. */
int verb_tls(int argc, char **argv);
int verb_add(int argc, char **argv);

#endif
