"""What an alarm adds to a frame: a panic and a gathering, against the same pedestrians undisturbed."""

import math
import sys
import time
from pathlib import Path

from report import Figure

from hanibal import sim_core
from hanibal.sim_core.simulation.loading import build_scene

FRAMES, AREA_EACH = 288, 2.0  # square metres


def square(count: int, frames: int, response: str | None, *, has_exits: bool = True) -> sim_core.Scene:
    """A square with a kiosk every 12 m and an exit in each side. The alarm reaches all of its crowd."""
    half = math.sqrt(count * AREA_EACH) / 2
    edge, steps = half + 15, range(-int(half // 12) * 12 + 6, int(half), 12)
    sides = [(1, 0), (0, 1), (-1, 0), (0, -1)]
    corners = [(-1, -1), (1, -1), (1, 1), (-1, 1)]
    exits = [
        {"name": f"{n}", "position": [x * (edge - 4), y * (edge - 4)], "radius": 3, "remove": has_exits}
        for n, (x, y) in enumerate(sides)
    ]
    crowd = {"brain": "pedestrian", "polygon": [[x * half, y * half] for x, y in corners], "count": count}
    document = {
        "frames": frames,
        "emitter": [crowd | {"goal": [each["name"] for each in exits]}],
        "target": exits,
        "ground": [{"polygon": [[x * edge, y * edge] for x, y in corners]}],
        "obstacle": [{"center": [x, y], "radius": 1} for x in steps for y in steps],
        "alarm": [{"frame": 1, "response": response, "reach": 1.5 * half}] if response else [],
    }
    return build_scene(document, Path())


def measure(count: int = 10_000) -> list[Figure]:
    """The shots are stepped in turns, so that all meet the same load on the machine."""
    cases = {
        "": (None, True),
        "panic": ("flee", True),
        "panic with no exit": ("flee", False),
        "gathering": ("gather", True),
    }
    runs, seconds = {}, dict.fromkeys(cases, 0.0)
    for name, (response, has_exits) in cases.items():
        sim_core.simulate(square(100, 48, response, has_exits=has_exits))  # Loads the kernels.
        runs[name] = sim_core.Simulation(square(count, FRAMES, response, has_exits=has_exits))
        runs[name].step()
    for _ in range(FRAMES - 1):
        for name, simulation in runs.items():
            started = time.process_time()
            simulation.step()
            seconds[name] += time.process_time() - started
    calm, figures = seconds.pop(""), []
    for name, spent in seconds.items():
        share = runs[name].timings["alarms"] / sum(runs[name].timings.values())
        detail = f"{spent / FRAMES * 1e3:.1f} against {calm / FRAMES * 1e3:.1f} CPU ms (alarms {share:.0%})"
        figures.append(
            Figure(f"A frame of {count:,} in a {name}, in calm frames", spent / calm, detail, most=3)
        )
    return figures


if __name__ == "__main__":
    print(*measure(*map(int, sys.argv[1:])), sep="\n")
