"""Lets a brain choose the clips with which its agents idle and walk, in place of its character's."""

import numpy as np

from ...agents.agents import Agents
from ...agents.entity_index import EntityIndex
from ...base.arrays import Bools
from ...base.columns import NONE, property_column
from ...base.values import Type
from ...scene.sub_brains import GAIT_PROPERTIES, gait_choices
from ...scene_file.characters import ROLES
from .clip_table import ClipTable


class ChosenGaits:
    """Reads the properties `idles_with` and `walks_with`. A clip that a character lacks is not played."""

    def __init__(self, entity_index: EntityIndex, clips: ClipTable) -> None:
        scene, self._clips, self._texts = entity_index.scene, clips, entity_index.texts
        # Rows of (the property's role, its column, an emitter, a name, and by character whether that fits).
        self._offers = [
            (ROLES.index(role), property_column(key, Type.TEXT), index, name, self._fits(name, role))
            for key, role in GAIT_PROPERTIES.items()
            for index, emitter in enumerate(scene.emitters)
            for name in gait_choices(scene.brains, emitter.brain, key)
            if name in clips.names
        ]
        self._is_choosing = np.isin(np.arange(len(scene.emitters)), [offer[2] for offer in self._offers])

    def apply(self, agents: Agents, time: float) -> None:
        """Sets the gaits of those who have just entered a state. The alarmed have their character's own."""
        if not self._offers:
            return
        is_due = agents.state_ticks[:, -1] == 0
        rows = np.flatnonzero(is_due | (agents.alarm_since == time) if agents.has_alarms else is_due)
        rows = rows[self._is_choosing[agents.emitter[rows]]]
        if not len(rows):
            return
        agents.gaits[rows] = self._clips.draw_gaits(agents.character[rows], agents.key[rows])
        if agents.has_alarms:
            rows = rows[agents.alarm[rows] == NONE]
        for role, column, emitter, name, fits in self._offers:
            has_chosen = (agents.emitter[rows] == emitter) & fits[agents.character[rows]]
            has_chosen &= agents.properties[column][rows] == self._texts.codes.get(name, NONE)
            agents.gaits[rows[has_chosen], role] = self._clips.names.index(name)

    def _fits(self, name: str, role: str) -> Bools:
        """Returns by character whether it has the clip: a gait for a walk, and a loop for an idle."""
        clips, clip = self._clips, self._clips.names.index(name)
        rates = clips.cycles_per_metre if role == "walk" else clips.cycles_per_second
        return (rates[:, clip] > 0) & ~clips.is_once[:, clip]
