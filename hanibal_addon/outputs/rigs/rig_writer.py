"""Writes a recording as keyed copies of its characters, which are in no scene until all are complete."""

import functools
import math
from collections import Counter
from collections.abc import Generator, Sequence

import numpy as np
from bpy.types import ID, Action, Object, Scene

from ....sim_core.animation.performance.animate import AgentPerformance, AnimatedCharacter, animate
from ....sim_core.animation.playback.key_reduction import hiding_keys
from ....sim_core.base.arrays import Bools, Floats, Ints, RandomKeys
from ....sim_core.base.columns import NONE
from ....sim_core.debug.inspection import recorded_column
from ....sim_core.recording.recording import Recording, agent_name
from ....sim_core.scene.model import Emitter
from ....sim_core.simulation.fixes.fixes import look_keys
from ...blender import versions
from ...blender.bake_marks import PartId, mark_agent, mark_baked, mark_part, without_copy_number
from ...blender.keyframes import write_keys
from ...blender.stubs import mesh_data, not_none
from ...blender.units import metres_per_unit
from ...blender.versions import FCurves
from ...characters.agent_template import AgentTemplate
from ...characters.stand_in import make_stand_in
from ...exchange.read.scene import Shot
from .agent_parts import AgentCopy, AgentParts, FindTies, copy_agents
from .looks import DrivenLooks, LookWriter
from .nla_tracks import NlaWriter, pack_curves
from .path_keys import write_path

_COPYING_SHARE = 0.1  # of the time that writing agents takes
_LARGE = 100_000  # agents times frames; in a larger bake, corrections are packed to save memory
# Blender 4 cuts a name at 63 bytes: the agent's number must survive that.
_CROWD_NAME_BYTES = 28


class _CharacterCopies:
    """What one character's agents are copied from, and their random choices in the current batch."""

    def __init__(
        self, template: AgentTemplate, count: int, find_ties: FindTies, created: list[ID], temporary: list[ID]
    ) -> None:
        self.template, self.shaped_parts = template, template.shaped_parts
        self.parts = AgentParts(template, count, find_ties, created, temporary)
        doubles = (
            AgentTemplate(each.parts, template.root, each.names) for each in template.variation.doubles
        )
        self.doubles = [AgentParts(double, 0, find_ties, created, temporary) for double in doubles]

    def draw_variation(self, batch: Recording, random_keys: RandomKeys) -> None:
        """Draws the attributes of each agent in a batch, from their random keys."""
        variation = self.template.variation
        self.attributes = variation.attributes(random_keys)
        self.double_of_state = np.array(list(map(variation.double_in, batch.state_names)))


