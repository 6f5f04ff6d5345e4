"""A `Scene` back to a document, and on to a scene file."""

from collections.abc import Iterable

from ..base.files import PathLike
from ..scene.brain import Brain
from ..scene.controls import KINDS
from ..scene.model import (
    FORMAT,
    Change,
    Circle,
    Emitter,
    Entity,
    Mesh,
    Obstacle,
    Placement,
    Points,
    Polygon,
    Scene,
    Target,
    Track,
    Walking,
    Wall,
)
from ..scene.placement import Curve, Density, Formation, Rate, Sampled, Volume
from .brains.brain import brain_document
from .brains.brain_lookup import presets
from .characters import character_document, written_weights
from .common.images import picture_document
from .common.properties import written_value
from .common.settings import degrees, written_settings
from .common.text import Document, given, write_document
from .distributions import written_draw
from .emitters import default_emitter_id
from .locks import lock_document
from .outcomes import outcome_document, varied_document
from .write_direction import (
    control_document,
    direction_document,
    event_document,
    fix_document,
    keyed_document,
    one_or_list,
    traits_document,
)


def save_scene(scene: Scene, path: PathLike) -> None:
    """Writes TOML or JSON, as the name says. Brain files, images and locked crowds are written into it."""
    write_document(scene_document(scene), path)


def scene_document(scene: Scene) -> Document:
    return given(
        format=FORMAT,
        fps=scene.fps,
        frames=scene.frames,
        first_frame=scene.first_frame,
        **{"seed": scene.seed} | written_settings(scene),
        record=list(scene.record),
        former_names=dict(scene.former_names),
        world=traits_document(scene.world),
        emitter=[_emitter(emitter) for emitter in scene.emitters],
        target=[_target(target) for target in scene.targets],
        entity=[_entity(entity) for entity in scene.entities],
        walking=None if scene.walking == Walking() else written_settings(scene.walking, keep_defaults=True),
        ground=[
            given(name=each.name, **written_settings(each), **_shape(each.shape)) for each in scene.grounds
        ],
        area=[given(name=each.name, **written_settings(each), **_shape(each.shape)) for each in scene.areas],
        obstacle=[_obstacle(obstacle) for obstacle in scene.obstacles],
        **{
            kind: [control_document(each) for each in scene.controls if each.kind == kind]
            for kind in KINDS.values()
        },
        keys=list(map(keyed_document, scene.keyed)),
        event=list(map(event_document, scene.events)),
        direction=list(map(direction_document, scene.directions)),
        fix=list(map(fix_document, scene.fixes)),
        outcome=list(map(outcome_document, scene.outcomes)),
        vary=list(map(varied_document, scene.varied)),
        director=written_settings(scene.effort),
        brain=brain_tables(scene.brains.values()),
        character={name: character_document(character) for name, character in scene.characters.items()},
    )


def brain_tables(brains: Iterable[Brain]) -> Document:
    """A preset needs no table, unless it had to give up its name."""
    return {
        brain.name: brain_document(brain)
        for brain in brains
        if not (brain.is_preset and brain.name in presets())
    }


def _emitter(emitter: Emitter) -> Document:
    has_one_each = isinstance(emitter.shape, Points | Sampled) and emitter.count and not emitter.rate
    return given(
        name=emitter.name,
        id=None if emitter.id == default_emitter_id(emitter.name) else emitter.id,
        brain=emitter.brain,
        character=written_weights(emitter.characters),
        goal=one_or_list(emitter.goals),
        **written_settings(emitter),
        heading=None if emitter.heading is None else degrees(emitter.heading),
        face=list(emitter.face) if isinstance(emitter.face, tuple) else emitter.face,
        face_normal=emitter.faces_normal or None,
        rate=emitter.rate and _rate(emitter.rate),
        groups=list(emitter.groups),
        properties={name: written_draw(name, value) for name, value in emitter.properties.items()},
        count=None if has_one_each else emitter.count,
        **_placement(emitter.shape),
        normals=None if emitter.normals is None else emitter.normals.tolist(),
        density=emitter.density and _density(emitter.density),
        track=_track(emitter.track),
        lock=emitter.lock and lock_document(emitter.lock),
    )


