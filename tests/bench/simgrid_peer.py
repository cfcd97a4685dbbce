"""Gives SimGrid the links and flows of a JSON file, with its quickest updates and one actor."""
import json
import sys
from pathlib import Path

import simgrid

sys.path.append(str(Path(__file__).resolve().parents[1] / "system"))
from simgrid_flows import build  # noqa: E402


def simulate(links, flows):
    engine, ends = build(simgrid, links, flows, "Lazy")

    def send_all():
        sent = []
        for flow in flows:
            simgrid.this_actor.sleep_until(flow["start"])
            sent.append(simgrid.Comm.sendto_async(*ends[tuple(flow["route"])], flow["bytes"]))
        for transfer in sent:
            transfer.wait()

    simgrid.Actor.create("sender", next(iter(ends.values()))[0], send_all)
    engine.run()


simulate(**json.loads(Path(sys.argv[1]).read_text()))
