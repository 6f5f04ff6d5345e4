"""Each thing that may vary, bound to a scene: its present value, its steps, and the scene with another."""

import dataclasses
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, NamedTuple, NoReturn

import numpy as np

from ..base import limits
from ..base.arrays import Floats
from ..base.errors import BrainError, Problem, suggestion
from ..base.values import BODY_LIMITS, Normal, Property, Range, Type
from .controls import VectorField
from .model import Circle, Control, Emitter, Entity, Points, Polygon, Scene, Target
from .outcomes import Varied, VariedOwner
from .placement import Rate, Sampled
from .settings import Setting, Unit, settings_in
from .sub_brains import agent_properties

_AXES = ("x", "y", "z")
_STEPS = 500  # at least so many round numbers in a range, and at most ten times that
_ANY = Range(-limits.NUMBER, limits.NUMBER)
_FRAMES = Range(-limits.FRAME_NUMBER, limits.FRAME_NUMBER)
# An emitter's settings that are not plain enough to be declared: they depend on its shape, keys or rotation.
_UNDECLARED_BOUNDS = {
    "count": Range(1, limits.AGENTS),
    "rate": Range(0, limits.RATE),
    "heading": Range(-3600, 3600),
}
_DECLARED = {key: setting for key, setting in settings_in(Emitter).items() if setting.can_vary}

# The settings that the Director can vary, in the order of its menu.
SETTINGS: dict[VariedOwner, tuple[str, ...]] = {
    "world": ("seed",),
    "entity": _AXES,
    "brain": (),
    "emitter": tuple(dict.fromkeys(["count", "rate", "start_frame", *_DECLARED, "heading"])),
    "event": ("frame",),
    "direction": ("frame",),
}


class _Access(NamedTuple):
    start: float
    write: Callable[[Scene, float], Scene]
    allowed: Range = _ANY
    is_whole: bool = False


@dataclass(frozen=True)
class Dial:
    varied: Varied
    start: float
    step: float
    write: Callable[[Scene, float], Scene]

    @property
    def is_seed(self) -> bool:
        return str(self.varied) == "seed"

    def at(self, share: float) -> float:
        """The round value nearest to this share of its range."""
        low, high = self.varied.range
        first, last = math.ceil(low / self.step - 1e-9), math.floor(high / self.step + 1e-9)
        return _tidy(min(max(round((low + share * (high - low)) / self.step), first), last) * self.step)

    def share_of(self, value: float) -> float:
        low, high = self.varied.range
        return (value - low) / (high - low)


def with_values(scene: Scene, dials: Sequence[Dial], values: Sequence[float]) -> Scene:
    for dial, value in zip(dials, values, strict=True):
        scene = scene if value == dial.start else dial.write(scene, value)
    return scene


def dials_of(scene: Scene) -> tuple[list[Dial], list[Problem]]:
    """Those that are in order, and what is wrong with the others."""
    dials: dict[str, Dial] = {}
    problems = []
    for varied in scene.varied:
        try:
            if str(varied) in dials:
                _fail(varied, "it is listed twice. Keep one.")
            dials[str(varied)] = _dial(scene, varied)
        except BrainError as error:
            problems.append(error.problem)
    return list(dials.values()), problems


def _fail(varied: Varied, fault: str) -> NoReturn:
    raise BrainError(Problem(None, None, fault, f'Varying "{varied}"'))


def _tidy(value: float) -> float:
    return float(f"{value:.13g}") + 0.0


def _dial(scene: Scene, varied: Varied) -> Dial:
    (low, high), step = varied.range, varied.step
    start, write, allowed, is_whole = (_setting if varied.is_setting else _property)(scene, varied)
    if low < allowed.min or high > allowed.max:
        _fail(varied, f"it must stay between {allowed.min:,.10g} and {allowed.max:,.10g}. Narrow its range.")
    if is_whole:
        step = max(round(step), 1)
    elif not step:
        step = 10.0 ** math.floor(math.log10((high - low) / _STEPS))
    if math.ceil(low / step - 1e-9) > math.floor(high / step + 1e-9):
        _fail(varied, f"its range holds no multiple of {step:g}. Widen it.")
    return Dial(varied, start, step, write)


def owner_of(scene: Scene, varied: Varied) -> Any:
    found: Mapping[str, Any] = {
        "world": {"world": scene.world},
        "brain": scene.brains,
        "entity": {
            each.name: each for group in (scene.targets, scene.entities, scene.controls) for each in group
        },
        **{
            owner: {each.name: each for each in getattr(scene, f"{owner}s")}
            for owner in ("emitter", "event", "direction")
        },
    }[varied.owner]
    if varied.name not in found:
        _fail(varied, f"there is no such {varied.owner}. {suggestion(varied.name, found)}")
    if getattr(found[varied.name], "lock", None):
        _fail(varied, "its crowd is locked. Unlock it.")
    return found[varied.name]


