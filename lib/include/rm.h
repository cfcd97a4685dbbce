/* rm.h - libtorque's client of a node's resource monitor, which answers queries such as "ncpus".
 *
 * Queries are gathered, and sent together when the first answer is asked for. A call that fails
 * gives -1 or NULL and sets pbs_errno, and *error too if it has that parameter. */
#ifndef PBS_RM_H
#define PBS_RM_H

#ifdef __cplusplus
extern "C" {
#endif

/* The socket of a transport that Torque no longer has. It is -1, and Maui links against it. */
extern int rpp_fd;

/* A stream to the monitor on host. Port 0 is the usual one, 15003. */
int openrm(char *host, unsigned int port);
int closerm(int stream);
int closerm_err(int *error, int stream);

/* Torque wants to be told how many queries follow. Here this only checks the stream. */
int begin_rm_req(int stream, int *error, int count);
/* Adds a query. Answers to earlier ones that were not read are dropped. */
int addreq(int stream, char *query);
int addreq_err(int stream, int *error, char *query);
/* Adds it to every open stream, and gives the number of those. */
int allreq(char *query);
/* Sends what every stream has gathered. */
int flushreq(void);
/* A stream with an answer to read, or -2 if none has. */
int activereq(void);

/* The next answer, for the caller to free. NULL, with pbs_errno 0, after the last. */
char *getreq(int stream);
char *getreq_err(int *error, int stream);
/* Whether an answer is "name=value", as at first, or the value alone. */
void fullresp(int full);

/* Has the monitor read a configuration file, or stop. */
int configrm(int stream, int *error, char *file);
int downrm(int *error, int stream);

/* The port of a service in the services database, else the fallback. */
unsigned int get_svrport(char *service, char *protocol, unsigned int fallback);

#ifdef __cplusplus
}
#endif

#endif