class RigWriter:
    """Writes a copy of its character for each agent, with keys and NLA strips.

    All new data is added to `created` at once, so that a cancelled bake can be removed.
    """

    def __init__(self, shot: Shot, scene: Scene, created: list[ID], temporary: list[ID]) -> None:
        self._scene, self._created, self._temporary = shot.scene, created, temporary
        self._units_per_metre = 1 / metres_per_unit(scene)
        templates = dict(enumerate(shot.templates[name] for name in shot.scene.characters))
        if not all(emitter.characters and not emitter.lock for emitter in shot.scene.emitters):
            templates[NONE] = make_stand_in(scene, temporary, created)
        self._templates = templates
        self._characters: dict[int, _CharacterCopies] = {}
        self._blank_actions: dict[str, Action] = {}
        self._animated = {
            name: AnimatedCharacter(each.skeleton, each.wheelbase) for name, each in shot.templates.items()
        }
        # The last bake still has these names; they are given once it is gone.
        self.pending_names: list[tuple[ID, str]] = []
        self.crowds: dict[Emitter, list[Object]] = {}
        for template in templates.values():
            for data in template.shared_data:
                temporary.remove(data)
                created.append(data)
            for clip in (*template.clips.values(), *template.gestures.values()):
                for action in clip.actions.values():
                    temporary.remove(action)
                    created.append(action)
                    self._set_name(action, clip.name)

    def add_agents(
        self, recording: Recording, is_rig: Bools, recording_id: int, find_ties: FindTies
    ) -> Generator[float, None, None]:
        """Writes the agents in the mask `is_rig`, marked with the recording's id, and yields its progress."""
        agents, random_keys = np.flatnonzero(is_rig), look_keys(self._scene, recording)
        for character, count in Counter(recording.character[agents].tolist()).items():
            template = self._templates[character]
            self._characters[character] = _CharacterCopies(
                template, count, find_ties, self._created, self._temporary
            )
        plans = self._plan_copies(recording, agents, random_keys)
        copies = yield from copy_agents(plans, self._set_name, self._created, _COPYING_SHARE)
        is_large = len(agents) * recording.frames > _LARGE
        performances = animate(self._scene, recording, self._animated, agents, self._driven_scale)
        for done, performance in enumerate(performances):
            if not performance.column:
                batch = performance.batch
                for source in self._characters.values():
                    source.draw_variation(batch, random_keys[agents[done : done + len(batch.emitter)]])
            mark_agent(self._add_agent(performance, copies[done], is_large), performance.agent, recording_id)
            yield _COPYING_SHARE + (1 - _COPYING_SHARE) * (done + 1) / len(agents)

    def _plan_copies(self, recording: Recording, agents: Ints, random_keys: RandomKeys) -> list[AgentCopy]:
        """Returns the objects to copy for each agent. One that never appears has only its root."""
        plans, appears = {}, np.zeros(len(recording.emitter), bool)
        for chunk in recording.storage.chunks:
            appears[chunk.agents] |= chunk.channels["alive"].any(axis=0)
        for character, source in self._characters.items():
            own = agents[recording.character[agents] == character]
            not_drawn = source.template.variation.left_out(random_keys[own])
            for agent, gone in zip(own.tolist(), not_drawn, strict=True):
                emitter = self._scene.emitters[recording.emitter[agent]]
                number = int(recording.birth_number[agent])
                left_out = source.parts.left_out((emitter.id, number), gone)
                left_out = left_out if appears[agent] else frozenset(range(len(source.parts.names) - 1))
                plans[agent] = AgentCopy(_agent_name(emitter, number), source.parts, left_out)
        return [plans[agent] for agent in agents.tolist()]

    def _driven_scale(self, batch: Recording, column: int) -> Floats:
        """Returns the factor by which an agent's brain scales it on each frame."""
        looks = _driven_looks(self._characters[batch.character[column]].template, batch, column)
        return math.prod(
            (values[:, 0] for look, values in looks if look.target == "SCALE"), start=np.ones(batch.frames)
        )

    def _add_agent(
        self, performance: AgentPerformance, copies: list[Object | None], is_large: bool
    ) -> Object:
        """Animates one agent's copies, and returns its root object."""
        batch, column, lives = performance.batch, performance.column, performance.lives
        emitter = self._scene.emitters[batch.emitter[column]]
        source = self._characters[batch.character[column]]
        number = int(batch.birth_number[column])
        name = _agent_name(emitter, number)
        new_action, template = functools.partial(self._new_action, name), source.template
        *parts, last = copies
        root = not_none(last)
        self._add_to_crowd(emitter, number, [root, *parts], ["", *source.parts.names[:-1]])
        if not lives:  # It is there so that the others keep their indices.
            root.location, root.hide_render = (
                (batch.position[0, column] * self._units_per_metre).tolist(),
                True,
            )
            return root
        alive, frames = batch.alive[:, column], range(batch.first_frame, batch.first_frame + len(batch.alive))
        attributes = {key: values[column] for key, values in source.attributes.items()}
        looks = LookWriter(attributes, _driven_looks(template, batch, column), frames, new_action)

        action, curves = new_action("")
        versions.assign_action(root.animation_data_create(), action)
        write_path(root, curves, performance.path, frames.start, self._units_per_metre)
        looks.write_size(root, curves, performance.size)
        if not alive.all():
            # Blender stops evaluating what is hidden in viewports; the root stays, for whatever follows it.
            write_keys(curves.new("hide_render"), hiding_keys(lives, len(alive)), first_frame=frames.start)

        states = batch.state[:, column]
        shown = source.double_of_state[states] if source.doubles else np.full(len(alive), NONE)
        looks.write_appearance(parts, alive & (shown == NONE))
        for double in np.unique(shown[alive & (shown != NONE)]).tolist():
            stills = self._add_double(emitter, number, source.doubles[double], root)
            looks.write_appearance(stills, alive & (shown == double))
        for part in filter(None, (parts[index] for index in source.shaped_parts)):
            mesh = mesh_data(part)
            self._set_name(mesh, f"{name} {without_copy_number(mesh.name)}")
            looks.write_shape_keys(not_none(mesh.shape_keys))

        if template.clips:
            corrections = NlaWriter(template, parts, frames, new_action).write(performance)
            pack_curves(corrections if is_large else [], frames)
        return root

    def _add_double(
        self, emitter: Emitter, number: int, double: AgentParts, root: Object
    ) -> list[Object | None]:
        """Adds the objects that a state shows in an agent's place, and returns them."""
        left_out = double.left_out((emitter.id, number)) | {len(double.names) - 1}
        copies = double.copier.copy(self._created, left_out)
        self._add_to_crowd(emitter, number, copies, double.names)
        for copy, name in zip(copies, double.names, strict=True):
            if copy:
                self._set_name(copy, f"{_agent_name(emitter, number)} {name}")
            if copy and not copy.parent:
                copy.parent = root
        return copies

    def _add_to_crowd(
        self, emitter: Emitter, number: int, objects: Sequence[Object | None], names: list[str]
    ) -> None:
        """Marks an agent's objects, and adds them to its emitter's crowd."""
        agent = _agent_name(emitter, number)
        for obj, name in zip(objects, names, strict=True):
            if obj:
                mark_part(obj, PartId(emitter.id, number, name), agent)
                self.crowds.setdefault(emitter, []).append(obj)

    def _new_action(self, agent: str, purpose: str, id_type: str = "OBJECT") -> tuple[Action, FCurves]:
        name = f"{agent} {purpose}".rstrip()
        # Blender searches all objects when it makes a slot, but not when it copies one.
        if id_type not in self._blank_actions:
            self._blank_actions[id_type] = blank = versions.new_action("!Agent", id_type)[0]
            self._temporary.append(blank)
            mark_baked(blank)
        self._created.append(action := self._blank_actions[id_type].copy())
        self._set_name(action, name)
        return action, versions.curves_by_slot(action)[0][1]

    def _set_name(self, data: ID, name: str) -> None:
        """Names the data now, or lists it in `pending_names` if the last bake still has that name."""
        if data.name != name:
            data.name = name
        if data.name != name:
            self.pending_names.append((data, name))


def _agent_name(emitter: Emitter, number: int) -> str:
    return agent_name(emitter.name.encode()[:_CROWD_NAME_BYTES].decode(errors="ignore"), number)


def _driven_looks(template: AgentTemplate, batch: Recording, column: int) -> DrivenLooks:
    """Returns the looks whose property this agent's brain has, each with its values on every frame."""
    return [
        (look, look.evaluate(batch.properties[look.property][:, column].astype(float)))
        for look in template.variation.looks
        if batch.emitter[column] in batch.storage.columns.get(recorded_column(batch, look.property), ())
    ]
