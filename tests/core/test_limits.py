"""Each limit is in the manual, and exceeding it is refused under a cap on memory and processor time."""

import json
import re
import sys

import pytest

from hanibal.sim_core.base import limits
from hanibal.sim_core.language import source
from support import CHECKOUT, run_python

# The debugger keeps less beyond this one, and refuses nothing.
LIMITS = {
    name: value
    for name, value in (vars(limits) | vars(source)).items()
    if name.isupper() and not name.startswith("_") and name != "EXPLAINED_NUMBERS"
}
# By how its row begins: the limits in it, and the unit of the manual's number.
ROWS = {
    "Agents, with": ("AGENTS", 1),
    "Frames |": ("FRAMES", 1),
    "Agents \N{MULTIPLICATION SIGN}": ("AGENT_FRAMES", 1),
    "The shot's length": ("SECONDS", 3600),
    "Pre-roll": ("PREROLL_SECONDS", 1),
    "Frames a second": ("FPS LEAST_FPS", 1),
    "A frame's number": ("FRAME_NUMBER", 1),
    "An emitter's rate": ("RATE", 1),
    "Entities": ("ENTITIES", 1),
    "The points of all places": ("SLOTS", 1),
    "The curve of a place": ("QUEUE_METRES", 1000),
    "The width of the furniture": ("FURNITURE_METRES", 1000),
    "That furniture's": ("FURNITURE_AREA", 1),
    "Winds": ("WINDS", 1),
    "A wind's": ("WIND_SPEED", 1),
    "A character's swinging": ("CHAIN_LINKS", 1),
    "Alarms": ("ALARMS", 1),
    "A character's seats": ("RIDERS", 1),
    "Escalators": ("ESCALATORS", 1),
    "An escalator's": ("ESCALATOR_METRES", 1),
    "Lanes, and": ("LANES", 1),
    "All lanes'": ("LANE_METRES", 1000),
    "Events": ("CUES", 1),
    "Fixes": ("FIXES", 1),
    "Frames, summed": ("PATH_SAMPLES", 1),
    "A coordinate": ("METRES", 1000),
    "The ground's triangles": ("GROUND_TRIANGLES", 1),
    "The ground's side": ("GROUND_SAMPLES", 1),
    "Pieces of ground that": ("DECKS", 1),
    "With those, any ground": ("DECK_HEIGHT", 1),
    "A flight's": ("STEPS", 1),
    "A polygon's": ("POLYGON_CORNERS", 1),
    "The points in one": ("CHANGED_POINTS", 1),
    "(The triangles": ("CUT_TRIANGLES", 1),
    "The obstacles'": ("WALL_METRES", 1000),
    "The heights": ("EMITTING_HEIGHT", 1),
    "Different sets": ("NAV_LAYERS", 1),
    "Maps": ("CONTROLS", 1),
    "An image": ("PICTURE_BYTES", 2**30),
    "All images": ("UNPACKED_BYTES", 2**30),
    "A field's": ("FIELD_SIDE", 1),
    "All fields'": ("ALL_FIELD_CELLS", 1),
    "All scents'": ("ALL_SCENT_CELLS", 1),
    "A scent's": ("SCENT_CELLS", 1),
    "A trodden map's": ("TRODDEN_ROWS", 1),
    "A guide's": ("CURVE_METRES", 1000),
    "Brains": ("BRAINS", 1),
    "A brain's states or": ("STATES", 1),
    "A brain's states, counting": ("STACKS", 1),
    "A call stack's": ("CALL_DEPTH", 1),
    "A state's": ("TRANSITIONS", 1),
    "A blend": ("BLEND_SECONDS", 1),
    "Properties": ("PROPERTIES", 1),
    "A piece of code": ("MAX_CHARACTERS", 1),
    "Nesting in code": ("MAX_DEPTH", 1),
    "A brain's goal rules": ("RULES", 1),
    "Goals in": ("QUEUE", 1),
    "Behaviours": ("BEHAVIOURS", 1),
    "The value of a goal": ("GOAL_VALUE", 1),
    "Fuzzy inputs": ("VARIABLES", 1),
    "A fuzzy variable's terms": ("TERMS", 1),
    "A term's": ("TERM_CORNERS", 1),
    "A fuzzy variable's range": ("FUZZY_NUMBER", 1),
    "Fuzzy rules": ("FUZZY_RULES", 1),
    "Genes": ("GENES", 1),
    "A gene's": ("GENE_BITS", 1),
    "Outcomes": ("OUTCOMES", 1),
    "Takes": ("TAKES", 1),
    "Seeds": ("SEEDS", 1),
    "Workers": ("WORKERS", 1),
    "A scene file": ("FILE_BYTES", 2**20),
    "Nesting of": ("NESTING", 1),
    "A number": ("NUMBER", 1),
    "A whole number": ("WHOLE_NUMBER", 1),
}


def test_the_manual_gives_every_limit_as_the_code_has_it():
    page, listed = (CHECKOUT / "docs" / "limits.md").read_text("utf-8"), {}
    for row in re.findall(r"(?m)^\| (?!Of \|)(.*) \|$", page):
        ((names, unit),) = (entry for start, entry in ROWS.items() if row.startswith(start))
        numbers = re.findall(r"\d[\d.e+]*", row.partition("|")[2].replace(",", ""))
        listed |= {name: float(number) * unit for name, number in zip(names.split(), numbers, strict=True)}
    assert listed == LIMITS


@pytest.mark.skipif(sys.platform != "linux", reason="sets Linux's caps")
def test_exceeding_any_is_refused_under_a_cap(tmp_path):
    from support.excesses import EXCESSES

    assert {name.partition(",")[0] for name in EXCESSES} == LIMITS.keys()
    said = json.loads(run_python("import support.excesses as e; e.print_refusals()", tmp_path / "shot.json"))
    assert {name: said[name] for name, (_, wanted) in EXCESSES.items() if wanted not in said[name]} == {}
