"""Stages a recording as copies of characters, in no scene until it is complete."""

from collections.abc import Generator
from typing import Any

import bpy

from ...sim_core.recording import Recording, agent_name, batches
from ...sim_core.scene.model import Emitter
from ...sim_core.stage.keys import hiding_keys, lives_of
from ...sim_core.stage.strips import Performance, plan_strips
from .. import compat
from ..bake_mark import mark_agent, mark_baked
from ..characters.parts import Copier, rig_among
from ..characters.puppet import Puppet
from ..characters.stand_in import make_stand_in
from ..exchange.read import Shot
from ..units import metres_per_unit
from .animation import write_hiding, write_path, write_strips

_BATCH = 256
# Blender 4 cuts a name at 63 bytes: the agent's number must survive that.
_CROWD_NAME_BYTES = 28


class Stage:
    """Everything that it makes is in `made` from that moment, so that a cancelled bake can be removed."""

    def __init__(self, shot: Shot, scene: bpy.types.Scene, made: list[Any], scaffolding: list[Any]) -> None:
        self._shot, self._made = shot, made
        self._units_per_metre = 1 / metres_per_unit(scene)
        self._puppets: dict[str | None, Puppet] = dict(shot.puppets.items())
        if any(emitter.character is None for emitter in shot.scene.emitters):
            self._puppets[None] = make_stand_in(scene, scaffolding, made)
        self._copiers = {name: Copier(puppet.parts) for name, puppet in self._puppets.items()}
        # The last bake still has these names; they are given once it is gone.
        self.names: list[tuple[Any, str]] = []
        self.crowds: dict[Emitter, list[bpy.types.Object]] = {}

    def add_agents(self, recording: Recording, take: int) -> Generator[float, None, None]:
        index = 0
        for batch in batches(recording, _BATCH):
            for column, emitter in enumerate(batch.emitter):
                self._add_agent(self._shot.scene.emitters[emitter], batch, column, index, take)
                index += 1
                yield index / len(recording.emitter)

    def _add_agent(self, emitter: Emitter, batch: Recording, column: int, index: int, take: int) -> None:
        crowd = emitter.name.encode()[:_CROWD_NAME_BYTES].decode(errors="ignore")
        name = agent_name(crowd, batch.birth_number[column])
        puppet = self._puppets[emitter.character]
        parts = self._copiers[emitter.character].copy(self._made)
        for part, part_name in zip(parts, puppet.part_names, strict=True):
            self._name(part, f"{name} {part_name}".rstrip())
        self.crowds.setdefault(emitter, []).extend(parts)
        top, first_frame = parts[0], batch.first_frame
        mark_agent(top, index, take)

        alive, position = batch.alive[:, column], batch.position[:, column]
        lives = lives_of(alive)
        path = self._new_action(name, [top])
        write_path(top, path, position, batch.heading[:, column], lives, first_frame, self._units_per_metre)
        if not alive.all():
            shown = [part for part in parts[1:] if not part.hide_render]
            visibility = self._new_action(f"{name} visibility", shown)
            write_hiding(path, visibility, hiding_keys(lives, len(alive)), first_frame)
        if puppet.clips and emitter.character:
            known = self._shot.scene.characters[emitter.character].clips
            clips = [known.get(clip) for clip in batch.clip_names]
            performance = Performance(
                batch.fps, lives, position, batch.clip[:, column], batch.phase[:, column], clips
            )
            write_strips(rig_among(parts), plan_strips(performance), puppet.clips, first_frame)

    def _new_action(self, name: str, players: list[bpy.types.Object]) -> Any:
        """Gives its curves."""
        action, curves = compat.new_action(name)
        self._made.append(action)
        mark_baked(action)
        self._name(action, name)
        for player in players:
            compat.play(player.animation_data_create(), action)
        return curves

    def _name(self, data: Any, name: str) -> None:
        data.name = name
        if data.name != name:
            self.names.append((data, name))
