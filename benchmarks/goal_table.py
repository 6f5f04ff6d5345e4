"""Hanna, Millar and Johnston's Table 1 from our samples, and a fourth column. Exits with 1 on a miss."""

import collections
import dataclasses
import multiprocessing
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from folders import SCENES

from hanibal import sim_core
from hanibal.sim_core.base.arrays import Array, Floats
from hanibal.sim_core.scene.decision_models import POLICIES

SEEDS = range(1, 21)
EXPECTED, PURSUES_UNSEEN, FLEES_FOR_EVER = "expected", "pursues unseen", "flees to the edge"
WRONG_IN_THE_PAPER = {
    ("chase", "until_achieved"): PURSUES_UNSEEN,
    ("zone_of_tolerance", "until_achieved"): FLEES_FOR_EVER,
    ("zone_of_tolerance", "until_achieved_or_failed"): FLEES_FOR_EVER,
}
_OVERSHOOT = 1.0  # metres that a body takes to turn round


def _goals_of(recording: sim_core.Recording, agent: int) -> Array:
    return np.array([name.partition("/")[0] for name in recording.state_names])[recording.state[:, agent]]


def _apart(recording: sim_core.Recording) -> Floats:
    return np.linalg.norm(recording.position[:, 0] - recording.position[:, 1], axis=1)


def _queue(recording: sim_core.Recording, agent: int, row: int) -> list[str]:
    return [each.goal for each in sim_core.inspect_agent(recording, agent, row + 1).reasoning[0].queue]


def _chase(recording: sim_core.Recording) -> str:
    goals, sight = _goals_of(recording, 0), sim_core.inspect_agent(recording, 0, 1).properties["sight_range"]
    # Sight is from the eyes to the other's middle, and a failure is noticed a tick later.
    is_unseen = _apart(recording) > sight + 0.3
    if goals[0] != "go_to" or not is_unseen.any():
        return "no chase, or no escape"
    if (goals[is_unseen] == "wander").all():
        return EXPECTED
    # The paper's reason: the goal cannot fail, so it stays in the queue with its target.
    is_kept = (goals[is_unseen] == "go_to").all() and "go_to" in _queue(recording, 0, int(is_unseen.argmax()))
    return PURSUES_UNSEEN if is_kept and is_unseen.sum() > recording.fps else "neither"


def _four_way_fight(recording: sim_core.Recording) -> str:
    goals = np.column_stack([_goals_of(recording, agent) for agent in range(4)])
    for loser in np.flatnonzero(~recording.alive[-1]):
        row = int((goals[:, loser] == "defeated").argmax()) - 1
        distances = np.linalg.norm(recording.position[row] - recording.position[row, loser], axis=1)
        if not ((goals[row] == "fight") & (distances > 0) & (distances < 2)).any():
            return "removed without a fight"
    has_all_goals = {"wander", "go_to", "fight"} <= set(goals.ravel())
    return EXPECTED if recording.alive[-1].sum() == 1 and has_all_goals else "not one left"


def _hungry(recording: sim_core.Recording) -> str:
    goals, hunger, alive = _goals_of(recording, 0), recording.properties["hunger"][:, 0], recording.alive
    limits = sim_core.inspect_agent(recording, 0, 1).properties
    food_left, meals = alive[:, 1:].sum(axis=1), np.flatnonzero(np.diff(hunger) < 0)
    is_looking = alive[:, 0] & (hunger >= limits["peckish"]) & (food_left > 0)
    if (goals[alive[:, 0] & (hunger < limits["peckish"])] != "wander").any() or (
        goals[is_looking] != "eat"
    ).any():
        return "seeks at the wrong time"
    if meals.tolist() != np.flatnonzero(np.diff(food_left)).tolist() or food_left[-1]:
        return "food and meals differ"
    return EXPECTED if not alive[-1, 0] and hunger[-1] >= limits["starved"] else "does not perish"


def _zone_of_tolerance(recording: sim_core.Recording) -> str:
    goals, apart = _goals_of(recording, 1), _apart(recording)
    zone = sim_core.inspect_agent(recording, 1, 1).properties
    if zone["too_near"] - _OVERSHOOT < apart.min() and apart.max() < zone["too_far"] + _OVERSHOOT:
        return EXPECTED if (goals == "wander").mean() > 0.5 and len(set(goals)) > 1 else "never corrects"
    # The paper's reason: fleeing is not achieved while it sees the other, and outranks going back.
    is_fleeing = goals == "flee_from"
    is_for_ever = is_fleeing[-1] and is_fleeing[is_fleeing.argmax() :].all()
    is_at_the_edge = np.abs(recording.position[-1, 1, :2]).max() > 18
    is_outranked = _queue(recording, 1, recording.frames - 1)[:2] == ["flee_from", "go_to"]
    return FLEES_FOR_EVER if is_for_ever and is_at_the_edge and is_outranked else "neither"


# With the seconds for which it may run, and how many must be left in the shot for it to go on.
CASES: dict[str, tuple[Callable[[sim_core.Recording], str], int, int]] = {
    "chase": (_chase, 12, 0),
    "four_way_fight": (_four_way_fight, 300, 2),
    "hungry": (_hungry, 120, 1),
    "zone_of_tolerance": (_zone_of_tolerance, 60, 0),
}


def outcome(sample: str, policy: str, seed: int) -> str:
    """Only the policy differs between a row's cells."""
    (judge, seconds, fewest), scene = CASES[sample], sim_core.load_scene(SCENES / f"{sample}.toml")
    brains = {
        name: dataclasses.replace(
            brain, agenda=brain.agenda and dataclasses.replace(brain.agenda, policy=policy)
        )
        for name, brain in scene.brains.items()
    }
    scene = dataclasses.replace(scene, seed=seed, frames=round(seconds * scene.fps), brains=brains)
    simulation = sim_core.Simulation(scene, debug=True)
    while not simulation.finished:
        for _ in range(120):
            simulation.step()
        if fewest and simulation.recording().alive[-1].sum() < fewest:
            break
    return judge(simulation.recording())


def main() -> int:
    cells = [(sample, policy) for sample in CASES for policy in POLICIES]
    outcome("chase", POLICIES[0], 1)  # Compiles the kernels once, for all processes.
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        runs = {cell: [pool.submit(outcome, *cell, seed) for seed in SEEDS] for cell in cells}
        counts = {cell: collections.Counter(run.result() for run in own) for cell, own in runs.items()}
    print("| | " + " | ".join(f"`{policy}`" for policy in POLICIES) + " |\n" + "|---" * 5 + "|")
    for sample in CASES:
        row = (
            "; ".join(f"{what}, {n}" for what, n in counts[sample, policy].most_common())
            for policy in POLICIES
        )
        print(f"| `{sample}` | " + " | ".join(row) + " |")
    differing = [cell for cell in cells if set(counts[cell]) != {WRONG_IN_THE_PAPER.get(cell, EXPECTED)}]
    print(f"Not as in the paper on every seed: {differing}" if differing else "All as in the paper.")
    return bool(differing)


if __name__ == "__main__":
    sys.exit(main())
