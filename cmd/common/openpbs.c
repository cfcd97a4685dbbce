#include "cmd/common/openpbs.h"

#include <stdio.h>
#include <string.h>

/* OpenPBS's number for any failure to connect. */
#define OUTAGE 15010

#define VERSION_LINE(name) "       " name " --version\n"
#define PLAIN(name, options, operands) \
    { \
        name, options, "usage: " name " " operands "\n" VERSION_LINE(name), 2 \
    }

static const struct openpbs_command commands[] = {
    { "pbsnodes", ":acC:D:F:HjlLoqrs:Sv",
      "usage:\tpbsnodes [-{o|r}][-C comment][-s server] host host ...\n"
      "\tpbsnodes -l [-s server]\n"
      "\tpbsnodes [-s server] -v vnode vnode ...\n"
      "\tpbsnodes -a[v][S[j][L]][-F format][-D delim][-s server]\n"
      "\tpbsnodes -[H][S[j][L]][-F format][-D delim] host host ...\n"
      "\tpbsnodes --version\n\n",
      1 },
    PLAIN("qalter", ":a:A:c:e:h:j:k:l:m:M:N:o:p:P:r:R:S:u:W:",
          "[-a date_time] [-A account_string] [-c interval] [-e path]\n"
          "\t[-h hold_list] [-j y|n] [-k keep] [-l resource_list]\n"
          "\t[-m mail_options] [-M user_list] [-N jobname] [-o path] [-p priority]\n"
          "\t[-R o|e|oe] [-r y|n] [-S path] [-u user_list] [-W dependency_list]\n"
          "\t[-P project_name] job_identifier..."),
    { "qdel", ":W:x",
      "usage:\n\tqdel [-W force|suppress_email=X] [-x] job_identifier...\n\tqdel --version\n", 2 },
    PLAIN("qhold", ":h:", "[-h hold_list] job_identifier..."),
    PLAIN("qmove", ":", "destination job_identifier..."),
    PLAIN("qmsg", ":EO", "[-O] [-E] msg_string job_identifier..."),
    PLAIN("qorder", ":", "job_identifier job_identifier"),
    PLAIN("qrerun", ":W:", "[-W force] job_identifier..."),
    PLAIN("qrls", ":h:", "[-h hold_list] job_identifier..."),
    PLAIN("qselect", ":a:A:c:h:HJl:N:p:P:q:r:s:t:Tu:x",
          "[-a [op]date_time] [-A account_string] [-c [op]interval]\n"
          "\t[-h hold_list] [-H] [-J] [-l resource_list] [-N name] [-p [op]priority]\n"
          "\t[-q destination] [-r y|n] [-s states] [-t subopt[op]date_time] [-T] "
          "[-P project_name]\n"
          "\t[-x] [-u user_name]"),
    PLAIN("qsig", ":s:", "[-s signal] job_identifier..."),
    { "qstat", ":1aBD:EfF:GHiJMnpqQrstTu:wx",
      "usage: \n"
      "qstat [-f] [-J] [-p] [-t] [-x] [-E] [-F format | -w] [-D delim] "
      "[ job_identifier... | destination... ]\n"
      "qstat [-a|-i|-r|-H|-T] [-J] [-t] [-u user] [-n] [-s] [-G|-M] [-1] [-w]\n"
      "\t[ job_identifier... | destination... ]\n"
      "qstat -Q [-f] [-F format] [-D delim] [ destination... ]\n"
      "qstat -q [-G|-M] [ destination... ]\n"
      "qstat -B [-f] [-F format] [-D delim] [ server_name... ]\n"
      "qstat --version\n",
      2 },
    PLAIN("qsub", ":",
          "[-a date_time] [-A account_string] [-c interval]\n"
          "\t[-C directive_prefix] [-e path] [-f ] [-h ] [-I [-X]] [-j oe|eo] [-J X-Y[:Z]]\n"
          "\t[-k keep] [-l resource_list] [-m mail_options] [-M user_list]\n"
          "\t[-N jobname] [-o path] [-p priority] [-P project] [-q queue] [-r y|n]\n"
          "\t[-R o|e|oe] [-S path] [-u user_list] [-W otherattributes=value...]\n"
          "\t[-v variable_list] [-V ] [-z] [script | -- command [arg1 ...]]"),
};

const struct openpbs_command *openpbs_command_find(const char *name)
{
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++)
        if (strcmp(commands[i].name, name) == 0)
            return &commands[i];
    return NULL;
}

char *openpbs_outage_text(const char *command, const char *server)
{
    char *text;
    int length;

    if (strcmp(command, "qdel") == 0)
        length = asprintf(&text, "Couldn't connect to cluster: %s", server);
    else if (strcmp(command, "pbsnodes") == 0)
        length = asprintf(&text, "pbsnodes: cannot connect to server %s, error=%d", server, OUTAGE);
    else
        length =
            asprintf(&text, "%s: cannot connect to server %s (errno=%d)", command, server, OUTAGE);
    return length < 0 ? NULL : text;
}

int openpbs_outage_status(const char *command)
{
    if (strcmp(command, "qstat") == 0)
        return 255;
    return strcmp(command, "pbsnodes") == 0 ? 1 : OUTAGE % 256;
}
