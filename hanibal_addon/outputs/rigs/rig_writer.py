"""Writes a recording as keyed copies of its characters, on the last bake's objects where possible."""

import functools
import math
from collections import Counter, defaultdict
from collections.abc import Generator, Mapping, Sequence

import numpy as np
from bpy.types import ID, Action, Object, Scene

from ....sim_core.animation.performance.animate import AgentPerformance, AnimatedCharacter
from ....sim_core.animation.performance.riders import RiderAnimator
from ....sim_core.animation.playback.key_reduction import hiding_keys
from ....sim_core.base.arrays import Bools, Floats
from ....sim_core.base.columns import NONE
from ....sim_core.recording.recording import Recording
from ....sim_core.scene.model import Emitter
from ...blender import versions
from ...blender.bake_marks import PartId, mark_agent, mark_baked, mark_part, without_copy_number
from ...blender.keyframes import write_keys
from ...blender.stubs import mesh_data, not_none
from ...blender.units import metres_per_unit
from ...blender.versions import FCurves
from ...characters.posing.curve_mapping import shape_keys_of
from ...exchange.read.scene import Shot
from ..stand_in import make_stand_in
from .agent_parts import UNNAMED, AgentCopy, AgentParts, FindTies, copy_agents
from .agent_plans import AgentPlan, driven_looks, plan_agents, shown_doubles
from .character_copies import CharacterCopies
from .clip_library import clip_actions, clip_role, with_old_clips
from .joint_keys import write_joints
from .journal import Journal
from .looks import LookWriter
from .nla_tracks import NlaWriter, pack_curves
from .old_agents import AgentEraser, LastBake, store_digests
from .path_keys import write_path

_COPYING_SHARE = 0.1  # of the time that writing agents takes
_LARGE = 100_000  # agents times frames; in a larger bake, corrections are packed to save memory
_LIMP_FRAME = 4  # how many ordinary frames have as many keys as one on which a ragdoll moves


