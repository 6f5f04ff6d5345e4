"""Writes a recording as keyed copies of its characters, which are in no scene until all are complete."""

import functools
import math
from collections.abc import Generator, Sequence

import numpy as np
from bpy.types import ID, Action, Object, Scene

from ....sim_core.animation.performance.animate import AgentPerformance, AnimatedCharacter, animate
from ....sim_core.animation.playback.key_reduction import hiding_keys
from ....sim_core.base.arrays import Bools, Floats, RandomKeys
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
from ...characters.posing.copier import Copier
from ...characters.stand_in import make_stand_in
from ...exchange.read.scene import Shot
from .bone_display import hide_bones
from .looks import DrivenLooks, LookWriter
from .nla_tracks import NlaWriter, pack_curves
from .path_keys import write_path
from .vertex_groups import remove_empty_groups

_LARGE = 100_000  # agents times frames; in a larger bake, corrections are packed to save memory
# Blender 4 cuts a name at 63 bytes: the agent's number must survive that.
_CROWD_NAME_BYTES = 28


class _CharacterCopies:
    """One character's template and copiers, and the random choices of its agents in the current batch."""

    def __init__(self, template: AgentTemplate) -> None:
        self.template, self.copier = template, template.copier()
        self.doubles = [Copier(double.parts) for double in template.variation.doubles]
        self.shaped_parts = template.shaped_parts

    def draw_variation(self, batch: Recording, random_keys: RandomKeys) -> None:
        """Draws the parts and the attributes of each agent in a batch, from their random keys."""
        variation = self.template.variation
        self.left_out, self.attributes = variation.left_out(random_keys), variation.attributes(random_keys)
        self.double_of_state = np.array(list(map(variation.double_in, batch.state_names)))


class RigWriter:
    """Writes a copy of its character for each agent, with keys and NLA strips.

    All new data is added to `created` at once, so that a cancelled bake can be removed.
    """

    def __init__(self, shot: Shot, scene: Scene, created: list[ID], temporary: list[ID]) -> None:
        self._scene, self._created = shot.scene, created
        self._units_per_metre = 1 / metres_per_unit(scene)
        templates = dict(enumerate(shot.templates[name] for name in shot.scene.characters))
        if not all(emitter.characters and not emitter.lock for emitter in shot.scene.emitters):
            templates[NONE] = make_stand_in(scene, temporary, created)
        self._characters = {index: _CharacterCopies(template) for index, template in templates.items()}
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
        self, recording: Recording, is_rig: Bools, recording_id: int
    ) -> Generator[float, None, None]:
        """Writes the agents in the mask `is_rig`, marked with the recording's id, and yields its progress."""
        count, random_keys = int(is_rig.sum()), look_keys(self._scene, recording)
        for character, source in self._characters.items():
            if agent_count := int((recording.character[is_rig] == character).sum()):
                remove_empty_groups(source.template.parts, agent_count, self._created)
                hide_bones(source.template.parts, self._created)
                for double in source.template.variation.doubles:
                    hide_bones(double.parts, self._created)
        agents, is_large = np.flatnonzero(is_rig), count * recording.frames > _LARGE
        performances = animate(self._scene, recording, self._animated, agents, self._driven_scale)
        for done, performance in enumerate(performances):
            if not performance.column:
                batch = performance.batch
                for source in self._characters.values():
                    source.draw_variation(batch, random_keys[agents[done : done + len(batch.emitter)]])
            mark_agent(self._add_agent(performance, is_large), performance.agent, recording_id)
            yield (done + 1) / count

    def _driven_scale(self, batch: Recording, column: int) -> Floats:
        """Returns the factor by which an agent's brain scales it on each frame."""
        looks = _driven_looks(self._characters[batch.character[column]].template, batch, column)
        return math.prod(
            (values[:, 0] for look, values in looks if look.target == "SCALE"), start=np.ones(batch.frames)
        )

    def _add_agent(self, performance: AgentPerformance, is_large: bool) -> Object:
        """Writes one agent, and returns its root object."""
        batch, column, lives = performance.batch, performance.column, performance.lives
        emitter = self._scene.emitters[batch.emitter[column]]
        source = self._characters[batch.character[column]]
        number = int(batch.birth_number[column])
        name = _agent_name(emitter, number)
        new_action, template = functools.partial(self._new_action, name), source.template
        if not lives:
            return self._add_absent_agent(emitter, number, template.root, batch.position[0, column])
        *parts, last = source.copier.copy(self._created, source.left_out[column])
        root = not_none(last)
        self._add_to_crowd(emitter, number, [root, *parts], ["", *template.part_names])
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
            copies = source.doubles[double].copy(self._created)
            self._add_to_crowd(emitter, number, copies, template.variation.doubles[double].names)
            for copy in copies:
                copy.parent = copy.parent or root
            looks.write_appearance(copies, alive & (shown == double))
        for part in filter(None, (parts[index] for index in source.shaped_parts)):
            mesh = mesh_data(part)
            self._set_name(mesh, f"{name} {without_copy_number(mesh.name)}")
            looks.write_shape_keys(not_none(mesh.shape_keys))

        if template.clips:
            corrections = NlaWriter(template, parts, frames, new_action).write(performance)
            pack_curves(corrections if is_large else [], frames)
        return root

    def _add_absent_agent(self, emitter: Emitter, number: int, original: Object, position: Floats) -> Object:
        """Adds only the root of an agent that never appears, so that the others keep their indices."""
        self._created.append(root := original.copy())
        self._add_to_crowd(emitter, number, [root], [""])
        root.location, root.hide_render = (position * self._units_per_metre).tolist(), True
        return root

    def _add_to_crowd(
        self, emitter: Emitter, number: int, objects: Sequence[Object | None], names: list[str]
    ) -> None:
        """Names and marks an agent's objects, and adds them to its emitter's crowd."""
        agent = _agent_name(emitter, number)
        for obj, name in zip(objects, names, strict=True):
            if obj:
                self._set_name(obj, f"{agent} {name}".rstrip())
                mark_part(obj, PartId(emitter.id, number, name), agent)
                self.crowds.setdefault(emitter, []).append(obj)

    def _new_action(self, agent: str, purpose: str, id_type: str = "OBJECT") -> tuple[Action, FCurves]:
        name = f"{agent} {purpose}".rstrip()
        action, curves = versions.new_action(name, id_type)
        self._created.append(action)
        mark_baked(action)
        self._set_name(action, name)
        return action, curves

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
