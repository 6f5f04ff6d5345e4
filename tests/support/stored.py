"""What files hold, as plain values. tests/fixtures/expected/ depends on this form."""

import json
import math

import numpy as np

from . import CHECKOUT

FIXTURES = CHECKOUT / "tests" / "fixtures"
_LISTS = (
    "fps",
    "first_frame",
    "state_names",
    "clip_names",
    "emitter_names",
    "character_names",
    "entity_names",
)
_OF_AGENTS = ("emitter", "birth_number", "character", "size")
_OF_FRAMES = ("alive", "position", "heading", "state", "clip", "phase", "gesture", "gesture_phase", "gaze")


def expected(name):
    return json.loads((FIXTURES / "expected" / f"{name}.json").read_text("utf-8"))


def plain(value):
    """As it comes back from JSON."""
    return json.loads(json.dumps(value, default=lambda array: array.tolist()))


def differences(found, wanted, where="", tolerance=1e-5):
    """Where `found` lacks or changes a part of `wanted`. A later version may add keys."""
    if isinstance(wanted, dict) and isinstance(found, dict):
        # Compressed bytes differ by the library that made them.
        parts = [(key, found.get(key, "(missing)"), wanted[key]) for key in wanted if key != "packed"]
    elif isinstance(wanted, list) and isinstance(found, list) and len(found) == len(wanted):
        parts = zip(range(len(wanted)), found, wanted, strict=True)
    else:
        is_near = {type(found), type(wanted)} <= {int, float} and math.isclose(
            found, wanted, abs_tol=tolerance
        )
        return [] if is_near or found == wanted else [f"{where}: {found!r} instead of {wanted!r}"[:300]]
    return [each for key, *pair in parts for each in differences(*pair, f"{where}/{key}", tolerance)]


def values_in(recording, more=()):
    """Every agent on every seventh frame."""
    by_frame = {name: getattr(recording, name) for name in (*_OF_FRAMES, *more)}
    for group in ("properties", "shared"):
        by_frame |= {f"{group} {name}": values for name, values in getattr(recording, group).items()}
    whole = {name: getattr(recording, name) for name in (*_LISTS, *_OF_AGENTS, "unused")}
    return plain(whole | {name: np.asarray(values)[::7] for name, values in by_frame.items()})