class RigWriter:
    """Gives each agent a copy of its character, with keys and NLA strips, unless it has all those already.

    New data is added to `created` at once, and changes to old data to the journal, so that a cancel can take
    back both. New objects are in no scene.
    """

    def __init__(
        self,
        shot: Shot,
        scene: Scene,
        last: LastBake,
        journal: Journal,
        created: list[ID],
        temporary: list[ID],
    ) -> None:
        self._scene, self._last, self._journal = shot.scene, last, journal
        self._created, self._temporary = created, temporary
        self._units_per_metre = 1 / metres_per_unit(scene)
        templates = dict(enumerate(shot.templates[name] for name in shot.scene.characters))
        if not all(emitter.characters and not emitter.lock for emitter in shot.scene.emitters):
            templates[NONE] = make_stand_in(scene, temporary, created)
        self._templates = templates
        self._animated = {
            name: AnimatedCharacter(each.skeleton, each.wheelbase, each.chassis)
            for name, each in shot.templates.items()
        }
        self._blank_actions: dict[str, Action] = {}
        self._is_large = False
        self.eraser = AgentEraser(journal)
        self.sources: dict[int, CharacterCopies] = {}  # by the index of their character
        self.plans: list[AgentPlan] = []
        # By each agent's index, its objects. The root comes first.
        self.written: dict[int, list[Object]] = {}
        self.with_new_clips: dict[int, list[Object]] = {}
        self.untouched: dict[int, list[Object]] = {}
        # Names that the last bake has or may take along, and that are given once it is gone.
        self.pending_names: list[tuple[ID, str]] = []
        for template in self._templates.values():
            for data in template.shared_data:
                temporary.remove(data)
                created.append(data)

    def plan(self, recording: Recording, is_rig: Bools, find_ties: FindTies) -> Generator[float, None, None]:
        """Decides which of the agents in the mask `is_rig` have to be written. It changes no old data."""
        agents = np.flatnonzero(is_rig)
        for character, count in Counter(recording.character[agents].tolist()).items():
            yield from self._take_clips(character)
            source = CharacterCopies(
                self._templates[character], count, find_ties, self._created, self._temporary
            )
            self.pending_names += [(data, data.name) for data in source.share_data_with(self._last)]
            self.sources[character] = source
            yield 0
        limp = sum(len(fall.frames) for fall in recording.falls if is_rig[fall.agent])
        self._is_large = len(agents) * recording.frames + limp * _LIMP_FRAME > _LARGE
        settings = self._units_per_metre, self._is_large
        self.plans = yield from plan_agents(
            self._scene, recording, agents, self.sources, self._animated, self._last, settings
        )
        for plan in self.plans:
            if plan.is_unchanged and plan.old:
                self.untouched[plan.agent] = [
                    plan.old.parts[""],
                    *(obj for name, obj in plan.old.parts.items() if name),
                ]

    def write(self, recording: Recording, recording_id: int) -> Generator[float, None, None]:
        """Writes the planned agents, marked with the recording's id, and yields its progress."""
        plans = [plan for plan in self.plans if plan.agent not in self.untouched]
        for plan in self.plans:
            if plan.agent in self.untouched and self._replace_clips(plan):
                self.with_new_clips[plan.agent] = objects = self.untouched.pop(plan.agent)
                mark_agent(objects[0], plan.agent, recording_id)
                yield 0
        wanted = list(map(_objects_to_copy, plans))
        for index in sorted(range(len(plans)), key=lambda index: plans[index].name.lower()):
            if old := plans[index].old:
                self.eraser.free_names(old, wanted[index].kept.values())
                yield 0
        copies = yield from copy_agents(wanted, self._set_name, self._created, _COPYING_SHARE)
        agents = np.array([plan.agent for plan in plans], int)
        performances = RiderAnimator(self._scene, recording, self._animated, self._driven_scale).animate(
            agents
        )
        for done, (plan, performance) in enumerate(zip(plans, performances, strict=True)):
            root = not_none(copies[done][-1])
            if plan.old:
                self._erase(plan, plan.source.parts, wanted[done].kept)
            self._add_objects(plan, [root, *copies[done][:-1]], ["", *plan.source.parts.names[:-1]])
            self._animate(plan, performance, root, copies[done][:-1])
            mark_agent(root, plan.agent, recording_id)
            store_digests(root, plan.digests)
            yield _COPYING_SHARE + (1 - _COPYING_SHARE) * (done + 1) / len(plans)

    def crowds(self) -> dict[Emitter, list[Object]]:
        """Returns the objects of all the agents, whether or not they were written, by their emitters."""
        objects = self.untouched | self.with_new_clips | self.written
        crowds: dict[Emitter, list[Object]] = defaultdict(list)
        for plan in self.plans:
            crowds[plan.emitter] += objects[plan.agent]
        return dict(crowds)

    def _take_clips(self, character: int) -> Generator[float, None, None]:
        """Gives a character's template the last bake's actions where it can, and keeps its new ones."""
        template = yield from with_old_clips(self._templates[character], self._last.clips)
        self._templates[character] = template
        for clip, action in clip_actions(template):
            if action in self._temporary:
                self._temporary.remove(action)
                self._created.append(action)
                self._set_name(action, clip.name)
            else:
                self.pending_names.append((action, action.name))

    def _replace_clips(self, plan: AgentPlan) -> bool:
        """Gives an unchanged agent the new actions of its clips. Returns False if it has those already."""
        old, source = not_none(plan.old), plan.source
        new_clips = {action: source.clips_by_role[clip_role(action)] for action in old.clips}
        if all(action == new for action, new in new_clips.items()):
            return False
        for part in old.parts.values():
            self._journal.save_properties(part)
        for index, original in enumerate(source.parts.parts):
            if obj := old.parts.get(source.parts.names[index]):
                self.eraser.replace_clips(obj, original, new_clips)
            if obj and index in source.shaped_parts:
                self.eraser.replace_clips(
                    not_none(shape_keys_of(obj)), not_none(shape_keys_of(original)), new_clips
                )
        return True

    def _erase(self, plan: AgentPlan, parts: AgentParts, kept: Mapping[int, Object]) -> None:
        """Makes the old objects that an agent keeps, of its parts or of a double, like new copies."""
        source, is_double = plan.source, parts is not plan.source.parts
        for index, obj in kept.items():
            original, name = parts.parts[index], parts.names[index]
            idle = None if is_double else source.idle_action(index, is_shape_keys=False)
            self.eraser.erase_object(obj, original, idle, is_root=not name)
            self._rename(obj, f"{plan.name} {name}".rstrip())
            if index in source.shaped_parts and not is_double:
                keys = not_none(shape_keys_of(obj)), not_none(shape_keys_of(original))
                self.eraser.erase_shape_keys(*keys, source.idle_action(index, is_shape_keys=True))

    def _driven_scale(self, batch: Recording, column: int) -> Floats:
        """Returns the factor by which an agent's brain scales it on each frame."""
        looks = driven_looks(self._templates[batch.character[column]], batch, column)
        return math.prod(
            (values[:, 0] for look, values in looks if look.target == "SCALE"), start=np.ones(batch.frames)
        )

    def _animate(
        self, plan: AgentPlan, performance: AgentPerformance, root: Object, parts: list[Object | None]
    ) -> None:
        """Writes one agent's keys and strips on its blank objects."""
        batch, column, lives = performance.batch, performance.column, performance.lives
        source, template, new_action = (
            plan.source,
            plan.source.template,
            functools.partial(self._new_action, plan.name),
        )
        if not lives:  # It is there so that the others keep their indices.
            root.location = (batch.position[0, column] * self._units_per_metre).tolist()
            root.hide_render = True
            return
        alive, frames = batch.alive[:, column], range(batch.first_frame, batch.first_frame + len(batch.alive))
        looks = LookWriter(plan.attributes, driven_looks(template, batch, column), frames, new_action)

        action, curves = new_action("")
        versions.assign_action(root.animation_data_create(), action)
        write_path(root, curves, performance.path, frames.start, self._units_per_metre)
        looks.write_size(root, curves, performance.size)
        if not alive.all():
            # Blender stops evaluating what is hidden in viewports; the root stays, for whatever follows it.
            write_keys(curves.new("hide_render"), hiding_keys(lives, len(alive)), first_frame=frames.start)

        shown = shown_doubles(template, batch, column)
        looks.write_appearance(parts, alive & (shown == NONE))
        for double in np.unique(shown[alive & (shown != NONE)]).tolist():
            looks.write_appearance(
                self._add_double(plan, source.doubles[double], root), alive & (shown == double)
            )
        for index in source.shaped_parts:
            if part := parts[index]:
                mesh, original = mesh_data(part), mesh_data(source.parts.parts[index])
                rename = self._rename if plan.old else self._set_name
                rename(mesh, f"{plan.name} {without_copy_number(original.name)}")
                looks.write_shape_keys(not_none(mesh.shape_keys))

        if template.chassis:
            joints = parts, template.part_names, performance.joint_curves
            write_joints(*joints, new_action, frames.start, self._units_per_metre)
        if template.clips:
            corrections = NlaWriter(template, parts, frames, new_action).write(performance)
            pack_curves(corrections if self._is_large else [])

    def _add_double(self, plan: AgentPlan, double: AgentParts, root: Object) -> list[Object | None]:
        """Adds the objects that a state shows in an agent's place, and returns them."""
        left_out = double.left_out((plan.emitter.id, plan.number)) | {len(double.names) - 1}
        self._erase(plan, double, kept := plan.source.kept_objects(double, plan.old, left_out))
        copies = double.copier.copy(self._created, left_out, kept)
        self._add_objects(plan, copies, double.names)
        for index, copy in enumerate(copies):
            if copy and index not in kept:
                self._set_name(copy, f"{plan.name} {double.names[index]}")
            if copy and not copy.parent:
                copy.parent = root
        return copies

    def _add_objects(self, plan: AgentPlan, objects: Sequence[Object | None], names: list[str]) -> None:
        """Marks some of an agent's objects, and lists them as written."""
        agent, written = plan.name, self.written.setdefault(plan.agent, [])
        for obj, name in zip(objects, names, strict=True):
            if obj:
                mark_part(obj, PartId(plan.emitter.id, plan.number, name), agent)
                written.append(obj)

    def _new_action(self, agent: str, purpose: str, id_type: str = "OBJECT") -> tuple[Action, FCurves]:
        name = f"{agent} {purpose}".rstrip()
        # Blender searches all objects when it makes a slot, but not when it copies one.
        if id_type not in self._blank_actions:
            self._blank_actions[id_type] = blank = versions.new_action(UNNAMED, id_type)[0]
            self._temporary.append(blank)
            mark_baked(blank)
        self._created.append(action := self._blank_actions[id_type].copy())
        self._set_name(action, name)
        return action, versions.curves_by_slot(action)[0][1]

    def _rename(self, data: ID, name: str) -> None:
        """Does `_set_name` for data that the last bake may have."""
        if data.name != name:
            self._journal.save_name(data)
            self._set_name(data, name)

    def _set_name(self, data: ID, name: str) -> None:
        """Names the data now, or lists it in `pending_names` if the last bake still has that name."""
        if data.name != name:
            data.rename(name)  # Setting `name` would first search all data of its kind.
        if data.name != name:
            self.pending_names.append((data, name))


def _objects_to_copy(plan: AgentPlan) -> AgentCopy:
    """Returns which objects an agent needs, and which of those it has. It keeps its root in any case."""
    parts = plan.source.parts
    kept = plan.source.kept_objects(parts, plan.old, plan.left_out)
    root = {len(parts.names) - 1: plan.old.parts[""]} if plan.old else {}
    return AgentCopy(plan.name, parts, plan.left_out, kept | root)
