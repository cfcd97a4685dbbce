"""pbsgrid with [--dialect openpbs] --execute -- python3 contrib/dask/recipe.py"""
import os

from dask_jobqueue import PBSCluster
from distributed import Client


def square(n: int) -> str:
    return f"{n * n} {os.environ['PBS_JOBID']}"


def main() -> None:
    # Jobs run on this machine, so the scheduler need only listen on loopback.
    with PBSCluster(cores=2, processes=1, memory="500MB", walltime="00:10:00",
                    log_directory="logs", local_directory=os.getcwd(), nanny=False,
                    scheduler_options={"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0",
                                       "dashboard": False}) as cluster, Client(cluster) as client:
        cluster.scale(jobs=1)
        print(*client.gather(client.map(square, [1, 2, 3])), sep="\n")


if __name__ == "__main__":
    main()
