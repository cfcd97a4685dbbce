"""Reads links and flows as JSON, and prints when SimGrid says that each flow arrives.

It is a program, because a process can run only one simulation.
"""
import json
import sys


def build(simgrid, links, flows, updates):
    """Returns the engine, and the two hosts at the ends of each route."""
    engine = simgrid.Engine(["flows", "--cfg=network/model:CM02", "--cfg=network/crosstraffic:0",
                             "--cfg=network/TCP-gamma:0", f"--cfg=network/optim:{updates}",
                             "--log=root.thres:error"])
    zone = simgrid.NetZone.create_full_zone("all")
    made = {name: zone.create_link(name, float(rate)).set_latency(float(latency)).seal()
            for name, (rate, latency) in links.items()}
    ends = {}
    for route in {tuple(flow["route"]) for flow in flows}:
        ends[route] = [zone.create_host(f"{end} {len(ends)}", 1.0).seal() for end in "ab"]
        zone.add_route(ends[route][0].netpoint, ends[route][1].netpoint, None, None,
                       [simgrid.LinkInRoute(made[name]) for name in route], False)
    zone.seal()
    return engine, ends


def simulate(simgrid, links, flows):
    # With latency, SimGrid 3.32's lazy updates give other times than its full ones.
    engine, ends = build(simgrid, links, flows, "Full")
    arrivals = {}

    def send(flow):
        simgrid.this_actor.sleep_for(flow["start"])
        simgrid.Comm.sendto(*ends[tuple(flow["route"])], flow["bytes"])
        arrivals[flow["name"]] = simgrid.Engine.clock

    for flow in flows:
        simgrid.Actor.create(flow["name"], ends[tuple(flow["route"])][0], send, flow)
    engine.run()
    return arrivals


if __name__ == "__main__":
    import simgrid
    print(json.dumps(simulate(simgrid, **json.load(sys.stdin))))
