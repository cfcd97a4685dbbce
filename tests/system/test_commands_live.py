"""What tools ask of the commands, against a real server."""
import json
import xml.etree.ElementTree as ElementTree

pytest_plugins = ["live"]


def test_json_follows_a_job_to_its_end(live):
    system = live.small()
    ran, deleted, unstarted = (system.qsub("-l", "nodes=1:ppn=2,walltime=100", "-l", option)
                               for option in ("runtime=10", "runtime=90", "runtime=90"))

    def outcomes():
        jobs = json.loads(system.run("qstat", "-f", "-F", "json", "-x", ran, deleted,
                                     unstarted).stdout)["Jobs"]
        return [(job["job_state"], job.get("Exit_status")) for job in jobs.values()]
    assert outcomes() == [("R", None), ("R", None), ("Q", None)]
    nodes = json.loads(system.run("pbsnodes", "-aSj", "-F", "json").stdout)["nodes"]
    assert {(node["ncpus f/t"], node["Running Jobs"]) for node in nodes.values()} == {("0/2", 1)}
    system.run("qdel", unstarted, deleted)
    system.advance("20")
    assert outcomes() == [("F", 0), ("F", 265), ("F", 265)]


def test_selections_by_user_and_state(live):
    system = live("--name", "head")
    system.qsub("-h", "-t", "1-2")
    system.qsub()
    user = system.job("1")["euser"]
    assert system.run("qselect", "-u", user, "-s", "EHRT").stdout.split() == [
        "0[1].head", "0[2].head", "1.head"]
    assert system.run("qselect", "-u", user, "-s", "QW").stdout == ""
    jobs = ElementTree.XML(system.run("qstat", "-fx", "-u", user).stdout)
    assert [job.findtext("Job_Id") for job in jobs] == ["0[].head", "1.head"]
    assert system.run("qstat", "-B", "-f").stdout.startswith("Server: head\n")
    assert system.run("qstat", "-f", "@head").stdout.count("Job Id: ") == 2


def test_a_bare_number_names_an_array(live):
    system = live()
    system.qsub("-t", "1-1")
    system.run("qsig", "-s", "suspend", "0")
    assert system.states() == "S"
    system.run("qdel", "0")
    system.drain()
    assert system.states() == "C"


def test_qalter_adds_variables_to_those_of_the_job(live):
    system = live()
    job = system.qsub("-h", "-v", "A=1,B=2")
    system.run("qalter", "-v", "B=3,C=4", job)
    variables = json.loads(system.run("qstat", "-F", "json", job).stdout)["Jobs"].popitem()[1][
        "Variable_List"]
    assert [variables.get(name) for name in "ABC"] == ["1", "3", "4"]
    assert "PBS_O_WORKDIR" in variables


def test_qalter_checks_and_uses_a_new_size_sandbox_or_checkpoint(live):
    system = live.small()
    job = system.qsub("-h", "-l", "walltime=10", "-W", "stageout=out@far:/small",
                      "-W", "file_sizes=/small:10mb")
    for bad in "file_sizes=/small", "sandbox=elsewhere":
        system.run("qalter", "-W", bad, job, status=168)
    system.run("qalter", "-c", "c=10", job)
    assert "gives no interval" not in system.job(job)["comment"]
    system.run("qalter", "-c", "s", job)
    assert "Checkpoint=s ignored: it gives no interval" in system.job(job)["comment"]
    system.run("qalter", "-W", "file_sizes=/small:30mb", job)
    system.run("qrls", job)
    system.advance(39)
    assert system.states() == "E"
    system.advance(2)
    assert system.states() == "C"


def test_a_print_out_makes_the_same_queues_elsewhere(live):
    first, second = live("--empty"), live("--empty")
    first.run("qmgr", "-c", "c q a queue_type=e,acl_users=ann,acl_users+=bob,"
                            "resources_max.walltime=600,enabled=t; "
                            "c q r queue_type=r,route_destinations=a; s s default_queue=r")
    printed = first.run("qmgr", "-c", "p s").stdout
    second.run("qmgr", input=printed)
    assert "acl_users += bob" in printed and second.run("qmgr", "-c", "p s").stdout == printed


def test_use_is_shown_as_it_is_on_a_fast_node_with_gpus(live):
    system = live()
    system.qsub("-l", "nodes=1:ppn=2:gpus=3,walltime=1:00:00")
    system.advance("60")
    assert system.run("qstat", "-a").stdout.split()[-3:] == ["01:00:00", "R", "00:01:00"]
    nodes = json.loads(system.run("pbsnodes", "-aSj", "-F", "json").stdout)["nodes"]
    assert [node["ngpus f/t"] for node in nodes.values() if node["jobs"]] == ["1/4"]


def test_qmgr_points_at_the_unknown_attribute(live):
    done = live().run("qmgr", "-c", "s s keep_completed=3,bogus=1", status=2)
    assert done.stderr.splitlines()[1:] == ["s s keep_completed=3,bogus=1", " " * 27 + "^"]


def test_the_walltime_that_remains_is_not_scaled_by_the_nodes_speed(live):
    system = live()
    job = system.qsub("-l", "nodes=1:ppn=2:gpus=3,walltime=1:00:00")
    system.advance("60")
    assert system.job(job)["Walltime.Remaining"] == "3540"


def test_a_strict_system_takes_steps_from_pbs_pros_option_alone(live):
    strict, lenient = live.small(), live()
    strict.run("qsub", "-t", "1-5:2", input="true\n", status=235)
    strict.qsub("-J", "1-5:2")
    lenient.qsub("-t", "1-5:2")
    assert (list(strict.jobs()), list(lenient.jobs())) == (["1[1]", "1[3]", "1[5]"],
                                                           ["0[1]", "0[3]", "0[5]"])
