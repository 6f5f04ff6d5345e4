"""Has the core measure the contacts of a character's clips, with the artist's corrections."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ...sim_core.animation.contacts.measuring import ContactMeasurer, Kind, PartGroups
from ...sim_core.animation.posing.skeleton import Skeleton
from ...sim_core.base.errors import HanibalError
from ...sim_core.scene.actions.pairs import ATTACK, BLOCK, HANDSHAKE, HIT, READY
from ...sim_core.scene.character import Contact, Outline
from ...sim_core.scene_file.common.contacts import contact_document
from ...sim_core.scene_file.common.text import Document
from .analysis import CharacterAnalysis
from .clip_processing import ProcessedClip
from .clips import has_word

_KINDS: dict[str, Kind] = {ATTACK: "blow", BLOCK: "block", HIT: "hit", HANDSHAKE: "handshake"}
# The first that a clip's name has tells its kind.
_WORDS: dict[Kind, str] = {
    "blow": "attack punch kick strike slash stab chop slice swing jab cross hook bite butt headbutt",
    "handshake": "handshake shake",
    "block": "block parry",
    "hit": "hit hurt",
}


class FoundContact(NamedTuple):
    """A clip's contact as the artist sees it."""

    frame: float  # of its action
    seconds: float  # from its start
    reach: float  # in metres; 0 for a hit
    limb: str  # empty for a hit


def kind_of(clip: ProcessedClip) -> Kind | None:
    """Returns what kind of contact a clip's name speaks of, if any."""
    name = clip.draft.clip.name
    return next((kind for kind, words in _WORDS.items() if has_word(name, words)), None)


class ClipContacts:
    def __init__(self, analysis: CharacterAnalysis, metres: float, groups: PartGroups | None = None) -> None:
        self._analysis, self._in_metres, stand = (
            analysis,
            np.diag([metres, metres, metres, 1]),
            analysis.stand,
        )
        pose = self._in_metres @ analysis.idle_pose
        self._measurer = ContactMeasurer(
            stand.rig, stand.anatomy, analysis.slots.bones, analysis.skin, pose, groups or {}
        )

    def tables(
        self, skeleton: Skeleton, state_clips: Mapping[str, Mapping[str, float]], *, of_all: bool
    ) -> dict[str, Document]:
        """Returns the keys to add to the clips of paired actions, or with `of_all` to any that may touch."""
        kinds = {name: kind for part, kind in _KINDS.items() for name in state_clips.get(part) or [part]}
        waist = skeleton.trunk.back[0] if skeleton.trunk and skeleton.trunk.back else None
        tables = {}
        for name, clip in self._analysis.clips.items():
            kind, role = kinds.get(name) or kind_of(clip), clip.draft.clip.role
            if role == "IDLE" or name in (state_clips.get(READY) or [READY]):
                tables[name] = contact_document(None, self._measurer.stance(self._in_metres @ clip.poses))
            elif role == "NONE" and clip.travel is None and (of_all or name in kinds or kind == "hit"):
                tables[name] = contact_document(*self._measure(clip, kind or "blow", waist)[:2])
        return tables

    def finding(self, clip: ProcessedClip) -> FoundContact:
        """Returns a clip's contact for show. One whose name does not tell is taken for a blow."""
        (contact, _, limb), (first, last) = self._measure(clip, kind_of(clip) or "blow"), clip.draft.frames
        frame = first + (last - first) * min(contact.time / max(_forward_seconds(clip), 1e-9), 1)
        return FoundContact(round(float(frame), 1), contact.time, contact.reach, limb)

    def _measure(
        self, clip: ProcessedClip, kind: Kind, waist: int | None = None
    ) -> tuple[Contact, Outline | None, str]:
        """Returns a clip's contact, its outline then, and the name of its limb."""
        settings, draft, limbs = clip.draft.clip, clip.draft, self._measurer.limbs
        where, time = f'Character "{self._analysis.originals[0].name}", clip "{settings.name}"', None
        if settings.limb and settings.limb not in limbs:
            raise HanibalError(
                f"{where}: it has no {settings.limb}. Choose another Limb: {', '.join(limbs)}."
            )
        if settings.contact_frame is not None:
            first, last = draft.frames
            if not first <= settings.contact_frame <= last:
                raise HanibalError(
                    f"{where}: its Contact lies outside it. Give a frame from {first:g} to {last:g}."
                )
            time = _forward_seconds(clip) * (settings.contact_frame - first) / max(last - first, 1e-9)
        poses, limb = self._in_metres @ clip.poses, settings.limb or "foot" * has_word(settings.name, "kick")
        contact, outline, limb = self._measurer.contact(
            kind, poses, draft.seconds, waist, time=time, limb=limb
        )
        return contact._replace(reach=settings.reach or contact.reach), outline, limb


def _forward_seconds(clip: ProcessedClip) -> float:
    return clip.draft.seconds / (2 if clip.draft.play == "PING_PONG" else 1)
