"""Gathers all that a piece of code can name in this scene: properties, objects, groups and clips."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from bpy.types import ID, Object, Scene

from ....sim_core.animation.retargeting.library import library_index
from ....sim_core.base.errors import HanibalError
from ....sim_core.base.values import CONTROL_NAME_TYPES, Property, Type
from ....sim_core.features.library import current_registry
from ....sim_core.picks.vocabulary import AGENT_PROPERTIES, Vocabulary
from ....sim_core.scene.bodies_and_senses import BODIES, GOAL_PROPERTIES, SENSES, merge_declaration
from ....sim_core.scene_file.common.properties import read_properties
from ....sim_core.scene_file.common.table import Table, normalize_name
from ...blender.stubs import current_scene
from ...properties import access
from ...properties.access import (
    brain_trees,
    is_brain,
    objects_with_role,
    public_name,
    settings_of,
    split_names,
)
from ...properties.cues import HanibalCue
from ...properties.former_names import claimed_names
from ...properties.object_and_scene import HanibalEntity
from ...properties.property_rows import HanibalProperty, declaration_in

# For drawing, by the data-block and whether agents run the code. Every edit of the file empties it.
_drawn: dict[tuple[int, bool], Vocabulary] = {}


def forget_vocabularies() -> None:
    _drawn.clear()


def drawn_vocabulary(owner: Any) -> Vocabulary:
    """Returns `vocabulary_of` an owner as of the last refresh, which is quick enough for drawing."""
    key = owner.id_data.session_uid, _is_run_by_agents(owner)
    if key not in _drawn:
        _drawn[key] = vocabulary_of(owner.id_data, is_agent=key[1])
    return _drawn[key]


def present_vocabulary(owner: Any) -> Vocabulary:
    """Returns what the code of a node, a socket, a cue, a zone or an entity can name now."""
    return vocabulary_of(owner.id_data, is_agent=_is_run_by_agents(owner))


def _is_run_by_agents(owner: Any) -> bool:
    if isinstance(owner, HanibalCue):
        return owner.kind != "EVENT" or owner.is_for_agents
    return not isinstance(owner, HanibalEntity)


@access.searching_roles_once()
def vocabulary_of(data: ID, *, is_agent: bool) -> Vocabulary:
    """Returns what code can name in a brain, on an object, or in a scene's cues and world."""
    scene, trees = current_scene(), [tree for tree in brain_trees() if not access.has_newer_format(tree)]
    emitters, entities = objects_with_role(scene, "EMITTER"), objects_with_role(scene, *access.ENTITY_ROLES)
    of_agents = _declared(row for obj in emitters for row in settings_of(obj).emitter.properties)
    if is_brain(data):
        properties = _properties_of_brains(_callers_first(data, trees))
    elif is_agent:
        properties = AGENT_PROPERTIES | of_agents
    else:
        holder = settings_of(data).entity if isinstance(data, Object) else settings_of(scene).world
        properties = _declared((*holder.settings, *holder.properties))
    holders = [settings_of(scene).world, *(settings_of(obj).entity for obj in entities)]
    attributes = of_agents | _declared(row for each in holders for row in (*each.settings, *each.properties))
    attributes |= _declared(row for tree in trees for row in tree.properties if row.is_shared)
    renamed = dict.fromkeys((Type.GROUP, Type.EMITTER), _present_names(emitters))
    renamed |= dict.fromkeys((Type.ENTITY, *CONTROL_NAME_TYPES), _present_names(entities))
    names = _names(scene, emitters, entities) | {Type.STATE: _state_names(trees)}
    places = [normalize_name(public_name(obj)) for obj in entities if access.role_of(obj) == "PLACE"]
    return Vocabulary(current_registry(), properties, is_agent, attributes, names, renamed, places)


def _declared(rows: Iterable[HanibalProperty]) -> dict[str, Property]:
    """Returns the rows' declarations by name. The check of the brains reports those that are faulty."""
    declared: dict[str, Property] = {}
    for row in rows:
        with suppress(HanibalError):
            declared |= read_properties(Table({row.name: declaration_in(row)}))
    return declared


def _callers_first(tree: Any, trees: list[Any]) -> list[Any]:
    """Returns a brain after all the brains that call it, whose properties its agents also have."""
    callees = {other: {getattr(node, "brain", None) for node in other.nodes} for other in trees}
    found = [tree]
    for callee in found:
        found += [other for other in trees if callee in callees[other] and other not in found]
    return found[::-1]


def _properties_of_brains(trees: list[Any]) -> dict[str, Property]:
    """Returns the properties that agents of these brains have, the brains' own first."""
    built_in, own = dict(AGENT_PROPERTIES), dict[str, Property]()
    for tree in trees:
        own |= _declared(row for row in tree.properties if not row.is_shared)
        built_in |= BODIES[tree.body.lower()] | (GOAL_PROPERTIES if tree.kind == "GOALS" else {})
        for sense in sorted(tree.senses):
            built_in |= SENSES[sense.lower()]
        outputs = [node.state_name for node in tree.nodes if node.bl_idname == "HanibalOutputNode"]
        genes = tree.evolution.genes.keys() if tree.evolution.enabled else ()
        built_in = dict.fromkeys((*outputs, *genes), Property(Type.NUMBER, 0.0)) | built_in
    merged = {name: merge_declaration(built_in[name], own[name]) for name in own.keys() & built_in.keys()}
    return own | built_in | merged


def _present_names(objects: list[Object]) -> dict[str, str]:
    """Returns the present name of each object by each name that it once had."""
    present = {normalize_name(public_name(obj)): obj for obj in objects}
    return {
        old: now for now, obj in present.items() for old in claimed_names(obj, present) if old not in present
    }


def _names(scene: Scene, emitters: list[Object], entities: list[Object]) -> dict[Type, list[str]]:
    def names_of(objects: Iterable[Object]) -> list[str]:
        return [normalize_name(public_name(obj)) for obj in objects]

    listed = [settings_of(obj).emitter.groups for obj in emitters]
    listed += [f"{settings_of(obj).entity.groups},{settings_of(obj).entity.kind}" for obj in entities]
    roles = {access.role_of(obj) for obj in entities}
    built_in = ["agents", "targets", *["places"] * ("PLACE" in roles)]
    groups = [*built_in, *names_of(emitters), *split_names(normalize_name(",".join(listed)))]
    return {
        Type.ENTITY: names_of(entities),
        Type.GROUP: list(dict.fromkeys(groups)),
        Type.EMITTER: names_of(emitters),
        Type.CLIP: clip_names(scene),
        **{kind: names_of(objects_with_role(scene, kind.name)) for kind in CONTROL_NAME_TYPES},
    }


def _state_names(trees: list[Any]) -> list[str]:
    return sorted({part for tree in trees for name in tree.state_names() for part in name.split("/")})


def clip_names(scene: Scene) -> list[str]:
    """Returns the names of the characters' own clips, and then those of the built-in ones."""
    rows = [row for obj in objects_with_role(scene, "CHARACTER") for row in settings_of(obj).character.clips]
    own = sorted({normalize_name(name) for row in rows for name in (row.name, row.alias) if name})
    return list(dict.fromkeys([*own, *library_index()]))
