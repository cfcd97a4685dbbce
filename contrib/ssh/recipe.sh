#!/bin/sh
# pbsgrid with --execute -- contrib/ssh/with-sshd contrib/ssh/recipe.sh
# Snakemake as on a workstation that shares its files with the cluster, and has no PBS commands.
set -eu
here=$(dirname -- "$(realpath -- "$0")")
login="ssh -F '$PBS_SSH_CONFIG' login"

# Snakemake puts the path of a job's script last, and a job's id last in the status command.
env -u PBSGRID_DIR -u BASH_ENV PATH=/usr/bin:/bin CI=true \
    snakemake --snakefile "$here/../snakemake/Snakefile" --jobs 3 --cores 6 --scheduler greedy \
    --cluster "$login qsub -N {rule} -l nodes=1:ppn={threads},walltime=10:00" \
    --cluster-status "$login python3 '$here/../snakemake/status.py'" \
    --max-status-checks-per-second 100 >&2
cat squares.txt
