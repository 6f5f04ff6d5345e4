"""Decides each rigged agent's looks, and tells from a digest whether the last bake has that agent already."""

import functools
import hashlib
from collections.abc import Generator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ....sim_core import animation
from ....sim_core.animation.performance.animate import AnimatedCharacter
from ....sim_core.animation.performance.riders import RiderAnimator
from ....sim_core.base.arrays import Ints
from ....sim_core.base.columns import NONE
from ....sim_core.debug.inspection import recorded_column
from ....sim_core.recording.recording import Recording, agent_name
from ....sim_core.scene.model import Emitter, Scene
from ....sim_core.simulation.fixes.fixes import look_keys
from ...characters.agent_template import AgentTemplate
from .character_copies import CharacterCopies
from .clip_library import clip_role
from .looks import DrivenLooks
from .old_agents import Digests, LastBake, OldAgent

# Blender 4 cuts a name at 63 bytes: the agent's number must survive that.
_CROWD_NAME_BYTES = 28


class AgentPlan(NamedTuple):
    """One rigged agent of the new bake."""

    agent: int  # its index in the recording
    emitter: Emitter
    number: int  # its birth number
    source: CharacterCopies
    left_out: frozenset[int]  # the parts that it goes without; all of them if it never appears
    attributes: Mapping[str, object]  # its random number and palette colours
    digests: Digests
    old: OldAgent | None

    @property
    def name(self) -> str:
        return agent_name(self.emitter.name.encode()[:_CROWD_NAME_BYTES].decode(errors="ignore"), self.number)

    @property
    def is_unchanged(self) -> bool:
        """Whether it has the right objects, keys and strips already. Its clips' actions may still be old."""
        if self.old is None or self.old.digests != self.digests or not self.source.fits(self.old):
            return False
        return all(clip_role(action) in self.source.clips_by_role for action in self.old.clips)


def plan_agents(
    scene: Scene,
    recording: Recording,
    agents: Ints,
    sources: Mapping[int, CharacterCopies],
    characters: Mapping[str, AnimatedCharacter],
    last: LastBake,
    settings: object,
) -> Generator[float, None, list[AgentPlan]]:
    """Returns a plan for each of these agents. `settings` are whatever else decides how all are written."""
    plans: list[AgentPlan] = []
    random_keys, shared = (
        look_keys(scene, recording),
        ascii((_code_digest(), recording.first_frame, settings)),
    )
    targets = {index: _animated_parts(source.template) for index, source in sources.items()}
    for batch, motions in RiderAnimator(scene, recording, characters).digests(agents):
        indices = agents[len(plans) : len(plans) + len(motions)]
        variations = {index: sources[index].template.variation for index in set(batch.character.tolist())}
        not_drawn = {index: each.left_out(random_keys[indices]) for index, each in variations.items()}
        drawn = {index: each.attributes(random_keys[indices]) for index, each in variations.items()}
        appears = np.asarray(batch.alive.any(axis=0))
        for column, (agent, character) in enumerate(
            zip(indices.tolist(), batch.character.tolist(), strict=True)
        ):
            emitter, number = scene.emitters[batch.emitter[column]], int(batch.birth_number[column])
            source, identity = sources[character], (emitter.id, number)
            left_out = source.parts.left_out(identity, not_drawn[character][column])
            left_out = left_out if appears[column] else frozenset(range(len(source.parts.names) - 1))
            attributes = {name: values[column] for name, values in drawn[character].items()}
            doubles = [sorted(double.left_out(identity)) for double in source.doubles]
            looks = shared, targets[character], emitter.name, sorted(left_out), attributes, doubles
            digest = hashlib.sha256(motions[column] + ascii(looks).encode())
            for look, values in driven_looks(source.template, batch, column):
                digest.update(ascii((look.target, look.name)).encode() + values.tobytes())
            if doubles:
                digest.update(shown_doubles(source.template, batch, column).tobytes())
            digests, old = Digests(source.digest, digest.hexdigest()[:32]), last.agents.get(identity)
            plans.append(AgentPlan(agent, emitter, number, source, left_out, attributes, digests, old))
        yield len(plans) / len(agents)
    return plans


def driven_looks(template: AgentTemplate, batch: Recording, column: int) -> DrivenLooks:
    """Returns the looks whose property this agent's brain has, each with its values on every frame."""
    return [
        (look, look.evaluate(batch.properties[look.property][:, column].astype(float)))
        for look in template.variation.looks
        if batch.emitter[column] in batch.storage.columns.get(recorded_column(batch, look.property), ())
    ]


def shown_doubles(template: AgentTemplate, batch: Recording, column: int) -> Ints:
    """Returns for each frame the index of the double that shows in an agent's place, or NONE."""
    if not template.variation.doubles:
        return np.full(batch.frames, NONE)
    states, of_frame = np.unique(batch.state[:, column], return_inverse=True)
    return np.array([template.variation.double_in(batch.state_names[state]) for state in states])[of_frame]


def _animated_parts(template: AgentTemplate) -> str:
    return ascii(sorted({tuple(target) for clip in template.clips.values() for target in clip.actions}))


@functools.cache
def _code_digest() -> str:
    """Returns a digest of the code that animates and writes agents, so that an upgrade rewrites them all."""
    folders = Path(animation.__file__).parent, Path(__file__).parent
    files = (path for folder in folders for path in sorted(folder.rglob("*.py")))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
