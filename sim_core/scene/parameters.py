"""Binds each thing that the Director may vary to a scene: its value, its step, and how to change it."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Any, NamedTuple, NoReturn

import numpy as np

from ..base import limits
from ..base.arrays import Floats
from ..base.errors import BrainError, Problem, suggest_name
from ..base.values import BODY_LIMITS, Normal, Property, Range, Type
from .controls import FORMS, VectorField
from .model import Circle, Control, Emitter, Entity, Points, Polygon, Scene, Target
from .outcomes import Varied, VariedOwner
from .placement import Rate, SampleMapPoints
from .places import Place
from .settings import Setting, Unit, settings_in
from .sub_brains import agent_properties
from .timeline import Direction, Event

_AXES = ("x", "y", "z")
_STEPS = 500  # at least so many round numbers in a range, and at most ten times that
_UNBOUNDED = Range(-limits.NUMBER, limits.NUMBER)
_FRAMES = Range(-limits.FRAME_NUMBER, limits.FRAME_NUMBER)
# An emitter's settings that are not plain enough to be declared: they depend on its shape, keys or rotation.
_UNDECLARED_BOUNDS = {
    "count": Range(1, limits.AGENTS),
    "rate": Range(0, limits.RATE),
    "heading": Range(-3600, 3600),
}
_DECLARED = {key: setting for key, setting in settings_in(Emitter).items() if setting.can_vary}
# By kind of control, those of its declared settings that can vary.
CONTROL_SETTINGS = {
    kind: {key: setting for key, setting in settings_in(form).items() if setting.can_vary}
    for kind, form in FORMS.items()
}

# The settings that the Director can vary, in the order of its menu.
VARIABLE_SETTINGS: dict[VariedOwner, tuple[str, ...]] = {
    "world": ("seed",),
    "entity": (*_AXES, *dict.fromkeys(key for keys in CONTROL_SETTINGS.values() for key in keys)),
    "brain": (),
    "emitter": tuple(dict.fromkeys(["count", "rate", "start_frame", *_DECLARED, "heading"])),
    "event": ("frame",),
    "direction": ("frame",),
}


class _Access(NamedTuple):
    """A varied number's present value, how to write another into a scene, and which values it allows."""

    start: float
    write: Callable[[Scene, float], Scene]
    allowed: Range = _UNBOUNDED
    is_whole: bool = False


@dataclass(frozen=True)
class SearchParameter:
    varied: Varied
    start: float
    step: float
    write: Callable[[Scene, float], Scene]

    @property
    def is_seed(self) -> bool:
        return str(self.varied) == "seed"

    def value_at(self, share: float) -> float:
        """Returns the multiple of the step that is nearest to a share, from 0 to 1, of the range."""
        low, high = self.varied.range
        first, last = math.ceil(low / self.step - 1e-9), math.floor(high / self.step + 1e-9)
        return _without_float_noise(
            min(max(round((low + share * (high - low)) / self.step), first), last) * self.step
        )

    def share_of(self, value: float) -> float:
        """Returns where a value lies in the varied range, from 0 at its low end to 1 at its high end."""
        low, high = self.varied.range
        return (value - low) / (high - low)


def with_values(scene: Scene, parameters: Sequence[SearchParameter], values: Sequence[float]) -> Scene:
    for parameter, value in zip(parameters, values, strict=True):
        scene = scene if value == parameter.start else parameter.write(scene, value)
    return scene


def search_parameters(scene: Scene) -> tuple[list[SearchParameter], list[Problem]]:
    """Returns the scene's valid search parameters, and a problem for each invalid one."""
    parameters: dict[str, SearchParameter] = {}
    problems = []
    for varied in scene.varied:
        try:
            if str(varied) in parameters:
                _fail(varied, "it is listed twice. Keep one.")
            parameters[str(varied)] = _search_parameter_for(scene, varied)
        except BrainError as error:
            problems.append(error.problem)
    return list(parameters.values()), problems


def _fail(varied: Varied, fault: str) -> NoReturn:
    raise BrainError(Problem(None, None, fault, f'Varying "{varied}"'))


def _without_float_noise(value: float) -> float:
    return float(f"{value:.13g}") + 0.0


def _search_parameter_for(scene: Scene, varied: Varied) -> SearchParameter:
    (low, high), step = varied.range, varied.step
    access = _setting_access if varied.is_setting else _property_access
    start, write, allowed, is_whole = access(scene, varied)
    if low < allowed.min or high > allowed.max:
        _fail(varied, f"it must stay between {allowed.min:,.10g} and {allowed.max:,.10g}. Narrow its range.")
    if is_whole:
        step = max(round(step), 1)
    elif not step:
        step = 10.0 ** math.floor(math.log10((high - low) / _STEPS))
    if math.ceil(low / step - 1e-9) > math.floor(high / step + 1e-9):
        _fail(varied, f"its range holds no multiple of {step:g}. Widen it.")
    return SearchParameter(varied, start, step, write)


