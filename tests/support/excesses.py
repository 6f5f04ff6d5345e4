"""Scenes that exceed each limit, and how each is refused under a cap on memory and time."""

import json
import resource
import sys
from pathlib import Path

import numpy as np

from hanibal import sim_core
from hanibal.sim_core.animation.swinging.chains import Chain
from hanibal.sim_core.animation.swinging.measuring import measure_links
from hanibal.sim_core.base import jit, limits
from hanibal.sim_core.furniture.seats import find_seats
from hanibal.sim_core.scene.model import Mesh

from .shots import box
from .swinging import dressed_figure

SPARE_BYTES, CPU_SECONDS = 1500 * 2**20, 60


def shot(*, own=(), **keys):
    return {"frames": 2, "emitter": [{"brain": "idle", "points": [[0, 0]], **dict(own)}], **keys}


def crowd(count, **keys):
    return {"brain": "idle", "formation": {}, "count": count, **keys}


def thinking(**brain):
    return shot(own={"brain": "b"}, brain={"b": brain})


def doing(code):
    return thinking(state={"s": {"perform": code}})


def named(count, value):
    return {f"n{number}": value for number in range(count)}


def calls(depth, width):
    brains = {f"b{level}": {"state": named(width, {"brain": f"b{level + 1}"})} for level in range(depth - 1)}
    return shot(own={"brain": "b0"}, brain=brains | {f"b{depth - 1}": {"state": {"s": {}}}})


def fuzzy(**expert):
    return thinking(state={"s": {}}, fuzzy=expert)


def variable(**keys):
    return fuzzy(output={"mood": {"terms": {"t": [0, 0, 1]}, **keys}})


def evolving(genes):
    return thinking(state={"s": {}}, evolution={"fitness": "1", "genes": genes})


def raft(rise):
    return {"polygon": box(-1, -1, 1, 1), "track": {"frames": [1, 2], "position": [[0, 0, 0], [0, 0, rise]]}}


def stairs(steps):
    return {"stairs": {"bottom": [0, 0, 0], "top": [9, 0, 1], "width": 1, "steps": steps}}


def outlooks(count):
    return {
        "emitter": [{"name": f"e{x}", "brain": "idle", "points": [[x, 0]]} for x in range(count)],
        "obstacle": [{"center": [x, 5], "radius": 0.1, "heeded_by": f"e{x}"} for x in range(count)],
    }


def changing(corners, frames):
    wall = [[x / 100, 5 + x % 2 / 100] for x in range(corners)]
    return shot(obstacle={"wall": wall, "change": [{"frame": frame} for frame in frames]})


def slab(length, width):
    corners = np.array([[x, y, 0.45] for x, y in box(0, 0, length, width)])
    return Mesh(corners, np.array([[0, 1, 2], [0, 2, 3]]))


def beyond(name):
    return getattr(limits, name) + 1


