"""Preparing a large set, and a frame of 10,000 finding their way through it, against RVO2's step."""

from pathlib import Path

from report import Figure
from step import rvo2
from streams import mingled_streams
from timing import seconds_each
from town import town

from hanibal import sim_core
from hanibal.sim_core.base import cache
from hanibal.sim_core.scene.model import Mesh
from hanibal.sim_core.simulation.loading import build_scene
from hanibal.sim_core.simulation.warm_up import warm_up

STEPS, AGENTS = 250, 10_000


def measure() -> list[Figure]:
    warm_up()
    cache.clear_cache()
    peer = rvo2(*mingled_streams())
    scenes = [build_scene(town(AGENTS, speed), Path()) for speed in (1.34, 1.2)]
    simulations: list[sim_core.Simulation] = []

    def start() -> None:
        simulations.append(sim_core.Simulation(scenes[len(simulations)]))
        simulations[-1].step()

    first, steps, again = seconds_each(start), STEPS * seconds_each(peer.do_step, STEPS), seconds_each(start)
    seconds_each(simulations[-1].step, 48)
    frame = seconds_each(simulations[-1].step, 96)
    shapes = [each.shape for each in scenes[0].grounds] + [each.shape for each in scenes[0].obstacles]
    triangles = sum(len(shape.triangles) for shape in shapes if isinstance(shape, Mesh))
    return [
        Figure(
            f"Preparing a set of {triangles:,} triangles, as a share of {STEPS} of RVO2's steps",
            first / steps,
            f"{first:.1f} s against {steps:.1f} s; {again:.1f} s when only the brain has changed",
            most=1,
        ),
        Figure(
            "A frame of 10,000 on routes through that set, times as fast as RVO2's step on an open floor",
            steps / STEPS / frame,
            f"{frame * 1e3:.1f} ms against {steps / STEPS * 1e3:.1f} ms",
            least=1,
        ),
    ]
