#include "cmd/common/examples.h"

#include <string.h>

#define EXAMPLE "Example:\n  "

static const struct {
    const char *name, *text;
} examples[] = {
    { "momctl", EXAMPLE "momctl -q loadave -q ncpus" },
    { "pbs_mom", EXAMPLE "pbsgrid up --execute" },
    { "pbs_prterun", EXAMPLE "mpirun -hostfile $PBS_NODEFILE ./program" },
    { "pbs_ralter", EXAMPLE "pbs_ralter -D 3:00:00 R12" },
    { "pbs_rdel", EXAMPLE "pbs_rdel R12" },
    { "pbs_rstat", EXAMPLE "pbs_rstat -f R12" },
    { "pbs_rsub", EXAMPLE "pbs_rsub -I 1 -R 1400 -D 2:00:00 -l select=2:ncpus=4" },
    { "pbs_server", EXAMPLE "pbs_server --dir ~/test-grid --clock manual" },
    { "pbs_tls", EXAMPLE "pbsgrid up --tls 0.0.0.0:15443" },
    { "pbs_tmrsh", EXAMPLE "pbs_tmrsh north02 'echo $PBS_NODENUM'" },
    { "pbsdsh", EXAMPLE "pbsdsh -u hostname" },
    { "pbsgrid",
      EXAMPLE "pbsgrid with --clock manual -- sh -c 'qsub job.pbs; pbsgrid clock drain; qstat'" },
    { "pbsgrid add", EXAMPLE "pbsgrid add new-site.xml" },
    { "pbsgrid analyze", EXAMPLE "pbsgrid analyze montage.json" },
    { "pbsgrid audit", EXAMPLE "pbsgrid audit today" },
    { "pbsgrid certify", EXAMPLE "pbsgrid certify --valid 30d laptop.pem" },
    { "pbsgrid clock", EXAMPLE "pbsgrid clock advance 2h" },
    { "pbsgrid compare",
      EXAMPLE "pbsgrid compare accounting/ --discipline easy,fcfs --order fifo,sjf" },
    { "pbsgrid connect", EXAMPLE "pbsgrid connect head.example.org:15443 laptop.pem" },
    { "pbsgrid disrupt", EXAMPLE "pbsgrid disrupt submit --times 2" },
    { "pbsgrid down", EXAMPLE "pbsgrid down --dir ~/test-grid" },
    { "pbsgrid web", EXAMPLE "pbsgrid web --port 8080" },
    { "pbsgrid explain", EXAMPLE "pbsgrid explain 12" },
    { "pbsgrid fail", EXAMPLE "pbsgrid fail --status 3 12" },
    { "pbsgrid forecast", EXAMPLE "pbsgrid forecast next.pbs" },
    { "pbsgrid generate", EXAMPLE "pbsgrid generate --out study --sites 8 --jobs 1000" },
    { "pbsgrid import", EXAMPLE "pbsnodes -a | pbsgrid import - > grid.xml" },
    { "pbsgrid join", EXAMPLE "pbsgrid join head.example.org:15443 n1.pem --node n1" },
    { "pbsgrid partner", EXAMPLE "pbsgrid partner big.example.org:15002 front.pem" },
    { "pbsgrid place", EXAMPLE "pbsgrid place job.pbs" },
    { "pbsgrid policies", EXAMPLE "pbsgrid policies" },
    { "pbsgrid replay", EXAMPLE "pbsgrid replay accounting/ --discipline fcfs --out today" },
    { "pbsgrid report", EXAMPLE "pbsgrid report today" },
    { "pbsgrid requeue", EXAMPLE "pbsgrid requeue 12" },
    { "pbsgrid set", EXAMPLE "pbsgrid set node north01 down" },
    { "pbsgrid size", EXAMPLE "pbsgrid size accounting/ --target p90_wait=1h" },
    { "pbsgrid status", EXAMPLE "pbsgrid status --json" },
    { "pbsgrid submit", EXAMPLE "pbsgrid submit montage.json" },
    { "pbsgrid up", EXAMPLE "pbsgrid up --grid grid.xml --clock 60" },
    { "pbsgrid wait", EXAMPLE "pbsgrid wait --timeout 5m --exit-status 12" },
    { "pbsgrid with", EXAMPLE "pbsgrid with --execute -- pytest" },
    { "pbsnodes", EXAMPLE "pbsnodes -o north01" },
    { "pbspart", EXAMPLE "echo hello | pbspart send 1" },
    { "qalter", EXAMPLE "qalter -l walltime=2:00:00 12" },
    { "qchkpt", EXAMPLE "qchkpt 12" },
    { "qdel", EXAMPLE "qdel 12 13" },
    { "qdisable", EXAMPLE "qdisable batch" },
    { "qenable", EXAMPLE "qenable batch" },
    { "qhold", EXAMPLE "qhold 12" },
    { "qmgr", EXAMPLE "qmgr -c \"set queue batch max_running = 4\"" },
    { "qmove", EXAMPLE "qmove long 12" },
    { "qmsg", EXAMPLE "qmsg -O \"the disk is nearly full\" 12" },
    { "qorder", EXAMPLE "qorder 12 13" },
    { "qrerun", EXAMPLE "qrerun 12" },
    { "qrls", EXAMPLE "qrls 12" },
    { "qrun", EXAMPLE "qrun 12" },
    { "qselect", EXAMPLE "qselect -s QH -l walltime.gt.1:00:00" },
    { "qsig", EXAMPLE "qsig -s USR1 12" },
    { "qstart", EXAMPLE "qstart batch" },
    { "qstat", EXAMPLE "qstat -f 12" },
    { "qstop", EXAMPLE "qstop batch" },
    { "qsub", EXAMPLE "qsub -l nodes=2:ppn=8,walltime=1:00:00 job.pbs" },
    { "qterm", EXAMPLE "qterm" },
    { "tracejob", EXAMPLE "tracejob -n 7 12" },
    { "trqauthd", EXAMPLE "pbsgrid up --port 15001 && trqauthd" },
};

const char *command_example(const char *name)
{
    for (size_t i = 0; i < sizeof examples / sizeof *examples; i++)
        if (strcmp(examples[i].name, name) == 0)
            return examples[i].text;
    return "";
}
