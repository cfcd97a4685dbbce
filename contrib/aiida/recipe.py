"""pbsgrid with --dialect openpbs --execute -- python3 contrib/aiida/recipe.py"""
import os
import time
from pathlib import Path

# AiiDA keeps its settings in this folder, which it chooses when it is first imported.
os.environ["AIIDA_PATH"] = os.getcwd()

from aiida.common.datastructures import CodeRunMode  # noqa: E402
from aiida.plugins import SchedulerFactory, TransportFactory  # noqa: E402
from aiida.schedulers import Scheduler  # noqa: E402
from aiida.schedulers.datastructures import (  # noqa: E402
    JobState, JobTemplate, JobTemplateCodeInfo)


def submit(scheduler: Scheduler, name: str, command: str, held: bool = False) -> str:
    code = JobTemplateCodeInfo()
    code.cmdline_params = ["sh", "-c", command]
    code.use_double_quotes = [False, False]
    job = JobTemplate()
    job.shebang = "#!/bin/bash"
    job.job_name = name
    job.submit_as_hold = held
    job.sched_output_path = f"{name}.out"
    job.sched_join_files = True
    job.job_resource = scheduler.create_job_resource(
        num_machines=1, num_mpiprocs_per_machine=2, num_cores_per_machine=2)
    job.max_wallclock_seconds = 600
    job.max_memory_kb = 102400
    job.codes_info = [code]
    job.codes_run_mode = CodeRunMode.SERIAL
    Path(f"{name}.sh").write_text(scheduler.get_submit_script(job))
    return str(scheduler.submit_job(os.getcwd(), f"{name}.sh"))


def main() -> None:
    scheduler = SchedulerFactory("core.pbspro")()
    with TransportFactory("core.local")(use_login_shell=False) as transport:
        scheduler.set_transport(transport)
        ids = [submit(scheduler, f"square{n}", f"echo $(({n} * {n})) $PBS_JOBID")
               for n in (1, 2, 3)]
        spare = submit(scheduler, "spare", "true", held=True)
        [seen] = scheduler.get_jobs(jobs=[spare])
        if (seen.job_state, seen.num_machines, seen.num_cpus) != (JobState.QUEUED_HELD, 1, 2):
            raise SystemExit(f"the held job is listed wrongly: {seen}")
        if not scheduler.kill_job(spare):
            raise SystemExit("the held job was not deleted")
        # A job that has finished is no longer listed.
        while scheduler.get_jobs(jobs=[*ids, spare]):
            time.sleep(0.2)
    for n in 1, 2, 3:
        print(Path(f"square{n}.out").read_text(), end="")


if __name__ == "__main__":
    main()
