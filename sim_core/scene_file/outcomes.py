"""Reads and writes outcomes, what the Director may vary, and its search settings."""

from collections.abc import Mapping

import numpy as np

from ..base import limits
from ..base.arrays import Bools
from ..base.values import Range
from ..scene import outcomes
from ..scene.outcomes import MEASURE, REACHES, Camera, Outcome, SearchSettings, Varied, VariedOwner
from ..scene.parameters import VARIABLE_SETTINGS
from ..scene.settings import settings_in
from .common.settings import degrees, read_setting, read_settings, written_settings
from .common.table import Table, is_number
from .common.text import Document, none_if_default, without_empty
from .emitters import SceneContext
from .entities import read_entity_or_point
from .timeline import SELECTION_KEYS, read_frame, read_selection, selection_document

_REACHED_WITHIN = 0.5  # metres within which a place is reached
DEFAULT_SEED_RANGE = Range(1, 9999)
_KEYS_BY_KIND = {
    MEASURE: ("measure",),
    outcomes.IN_STATE: ("state",),
    REACHES: ("place",),
    outcomes.IN_FRAME: ("camera", "region"),
}
_NAMED_OWNERS = [owner for owner in VARIABLE_SETTINGS if owner != "world"]


def read_outcome(name: str, table: Table, context: SceneContext) -> Outcome:
    kind_keys = [key for keys in _KEYS_BY_KIND.values() for key in keys]
    table.allow_only(
        *("name", "kind", "frame", "frames", "over", *settings_in(Outcome)),
        *("value", "min", "max", "tolerance", *SELECTION_KEYS, *kind_keys),
    )
    if "kind" not in table and "measure" not in table:
        table.fail(f'give it a "measure", or a "kind": {", ".join(outcomes.OUTCOME_KINDS[1:])}.')
    kind = table.choice("kind", outcomes.OUTCOME_KINDS, MEASURE)
    own_keys = _KEYS_BY_KIND.get(kind, ())
    table.refuse(f'its kind is "{kind}"', *(key for key in kind_keys if key not in own_keys))
    if kind == MEASURE:
        table.refuse("the world works a measure out, and no agents are chosen", *SELECTION_KEYS)
    for key in ("zone",) if kind == outcomes.IN_ZONE else own_keys[:1]:
        if not table.get(key, None):
            table.fail(f'"{key}" is missing. Add it.')
    least, most = _read_bounds(table, _default_max(kind))
    return Outcome(
        name=name,
        kind=kind,
        frames=_read_frames(table),
        over=table.choice("over", outcomes.OVER, _default_over(kind)),
        least=least,
        most=most,
        **read_settings(table, Outcome),
        selection=read_selection(table, context),
        measure=table.code("measure").strip(),
        state=table.text("state", ""),
        place=read_entity_or_point(table, "place", context.entities),
        camera=_read_camera(table.table("camera")) if "camera" in table else None,
        region=_read_region(table),
    )


def _default_max(kind: str) -> float | None:
    return {REACHES: _REACHED_WITHIN, outcomes.IN_FRAME: 0.0}.get(kind)


def _default_over(kind: str) -> str:
    """Returns whether this kind of outcome must hold on "any" of its frames or on "every" one."""
    return "any" if kind == REACHES else "every"


def _read_bounds(table: Table, default_max: float | None) -> tuple[float | None, float | None]:
    if "value" in table:
        table.refuse('it has a "value"', "min", "max")
        value, tolerance = table.number("value"), table.number("tolerance", 0, least=0)
        return value - tolerance, value + tolerance
    table.refuse('only a "value" has a tolerance', "tolerance")
    least, most = (table.number(key) if key in table else None for key in ("min", "max"))
    if least is not None and most is not None and least > most:
        table.fail(f'"min" is {least:g} and "max" is {most:g}, so nothing meets it. Swap them.')
    return least, default_max if least is None and most is None else most


def _read_frames(table: Table) -> tuple[int, int] | None:
    if "frame" in table:
        table.refuse('it has a "frame"', "frames")
        return (read_frame(table, "frame"),) * 2
    if "frames" not in table:
        return None
    ends = table.numbers("frames").tolist()
    if len(ends) != 2 or ends[0] > ends[1]:
        table.fail('"frames" must be the first and the last, such as [10, 50].')
    first, last = (read_frame(Table({"frames": end}, table.where), "frames") for end in ends)
    return first, last


def _read_region(table: Table) -> tuple[float, ...]:
    """Reads a part of the camera's picture as left, bottom, right and top."""
    region = tuple(table.numbers("region", most=100).tolist()) if "region" in table else Outcome.region
    if len(region) != 4 or region[0] >= region[2] or region[1] >= region[3]:
        table.fail('"region" must be left, bottom, right and top, such as [0, 0, 0.5, 1] for the left half.')
    return region