def _scene_fields(owner: VariedOwner) -> tuple[str, ...]:
    """Returns the fields of a scene that list this kind of owner."""
    return ("targets", "places", "entities", "controls") if owner == "entity" else (f"{owner}s",)


def owner_of(scene: Scene, varied: Varied) -> Any:
    """Returns the part of the scene whose setting or property varies. Raises if it is missing or locked."""
    found: Mapping[str, Any] = {"world": scene.world} if varied.owner == "world" else scene.brains
    if varied.owner not in ("world", "brain"):
        found = {item.name: item for field in _scene_fields(varied.owner) for item in getattr(scene, field)}
    if varied.name not in found:
        _fail(varied, f"there is no such {varied.owner}. {suggest_name(varied.name, found)}")
    if getattr(found[varied.name], "lock", None):
        _fail(varied, "its crowd is locked. Unlock it.")
    return found[varied.name]


def _scene_writer(varied: Varied, change: Callable[[Any, float], Any]) -> Callable[[Scene, float], Scene]:
    """Returns a function that applies `change` to the owner, which other parameters may have changed."""

    def write(scene: Scene, value: float) -> Scene:
        old = owner_of(scene, varied)
        new = change(old, value)
        if varied.owner == "world":
            return replace(scene, world=new)
        if varied.owner == "brain":
            return replace(scene, brains=MappingProxyType({**scene.brains, varied.name: new}))
        fields = _scene_fields(varied.owner)
        changes: dict[str, Any] = {
            field: tuple(new if item is old else item for item in getattr(scene, field)) for field in fields
        }
        return replace(scene, **changes)

    return write


def _setting_access(scene: Scene, varied: Varied) -> _Access:
    """Returns how to read, write and bound a varied setting, such as a seed, a position or a frame."""
    owner = owner_of(scene, varied)
    if varied.owner == "world":
        whole = Range(-limits.WHOLE_NUMBER, limits.WHOLE_NUMBER - limits.SEEDS)
        return _Access(scene.seed, lambda scene, seed: replace(scene, seed=int(seed)), whole, is_whole=True)
    if varied.owner == "entity" and varied.what not in _AXES:
        if not (isinstance(owner, Control) and (setting := CONTROL_SETTINGS[owner.kind].get(varied.what))):
            _fail(varied, f"it has no {varied.what} that can vary. Vary its position or a property.")
        return _declared_access(scene, varied, owner.form, setting)
    if varied.owner == "entity":
        entity, axis = getattr(owner, "entity", owner), _AXES.index(varied.what)
        if isinstance(owner, Place):
            _fail(varied, "a place stays where it is. Vary something else.")
        if entity.track:
            fault = "it is animated, so it has no one position. Vary something else, or remove its keys."
            _fail(varied, fault)
        moving = _scene_writer(varied, lambda old, value: _with_coordinate(old, axis, value))
        return _Access(entity.position[axis], moving, Range(-limits.METRES, limits.METRES))
    if varied.owner == "emitter":
        return _emitter_access(scene, varied, owner)

    def retimed(old: Event | Direction, frame: float) -> Event | Direction:
        if isinstance(old, Direction) and old.until is not None:
            old = replace(old, until=old.until + int(frame) - old.frame)
        return replace(old, frame=int(frame))

    return _Access(owner.frame, _scene_writer(varied, retimed), _FRAMES, is_whole=True)


def _with_coordinate(old: Entity | Target | Control, axis: int, value: float) -> Entity | Target | Control:
    """Returns a copy whose position on this axis is `value`. Its shape moves with it."""
    if isinstance(old, Entity):
        return replace(old, position=(*old.position[:axis], value, *old.position[axis + 1 :]))
    entity, shift = (
        _with_coordinate(old.entity, axis, value),
        np.eye(3)[axis] * (value - old.entity.position[axis]),
    )
    assert isinstance(entity, Entity)
    if isinstance(old, Target) and isinstance(old.shape, Circle):
        return replace(old, entity=entity, shape=Circle(np.array(entity.position[:2]), old.shape.radius))
    if isinstance(old, Target):
        # Its position is its corners' mean, which is what a saved scene reads back.
        points = _shifted(old.shape.points, shift[:2].round(4))  # type: ignore[union-attr]
        entity = replace(entity, position=(*points.mean(axis=0).tolist(), entity.position[2]))
        return replace(old, entity=entity, shape=Polygon(points))
    form = old.form
    if isinstance(form, VectorField):
        form = replace(form, strokes=tuple(_shifted(stroke, shift) for stroke in form.strokes))
    pose = replace(old.pose, position=np.array([entity.position]))
    return replace(old, entity=entity, pose=pose, form=form)


def _shifted(points: Floats, shift: Floats) -> Floats:
    """Returns moved points. Round numbers stay round, as they are when read from Blender."""
    return (points + shift).round(10) + 0.0