def _changing(varied: Varied, change: Callable[[Any, float], Any]) -> Callable[[Scene, float], Scene]:
    """`change` gives its owner anew, which another dial may have changed already."""

    def write(scene: Scene, value: float) -> Scene:
        old = owner_of(scene, varied)
        new = change(old, value)
        if varied.owner == "world":
            return dataclasses.replace(scene, world=new)
        if varied.owner == "brain":
            return dataclasses.replace(scene, brains=MappingProxyType({**scene.brains, varied.name: new}))
        fields = ("targets", "entities", "controls") if varied.owner == "entity" else (f"{varied.owner}s",)
        changes: dict[str, Any] = {
            field: tuple(new if each is old else each for each in getattr(scene, field)) for field in fields
        }
        return dataclasses.replace(scene, **changes)

    return write


def _setting(scene: Scene, varied: Varied) -> _Access:
    owner = owner_of(scene, varied)
    if varied.owner == "world":
        whole = Range(-limits.WHOLE_NUMBER, limits.WHOLE_NUMBER - limits.SEEDS)
        return _Access(
            scene.seed, lambda scene, seed: dataclasses.replace(scene, seed=int(seed)), whole, is_whole=True
        )
    if varied.owner == "entity":
        entity, axis = getattr(owner, "entity", owner), _AXES.index(varied.what)
        if entity.track:
            _fail(
                varied, "it is animated, so it has no one position. Vary something else, or remove its keys."
            )
        moving = _changing(varied, lambda old, value: _moved(old, axis, value))
        return _Access(entity.position[axis], moving, Range(-limits.METRES, limits.METRES))
    if varied.owner == "emitter":
        return _of_emitter(scene, varied, owner)

    def retimed(old: Any, frame: float) -> Any:
        later = (
            {"until": old.until + int(frame) - old.frame} if getattr(old, "until", None) is not None else {}
        )
        return dataclasses.replace(old, frame=int(frame), **later)

    return _Access(owner.frame, _changing(varied, retimed), _FRAMES, is_whole=True)


def _moved(old: Entity | Target | Control, axis: int, value: float) -> Entity | Target | Control:
    if isinstance(old, Entity):
        return dataclasses.replace(old, position=(*old.position[:axis], value, *old.position[axis + 1 :]))
    entity, shift = _moved(old.entity, axis, value), np.eye(3)[axis] * (value - old.entity.position[axis])
    assert isinstance(entity, Entity)
    if isinstance(old, Target) and isinstance(old.shape, Circle):
        return dataclasses.replace(
            old, entity=entity, shape=Circle(np.array(entity.position[:2]), old.shape.radius)
        )
    if isinstance(old, Target):
        # Its position is its corners' mean, which is what a saved scene reads back.
        points = _shifted(old.shape.points, shift[:2].round(4))  # type: ignore[union-attr]
        entity = dataclasses.replace(entity, position=(*points.mean(axis=0).tolist(), entity.position[2]))
        return dataclasses.replace(old, entity=entity, shape=Polygon(points))
    form = old.form
    if isinstance(form, VectorField):
        form = dataclasses.replace(form, strokes=tuple(_shifted(stroke, shift) for stroke in form.strokes))
    pose = dataclasses.replace(old.pose, position=np.array([entity.position]))
    return dataclasses.replace(old, entity=entity, pose=pose, form=form)


def _shifted(points: Floats, shift: Floats) -> Floats:
    """Round numbers stay round, as they are when read from Blender."""
    return (points + shift).round(10) + 0.0


def _of_emitter(scene: Scene, varied: Varied, emitter: Emitter) -> _Access:
    what, rate = varied.what, emitter.rate
    if what in _DECLARED:
        return _of_declared(scene, varied, emitter, _DECLARED[what])
    start: float
    stored: Callable[[float], object]
    if what == "count":
        if isinstance(emitter.shape, Points | Sampled) and not rate:
            _fail(
                varied, "it has one agent at each point. Scatter them on a surface, or vary something else."
            )
        start, stored = emitter.count, int
    elif what == "rate":
        if not rate or len(rate.frames) > 1:
            _fail(varied, "it has no rate, or a keyed one. Give it a steady rate.")
        start, stored = rate.values.item(), lambda value: Rate(np.zeros(1), np.array([value]))
    else:
        if emitter.heading is None:
            _fail(varied, "it has no heading of its own. Give it one.")
        start, stored = _tidy(math.degrees(emitter.heading)), math.radians
    write = _changing(varied, lambda old, value: dataclasses.replace(old, **{what: stored(value)}))
    return _Access(start, write, _UNDECLARED_BOUNDS[what], is_whole=what == "count")


