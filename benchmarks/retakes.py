"""Baking rigs again with a new seed or one fix, against their first bake, and that against the release's.

By itself, it takes the numbers of rigs and the characters to try: `retakes.py 200 2000 knight universal`.
"""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import bpy
import children
import crowds
from report import Figure

from hanibal.hanibal_addon import api

FRAMES = 250
SIZES, CHARACTERS = (200, 2000), ("human",)

Timings = dict[str, tuple[float, float, str]]  # for each job: its seconds, and its longest step's, and which


def measure(sizes: Sequence[int] = SIZES, characters: Sequence[str] = CHARACTERS) -> Iterator[Figure]:
    for character in characters:
        for size in sizes:
            ours: Timings = children.run_child(__file__, character, size, False)
            released: Timings = children.run_child(__file__, character, size, True, is_release=True)
            yield from _figures(f"{size:,} rigs of the {character}", ours, released["first bake"][0])


def _figures(crowd: str, ours: Timings, released: float) -> Iterator[Figure]:
    first = ours["first bake"][0]
    detail = f"{first:.2f} s against {released:.2f} s"
    yield Figure(f"{crowd}: the first bake, times as long as the release's", first / released, detail, most=1)
    for job, most in (("a new seed", 1.5), ("one fix", 0.3), ("Clear", 0.3)):
        detail = f"{ours[job][0]:.2f} s against {first:.2f} s"
        yield Figure(
            f"{crowd}: {job}, times as long as the first bake", ours[job][0] / first, detail, most=most
        )
    detail = ", ".join(f"{job} {longest:.2f} s ({label})" for job, (_, longest, label) in ours.items())
    longest = max(longest for _, longest, _ in ours.values())
    yield Figure(f"{crowd}: the longest wait for Esc, seconds", longest, detail, most=1)


def _time_jobs(character: str, size: int, is_release: bool) -> Timings:
    crowds.two_way_crowd(size, FRAMES, crowds.CHARACTERS[character])
    api.set_output("RIGS")
    timings = {"first bake": _timed(_bake_steps)}
    if is_release:
        return timings
    from hanibal.hanibal_addon.bake.job import clear_steps  # The release has no such module.

    context: Any = bpy.context
    context.scene.hanibal.seed += 1
    timings["a new seed"] = _timed(_bake_steps)
    api.add_fix(size // 3, delay=5)
    timings["one fix"] = _timed(_bake_steps)
    context.scene.hanibal.seed += 1
    timings["a late cancel"] = _late_cancel()
    timings["Clear"] = _timed(lambda: clear_steps(context.scene, discard_edits=False))
    return timings


def _bake_steps() -> Any:
    return api.bake_in_steps(is_interactive=False)


def _timed(job: Callable[[], Any]) -> tuple[float, float, str]:
    """Runs a job's steps. Returns its seconds, the seconds of its longest step, and the stage before that."""
    steps, label, started = [], "the start", time.perf_counter()
    for progress in job():
        now = time.perf_counter()
        steps.append((now - started, label))
        label, started = progress.label, now
    steps.append((time.perf_counter() - started, "the last step"))
    return sum(seconds for seconds, _ in steps), *max(steps)


def _late_cancel() -> tuple[float, float, str]:
    """Times the cancelling of a bake that has written all its agents."""
    steps = _bake_steps()
    next(progress for progress in steps if progress.label == "Stamping agents")
    started = time.perf_counter()
    steps.close()
    seconds = time.perf_counter() - started
    return seconds, seconds, "taking it back"


if __name__ == "__main__":
    words = sys.argv[1:]
    if words and words[0].startswith("["):
        children.answer(_time_jobs)
    numbers, names = [int(word) for word in words if word.isdigit()], list(filter(str.isalpha, words))
    for figure in measure(numbers or SIZES, names or CHARACTERS):
        print(figure, flush=True)