def _read_camera(table: Table) -> Camera:
    table.allow_only("frames", "position", "rotation", "look_at", "width", "orthographic", "aspect", "shift")
    frames = table.frames() if "frames" in table else np.zeros(1)

    def read_samples(key: str, *, is_point: bool = True) -> np.ndarray:
        value = table[key]
        is_one = is_number(value) or (is_point and isinstance(value, list) and all(map(is_number, value)))
        as_list = Table({key: [value] if is_one else value}, table.where)
        samples = as_list.points(key) if is_point else as_list.numbers(key, most=limits.METRES)
        if not is_one and len(samples) != len(frames):
            table.fail(f'"frames" has {len(frames)} entries. Give "{key}" as many, or one value.')
        return np.broadcast_to(samples, (len(frames), *samples.shape[1:]))

    position = read_samples("position")
    if table.one_of("rotation", "look_at") == "rotation":
        rotation = np.radians(read_samples("rotation"))
    else:
        x, y, z = (read_samples("look_at") - position).T
        tilt, pan = np.arctan2(np.hypot(x, y), -z), np.unwrap(np.arctan2(y, x)) - np.pi / 2
        # As if it were typed in degrees, so that a file gives it back exactly.
        rotation = np.radians(np.degrees(np.column_stack([tilt, 0 * x, pan])).round(9))
    width = read_samples("width", is_point=False) if "width" in table else np.full(len(frames), 0.72)
    if width.min() <= 0:
        table.fail('"width" must be above 0. It is the sensor\'s width over the focal length.')
    shift = read_samples("shift")[:, :2] if "shift" in table else np.zeros((len(frames), 2))
    aspect = table.number("aspect", 16 / 9, least=1e-4, most=1e4)
    return Camera(frames, position, rotation, width, _read_projections(table, len(frames)), aspect, shift)


def _read_projections(table: Table, count: int) -> Bools:
    """Returns for each sample whether the camera is orthographic."""
    key = "orthographic"
    if not isinstance(table.get(key, False), list):
        return np.full(count, table.flag(key))
    if len(table[key]) != count:
        table.fail(f'"frames" has {count} entries. Give "{key}" as many, or one value.')
    return np.array([Table({key: each}, table.where).flag(key) for each in table[key]])


def read_varied(table: Table) -> Varied:
    """Reads a [[vary]] table. The names in it are checked later, with the brains."""
    table.allow_only(*_NAMED_OWNERS, "property", "setting", "range", "step")
    owners = [key for key in _NAMED_OWNERS if key in table]
    if len(owners) > 1:
        table.fail(f"it names {' and '.join(owners)}. Keep one, or none for the world.")
    owner: VariedOwner = owners[0] if owners else "world"
    is_setting = table.one_of("property", "setting") == "setting"
    if is_setting and not VARIABLE_SETTINGS[owner]:
        table.fail('a brain has only properties. Write "property" for "setting".')
    if not is_setting and owner in ("event", "direction"):
        table.fail('only its frame can vary. Write setting = "frame".')
    what = table.choice("setting", VARIABLE_SETTINGS[owner]) if is_setting else table.text("property")
    has_default_range = what == "seed" and is_setting and "range" not in table
    ends = list(DEFAULT_SEED_RANGE) if has_default_range else table.numbers("range").tolist()
    if len(ends) != 2 or ends[0] >= ends[1]:
        table.fail('"range" must be two numbers, the lower first, such as [0, 1].')
    step = table.number("step", 0, least=0, most=ends[1] - ends[0])
    return Varied(owner, table.text(owner, "world"), is_setting, what, Range(*ends), step)


def read_search_settings(table: Table) -> SearchSettings:
    table.allow_only(*settings_in(SearchSettings))
    seeds = read_setting(table, settings_in(SearchSettings)["seeds"])
    table.integer("simulations", seeds, least=seeds, most=limits.TAKES)  # Each seed takes one at least.
    return SearchSettings(**read_settings(table, SearchSettings))


def outcome_document(outcome: Outcome) -> Document:
    first, last = outcome.frames or (None, None)
    low, high = outcome.least, outcome.most
    is_default = (low, high) == (None, _default_max(outcome.kind))
    bounds = {"value": low} if low == high else {"min": low, "max": high}
    return without_empty(
        name=outcome.name,
        kind=none_if_default(outcome.kind, MEASURE),
        measure=outcome.measure,
        **selection_document(outcome.selection),
        state=outcome.state,
        place=list(outcome.place) if isinstance(outcome.place, tuple) else outcome.place,
        region=None if outcome.region == Outcome.region else list(outcome.region),
        **({"frame": first} if first == last else {"frames": [first, last]}),
        over=none_if_default(outcome.over, _default_over(outcome.kind)),
        **({} if is_default else bounds),
        **written_settings(outcome),
        camera=outcome.camera and _camera_document(outcome.camera),
    )


def _camera_document(camera: Camera) -> Document:
    parts: Mapping[str, list[object]] = {
        "position": camera.position.tolist(),
        "rotation": degrees(camera.rotation),
        "width": camera.width.tolist(),
        **({"orthographic": camera.is_orthographic.tolist()} if camera.is_orthographic.any() else {}),
        **({"shift": camera.shift.tolist()} if camera.shift.any() else {}),
    }
    moving = [key for key, samples in parts.items() if samples != samples[:1] * len(samples)]
    return without_empty(
        frames=camera.frames.tolist() if moving else None,
        **{key: samples if key in moving else samples[0] for key, samples in parts.items()},
        aspect=camera.aspect,
    )


def varied_document(varied: Varied) -> Document:
    """Returns the [[vary]] table for a setting or a property that the search may change."""
    return without_empty(
        **({} if varied.owner == "world" else {varied.owner: varied.name}),
        **{"setting" if varied.is_setting else "property": varied.what},
        range=list(varied.range),
        step=varied.step or None,
    )