def _of_declared(scene: Scene, varied: Varied, owner: object, setting: Setting) -> _Access:
    start = getattr(owner, setting.name)
    if start is None and setting.unit is Unit.FRAME:
        start = scene.first_frame
    elif start is None:
        _fail(varied, f"it has no {setting.key} of its own. Give it one.")
    elif setting.unit is Unit.ANGLE:
        start = _tidy(math.degrees(start))

    def changed(old: Any, value: float) -> object:
        return dataclasses.replace(old, **{setting.name: setting.model_value(setting.kind(value))})

    bounds = _FRAMES if setting.unit is Unit.FRAME else setting.bounds
    return _Access(start, _changing(varied, changed), bounds, is_whole=setting.kind is int)


def _property(scene: Scene, varied: Varied) -> _Access:
    owner, (name, _, part) = owner_of(scene, varied), varied.what.partition(".")
    if varied.owner == "emitter":
        declared: Mapping[str, Property] = agent_properties(scene.brains, owner.brain)
    elif varied.owner == "brain":
        declared = {**owner.properties, **owner.shared}
    else:
        declared = getattr(owner, "entity", owner).properties
    if getattr(owner, "is_preset", False):
        _fail(varied, "a preset cannot be changed. Vary this on its emitters, or copy the brain.")
    if name not in declared:
        _fail(varied, f'it gives no value to "{name}". {suggestion(name, declared)}')
    if any(
        (each.owner, each.name, each.property) == (varied.owner, varied.name, name) for each in scene.keyed
    ):
        _fail(varied, "it is keyed, and the keys would overrule it. Remove them.")
    if (declared[name].type, part in _AXES, bool(part)) not in (
        (Type.NUMBER, False, False),
        (Type.VECTOR, True, True),
    ):
        _fail(varied, f'only a number can vary, or a part of a vector, such as "{name}.x".')

    def held_by(old: Any) -> Any:
        if varied.owner == "emitter":
            return old.properties.get(name, agent_properties(scene.brains, old.brain)[name].default)
        holder = getattr(old, "entity", old)
        return (holder.shared if name in getattr(holder, "shared", ()) else holder.properties)[name].default

    if (spread := _spread_of(held_by(owner), part)) is None:
        _fail(varied, "its agents draw it from a list or a map. Give it a number or a range.")
    start, below, above = spread
    of_agents = varied.owner == "emitter" or (varied.owner == "brain" and name not in owner.shared)
    least, most = (of_agents and BODY_LIMITS.get(name)) or declared[name].cap or _ANY
    write = _changing(
        varied, lambda old, value: _with_property(old, name, _centred(held_by(old), part, value))
    )
    return _Access(start, write, Range(_tidy(least + below), _tidy(most - above)))


def _spread_of(held: Any, part: str) -> tuple[float, float, float] | None:
    """Its middle, and how far below and above that agents draw."""
    if isinstance(held, Range | Normal):
        middle, ends = (held.mean, held.ends) if isinstance(held, Normal) else (_tidy(sum(held) / 2), held)
        return middle, middle - ends.min, ends.max - middle
    held = held[_AXES.index(part)] if part and isinstance(held, tuple) else held
    return (held, 0, 0) if isinstance(held, int | float) else None


def _centred(held: Any, part: str, value: float) -> Any:
    """What agents draw from keeps its width."""
    if part:
        return tuple(value if axis == part else own for axis, own in zip(_AXES, held, strict=True))
    _, below, above = _spread_of(held, part) or (0, 0, 0)
    ends = Range(_tidy(value - below), _tidy(value + above))
    if isinstance(held, Normal):
        return dataclasses.replace(held, mean=value, ends=ends)
    return ends if isinstance(held, Range) else value


def _with_property(old: Any, name: str, value: Any) -> Any:
    if hasattr(old, "entity"):
        return dataclasses.replace(old, entity=_with_property(old.entity, name, value))
    field = "shared" if name in getattr(old, "shared", ()) else "properties"
    own = getattr(old, field)
    new = dataclasses.replace(own[name], default=value) if isinstance(own.get(name), Property) else value
    return dataclasses.replace(old, **{field: MappingProxyType({**own, name: new})})