def _placement(shape: Placement) -> Document:
    match shape:
        case Volume(vertices, triangles):
            return {"volume": _shape(Mesh(vertices, triangles))["mesh"]}
        case Curve(points):
            return {"curve": points.tolist(), **written_settings(shape)}
        case Formation():
            pose = {
                "position": list(shape.position),
                "heading": degrees(shape.heading),
                "gap": list(shape.gap),
            }
            return {"formation": written_settings(shape, keep_defaults=True) | pose}
        case Sampled(name):
            return {"sample_map": name}
    return _shape(shape)


def _rate(rate: Rate) -> Document | float:
    is_keyed = len(rate.frames) > 1
    return (
        {"frames": rate.frames.tolist(), "values": rate.values.tolist()} if is_keyed else rate.values.item()
    )


def _density(density: Density) -> Document:
    return given(
        share=density.share,
        map=density.map,
        channel=density.channel if density.map or density.picture else None,
        uv=None if density.uv is None else density.uv.tolist(),
        weights=None if density.weights is None else density.weights.tolist(),
        **(picture_document(density.picture) if density.picture else {}),
    )


def _target(target: Target) -> Document:
    arrival = {} if target.arrival == "rest" else {target.arrival: True}
    shape = _shape(target.shape, "position")
    if height := target.entity.position[2]:
        for point in shape.get("polygon", [shape.get("position")]):
            point.append(height)
    return given(
        name=target.name,
        **arrival,
        **shape,
        next=one_or_list(target.next),
        wait=(target.wait.max or None) if target.wait.min == target.wait.max else written_value(target.wait),
        **traits_document(target.entity),
        track=_track(target.track),
        change=_changes(target.changes, "position"),
    )


def _entity(entity: Entity) -> Document:
    return given(
        name=entity.name,
        kind=entity.kind,
        position=list(entity.position),
        heading=degrees(entity.heading) or None,
        **traits_document(entity),
        track=_track(entity.track),
    )


def _obstacle(obstacle: Obstacle) -> Document:
    return given(
        name=obstacle.name,
        **_shape(obstacle.shape),
        heights=list(obstacle.heights or ()),
        **written_settings(obstacle),
        heeded_by=one_or_list(obstacle.heeded_by),
        hidden=list(map(list, obstacle.hidden)),
        track=_track(obstacle.track),
        change=_changes(obstacle.changes, "center"),
    )


def _changes(changes: tuple[Change, ...], center_key: str) -> list[Document]:
    """Leaves out the shape where it is that of the change before, and the faces where they are."""
    tables = []
    for before, change in zip((None, *changes), changes, strict=False):
        if before and before.has_shape_of(change):
            shape = {}
        elif before and before.blends_into(change) and isinstance(change.shape, Mesh):
            shape = {"mesh": {"vertices": change.shape.vertices.tolist()}}
        else:
            shape = given(**_shape(change.shape, center_key), heights=list(change.heights or ()))
        tables.append({"frame": change.frame, **shape})
    return tables


def _shape(shape: Points | Wall | Polygon | Circle | Mesh, center_key: str = "center") -> Document:
    if isinstance(shape, Circle):
        return {center_key: shape.center.tolist(), "radius": shape.radius}
    if isinstance(shape, Mesh):
        return {"mesh": {"vertices": shape.vertices.tolist(), "faces": shape.triangles.tolist()}}
    return {{Points: "points", Wall: "wall", Polygon: "polygon"}[type(shape)]: shape.points.tolist()}


def _track(track: Track | None) -> Document | None:
    if track is None:
        return None
    return given(
        frames=track.frames.tolist(),
        position=track.position.tolist(),
        heading=degrees(track.heading) if track.heading.any() else None,
        axes=None if track.axes is None else track.axes.transpose(0, 2, 1).tolist(),
    )
