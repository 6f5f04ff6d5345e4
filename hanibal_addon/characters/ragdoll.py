"""Hands an analysed character to the core, which makes its ragdoll."""

import numpy as np
from bpy.types import Object, Scene

from ...sim_core.animation.posing.chains import Links
from ...sim_core.animation.ragdolls.building.build import build_ragdoll
from ...sim_core.animation.ragdolls.building.source import RagdollError, RagdollSource, SourceClip
from ...sim_core.base.cache import digest_of_data
from ...sim_core.base.errors import HanibalError
from ...sim_core.scene.ragdoll import Ragdoll
from ...sim_core.scene_file.common.table import Table
from ...sim_core.scene_file.ragdolls import found_document, read_found
from ..blender.job_data import tracking_new_data
from ..blender.units import metres_per_unit
from ..properties.access import settings_of
from ..properties.ragdoll import Mount, store_found
from .analysis import CharacterAnalysis, analyse_character
from .clips import clips_to_bake
from .skeleton import links_of
from .variation import read_part_groups

_ORDINARY_ROLES = ("IDLE", "WALK", "RUN")


def find_ragdoll(
    character: Object, analysis: CharacterAnalysis, links: Links | None, metres: float
) -> tuple[Ragdoll | None, str]:
    """Returns a character's ragdoll as it is found; or else None, and the reason with its remedy."""
    groups = read_part_groups(character, analysis.originals, analysis.poser.parts, analysis.hands)
    props = {name: [(sorted(each.parts), each.weight) for each in group] for name, group in groups.items()}
    swinging = links.joint.tolist() if links else []
    if (key := digest_of_data((swinging, props))) not in analysis.ragdolls:
        analysis.ragdolls.clear()
        rig, clips = analysis.stand.rig, _source_clips(analysis, metres)
        source = RagdollSource(rig, rig.height * metres, analysis.skin, analysis.plan, clips, swinging, props)
        try:
            # It is rounded as a scene file will round it, so that animation and simulation have the same.
            analysis.ragdolls[key] = read_found(Table(found_document(build_ragdoll(source)))), ""
        except RagdollError as error:
            analysis.ragdolls[key] = None, str(error)
    return analysis.ragdolls[key]


def measure_ragdoll(character: Object, scene: Scene) -> None:
    """Finds a character's ragdoll, or why it has none, and stores that for the sidebar."""
    settings, metres = settings_of(character).character, metres_per_unit(scene)
    if settings.vehicle.is_vehicle:
        raise HanibalError(f'Character "{character.name}" is a vehicle, and so has no ragdoll.')
    with tracking_new_data() as (_, temporary):
        clips = [clip for clip in clips_to_bake(character, set(), goes_aloft=False) if not clip.footwork]
        analysis = analyse_character(character, scene, clips, temporary, is_lenient=True, falls=True)
        ragdoll, fault = find_ragdoll(character, analysis, links_of(analysis, character, metres), metres)
    backs, mounts = np.linalg.pinv(np.diag([metres, metres, metres, 1]) @ analysis.idle_pose), []
    for part in ragdoll.parts if ragdoll else ():
        matrix = backs[part.joint].copy()
        matrix[:3, 3] = 0
        mounts.append(Mount(*analysis.poser.joints[part.joint], matrix))
    store_found(settings.ragdoll, ragdoll, mounts, fault)


def _source_clips(analysis: CharacterAnalysis, metres: float) -> dict[str, SourceClip]:
    in_metres = np.diag([metres, metres, metres, 1])
    return {
        name: SourceClip(in_metres @ clip.poses, clip.draft.seconds, clip.draft.clip.role in _ORDINARY_ROLES)
        for name, clip in analysis.clips.items()
    }