SPAWNING = 'spawn("emitter 1", position)'
PATH = {"track": {"path": [[0, 0], [1, 0]], "speed": 1}}
GROWING = [{"frame": 1}, {"frame": 10**6, "radius": 2}]
TOWER = {"mesh": {"box": [[1, 1, 0], [2, 2, 9000]]}}
# By limit, or "LIMIT, how": a document or a file's text, and what the refusal must say.
EXCESSES = {
    "FILE_BYTES": (None, "larger than 256 MB"),
    "NESTING": ("a = " + "[" * 50 + "]" * 50, "within 50 levels"),
    "NESTING, brackets": ("a = " + "[" * 10**6, "within 50 levels"),
    "NESTING, JSON": ('{"a":' * 10**6, "within 50 levels"),
    "NESTING, dots": ("a." * 10**6 + "a = 1", "within 50 levels"),
    "AGENTS": ({"emitter": [crowd(10**9)]}, "at most 2,000,000"),
    "AGENTS, in all": ({"emitter": [crowd(limits.AGENTS)] * 500}, "to 2,000,000 in all"),
    "AGENT_FRAMES": ({"frames": 501, "emitter": [crowd(limits.AGENTS)]}, "at most 1,000,000,000"),
    "AGENT_FRAMES, spawned": (doing([SPAWNING] * 40) | {"frames": limits.FRAMES}, "over 1,000 agents"),
    "FRAMES": (shot(frames=beyond("FRAMES")), "at most 1,000,000"),
    "FPS": (shot(fps=beyond("FPS")), "at most 10,000"),
    "LEAST_FPS": (shot(fps=0.009), "at least 0.01"),
    "FRAME_NUMBER": (shot(first_frame=beyond("FRAME_NUMBER")), "at most 1,048,576"),
    "SECONDS": (shot(fps=1, frames=beyond("SECONDS")), "over 24 hours"),
    "PREROLL_SECONDS": (shot(preroll=beyond("PREROLL_SECONDS")), "at most 3,600"),
    "RATE": (shot(own={"rate": beyond("RATE")}), "at most 1,000,000"),
    "SLOTS": (
        shot(place={"points": [divmod(number, 999) for number in range(beyond("SLOTS"))]}),
        "over 500,000 points",
    ),
    "QUEUE_METRES": (
        shot(place={"kind": "queue", "curve": [[0, 0], [beyond("QUEUE_METRES"), 0]]}),
        "Shorten it to 2,000 m",
    ),
    "LANES": (shot(lane=[{"curve": [[0, 0], [9, 0]]}] * beyond("LANES")), "over 5,000 lanes"),
    "LANE_METRES": (shot(lane={"curve": [[0, 0], [beyond("LANE_METRES"), 0]]}), "Shorten them to 500,000 m"),
    "FURNITURE_METRES": (slab(beyond("FURNITURE_METRES"), 1), "2,001 m across"),
    "FURNITURE_AREA": (slab(500, 101), "50,500 square metres"),
    "ENTITIES": (shot(entity=[{}] * beyond("ENTITIES")), "over 100,000 entities"),
    "CUES": (shot(event=[{"frame": 1}] * beyond("CUES")), "over 2,000 events"),
    "FIXES": (shot(fix=[{"agent": "emitter 1 0001"}] * beyond("FIXES")), "over 10,000 fixes"),
    "PATH_SAMPLES": (shot(frames=limits.FRAMES, entity=[PATH] * 1000), "over 20,000,000 frames"),
    "METRES": (shot(own={"points": [[beyond("METRES"), 0]]}), "within ±1,000,000"),
    "GROUND_TRIANGLES": (shot(ground=[stairs(limits.STEPS)] * 10_000), "over 20,000,000 triangles"),
    "GROUND_SAMPLES": (shot(ground={"polygon": box(0, 0, 15_001, 15_001)}), "too much to search"),
    "DECKS": (shot(ground=list(map(raft, range(1, beyond("DECKS") + 1)))), "Over 50 grounds move"),
    "DECK_HEIGHT": (shot(ground=raft(beyond("DECK_HEIGHT"))), "over 5,000 m above or below"),
    "STEPS": (shot(ground=stairs(beyond("STEPS"))), "at most 10,000"),
    "POLYGON_CORNERS": (shot(obstacle={"polygon": [[x, x * x / 9] for x in range(2001)]}), "it to 2,000"),
    "WALL_METRES": (shot(obstacle=[{"wall": [[-1e6, 1], [1e6, 1]]}] * 2), "over 2,000 km"),
    "EMITTING_HEIGHT": (
        shot(own={"points": [[0, 0, z] for z in range(9000)]}, obstacle=TOWER),
        "more than 500 m",
    ),
    "NAV_LAYERS": (outlooks(beyond("NAV_LAYERS")), "over 32 different sets"),
    "ESCALATORS": (shot(escalator=[{}] * beyond("ESCALATORS")), "over 200 escalators"),
    "ESCALATOR_METRES": (shot(escalator={"start": [0, 0], "end": [1001, 0]}), "over 1,000 m long"),
    "WINDS": (shot(wind=[{}] * beyond("WINDS")), "over 100 winds"),
    "WIND_SPEED": (shot(wind=[{"velocity": [beyond("WIND_SPEED"), 0]}]), "over 40 metres a second"),
    "CHAIN_LINKS": (shot(), "over 500 bones would swing"),
    "ALARMS": (shot(alarm=[{}] * beyond("ALARMS")), "over 100 alarms"),
    "RIDERS": (
        shot(character={"Bus": {"seat": [{"position": [0, 0]}] * beyond("RIDERS")}}),
        "over 200 seats",
    ),
    "CONTROLS": (shot(zone=[{}] * beyond("CONTROLS")), "over 1,000 maps"),
    "PICTURE_BYTES": (
        shot(map={"image": {"shape": [1, 16_385, 16_384], "type": "byte", "packed": ""}}),
        "over 1 GB",
    ),
    "UNPACKED_BYTES": (
        shot(map=[{"image": {"shape": [1, 16_384, 16_384], "type": "byte", "packed": ""}}] * 8),
        "over 2 GB in all",
    ),
    "ALL_FIELD_CELLS": (shot(field=[{"resolution": 512}] * 1000), "over 10,000,000 cells in all"),
    "ALL_SCENT_CELLS": (
        shot(entity=[{"kind": "scent", "properties": {"size": 1900, "spread": 0}}] * 1000),
        "over 40,000,000 cells in all",
    ),
    "CHANGED_POINTS": (changing(2000, range(10_001)), "over 20,000,000 points"),
    "CUT_TRIANGLES": (
        shot(frames=10**6, obstacle={"center": [9, 9], "radius": 1, "change": GROWING}),
        "too much to follow",
    ),
    "FIELD_SIDE": (shot(field={"resolution": beyond("FIELD_SIDE")}), "at most 512"),
    "SCENT_CELLS": (
        shot(entity={"kind": "scent", "properties": {"size": 10**5, "cell": 1}}),
        "over 4,000,000 cells",
    ),
    "CURVE_METRES": (shot(guide={"curve": [[0, 0], [beyond("CURVE_METRES"), 0]]}), "over 100 km"),
    "TRODDEN_ROWS": (shot(frames=2), "over 16,000,000 entries"),
    "BRAINS": (shot(brain=named(beyond("BRAINS"), {"state": {"s": {}}})), "over 1,000 brains"),
    "STATES": (thinking(state=named(beyond("STATES"), {})), "from 1 to 1,000"),
    "STACKS": (calls(30, 10), "over 20,000 states"),
    "CALL_DEPTH": (calls(beyond("CALL_DEPTH"), 1), "over 32 deep"),
    "TRANSITIONS": (thinking(state={"s": {"transition": [{"to": "s"}] * beyond("TRANSITIONS")}}), "200"),
    "BLEND_SECONDS": (thinking(state={"s": {"blend": beyond("BLEND_SECONDS")}}), "10"),
    "PROPERTIES": (shot(world={"properties": named(beyond("PROPERTIES"), 0)}), "over 1,000 properties"),
    "MAX_CHARACTERS": (doing("pass\n" * 10**5), "over 20,000 characters"),
    "MAX_DEPTH": (doing("x = " + "-" * 100 + "1"), "more than 60 deep"),
    "RULES": (thinking(rule=[{"goal": "wander"}] * beyond("RULES")), "200"),
    "QUEUE": (thinking(rule={"goal": "wander"}, queue=beyond("QUEUE")), "at most 64"),
    "BEHAVIOURS": (thinking(behaviour=named(beyond("BEHAVIOURS"), {})), "32"),
    "GOAL_VALUE": (thinking(selection={"goals": {"g": beyond("GOAL_VALUE")}}), "at most 100"),
    "VARIABLES": (fuzzy(output=named(beyond("VARIABLES"), {"terms": {"t": [0, 0, 1]}})), "100"),
    "TERMS": (variable(terms=named(beyond("TERMS"), [0, 0, 1])), "from 1 to 16"),
    "TERM_CORNERS": (variable(terms={"t": [[x / 99, 1] for x in range(33)]}), "2 to 32"),
    "FUZZY_NUMBER": (variable(range=[0, 2e12]), "within ±1e+12"),
    "FUZZY_RULES": (fuzzy(rule=[{}] * beyond("FUZZY_RULES")), "1,000"),
    "GENES": (evolving(named(beyond("GENES"), [0, 1])), "from 1 to 32"),
    "GENE_BITS": (evolving({"g": {"range": [0, 1], "bits": beyond("GENE_BITS")}}), "at most 24"),
    "OUTCOMES": (shot(outcome=[{"measure": "1"}] * beyond("OUTCOMES")), "over 200 outcomes"),
    "TAKES": (shot(director={"simulations": beyond("TAKES")}), "at most 100,000"),
    "SEEDS": (shot(director={"seeds": beyond("SEEDS")}), "at most 100"),
    "WORKERS": (shot(), "from 0 to 1024"),
    "NUMBER": (shot(world={"properties": {"x": 1e31}}), "1e+30"),
    "WHOLE_NUMBER": (shot(seed=beyond("WHOLE_NUMBER")), "at most 2,147,483,647"),
}