def _emitter_access(scene: Scene, varied: Varied, emitter: Emitter) -> _Access:
    what, rate = varied.what, emitter.rate
    if what in _DECLARED:
        return _declared_access(scene, varied, emitter, _DECLARED[what])
    start: float
    stored: Callable[[float], object]
    if what == "count":
        if isinstance(emitter.shape, Points | SampleMapPoints) and not rate:
            fault = "it has one agent at each point. Scatter them on a surface, or vary something else."
            _fail(varied, fault)
        start, stored = emitter.count, int
    elif what == "rate":
        if not rate or len(rate.frames) > 1:
            _fail(varied, "it has no rate, or a keyed one. Give it a steady rate.")
        start, stored = rate.values.item(), lambda value: Rate(np.zeros(1), np.array([value]))
    else:
        if emitter.heading is None:
            _fail(varied, "it has no heading of its own. Give it one.")
        start, stored = _without_float_noise(math.degrees(emitter.heading)), math.radians
    write = _scene_writer(varied, lambda old, value: replace(old, **{what: stored(value)}))
    return _Access(start, write, _UNDECLARED_BOUNDS[what], is_whole=what == "count")


def _declared_access(scene: Scene, varied: Varied, owner: object, setting: Setting) -> _Access:
    """Returns how to read, write and bound a varied field that `setting` declares."""
    start = getattr(owner, setting.name)
    if start is None and setting.unit is Unit.FRAME:
        start = scene.first_frame
    elif start is None:
        _fail(varied, f"it has no {setting.key} of its own. Give it one.")
    elif setting.unit is Unit.ANGLE:
        start = _without_float_noise(math.degrees(start))

    def changed(old: Any, value: float) -> Any:
        if isinstance(old, Control):
            return replace(old, form=changed(old.form, value))
        return replace(old, **{setting.name: setting.model_value(setting.kind(value))})

    bounds = _FRAMES if setting.unit is Unit.FRAME else setting.bounds
    return _Access(start, _scene_writer(varied, changed), bounds, is_whole=setting.kind is int)


def _property_access(scene: Scene, varied: Varied) -> _Access:
    """Returns how to read, write and bound a varied property, or one axis of a vector property."""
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
        _fail(varied, f'it gives no value to "{name}". {suggest_name(name, declared)}')
    if (varied.owner, varied.name, name) in {(keys.owner, keys.name, keys.property) for keys in scene.keyed}:
        _fail(varied, "it is keyed, and the keys would overrule it. Remove them.")
    if declared[name].type is not (Type.VECTOR if part else Type.NUMBER) or part not in ("", *_AXES):
        _fail(varied, f'only a number can vary, or a part of a vector, such as "{name}.x".')

    def value_in(old: Any) -> Any:
        if varied.owner == "emitter":
            return old.properties.get(name, agent_properties(scene.brains, old.brain)[name].default)
        holder = getattr(old, "entity", old)
        return (holder.shared if name in getattr(holder, "shared", ()) else holder.properties)[name].default

    if (spread := _spread_of(value_in(owner), part)) is None:
        _fail(varied, "its agents draw it from a list or a map. Give it a number or a range.")
    start, below, above = spread
    of_agents = varied.owner == "emitter" or (varied.owner == "brain" and name not in owner.shared)
    least, most = (of_agents and BODY_LIMITS.get(name)) or declared[name].cap or _UNBOUNDED
    write = _scene_writer(
        varied, lambda old, value: _with_property(old, name, _recentered(value_in(old), part, value))
    )
    return _Access(
        start, write, Range(_without_float_noise(least + below), _without_float_noise(most - above))
    )


def _spread_of(current: object, part: str) -> tuple[float, float, float] | None:
    """Returns a value's centre and how far below and above it agents draw, or None if it has no centre."""
    if isinstance(current, Normal):
        return current.mean, current.mean - current.ends.min, current.ends.max - current.mean
    if isinstance(current, Range):
        center = _without_float_noise(sum(current) / 2)
        return center, center - current.min, current.max - center
    current = current[_AXES.index(part)] if part and isinstance(current, tuple) else current
    return (current, 0, 0) if isinstance(current, int | float) else None


def _recentered(current: Any, part: str, value: float) -> Any:
    """Returns a number, vector or distribution moved to `value`. A distribution keeps its width."""
    if part:
        return tuple(value if axis == part else old for axis, old in zip(_AXES, current, strict=True))
    _, below, above = _spread_of(current, part) or (0, 0, 0)
    ends = Range(_without_float_noise(value - below), _without_float_noise(value + above))
    if isinstance(current, Normal):
        return replace(current, mean=value, ends=ends)
    return ends if isinstance(current, Range) else value


def _with_property(old: Any, name: str, value: Any) -> Any:
    if hasattr(old, "entity"):
        return replace(old, entity=_with_property(old.entity, name, value))
    field = "shared" if name in getattr(old, "shared", ()) else "properties"
    values = getattr(old, field)
    new = replace(values[name], default=value) if isinstance(values.get(name), Property) else value
    return replace(old, **{field: MappingProxyType({**values, name: new})})