def refusal_of(name, path):
    content = EXCESSES[name][0]
    with path.open("w", encoding="utf-8") as stream:
        if content is None:
            stream.truncate(8 * SPARE_BYTES)
        elif not isinstance(content, Mesh):
            stream.write(content if isinstance(content, str) else json.dumps(content))
    try:
        if isinstance(content, Mesh):
            find_seats(content)
        scene = sim_core.load_scene(path)
        if name == "CHAIN_LINKS":
            figure, names = dressed_figure(tail_links=beyond(name))
            measure_links(figure, [Chain(names["tail 0"])])
        if name == "WORKERS":
            sim_core.takes(scene, 1, workers=beyond(name))
        if name == "TRODDEN_ROWS":
            sim_core.trodden_map(scene, sim_core.simulate(scene), cell=1e-5)
        simulation = sim_core.Simulation(scene)
        for _ in range(3 if name in ("AGENT_FRAMES, spawned", "SCENT_CELLS", "ALL_SCENT_CELLS") else 0):
            simulation.step()
    except sim_core.HanibalError as error:
        return str(error)
    return "It was accepted."


def print_refusals():
    held = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (held + SPARE_BYTES,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS,) * 2)
    # So that an empty cache's compiling is no part of it.
    with jit.without_compiling():
        print(json.dumps({name: refusal_of(name, Path(sys.argv[1])) for name in EXCESSES}))
