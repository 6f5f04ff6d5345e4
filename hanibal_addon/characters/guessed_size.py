"""Gives a Height to a character that was modelled in the wrong unit, and says so until that is changed."""

from bpy.types import Scene

from ...sim_core.animation.analysis.plausible_size import likely_height
from ..blender.units import metres_per_unit
from ..properties.character import HanibalCharacter
from .analysis import CharacterAnalysis


def guess_height(settings: HanibalCharacter, analysis: CharacterAnalysis, metres: float) -> bool:
    """Sets the Height of a character that has none, if no creature is of its size. Returns whether it did."""
    figure = analysis.stand.figure
    height = (
        None if settings.height else likely_height(figure, analysis.stand.anatomy, analysis.idle_pose, metres)
    )
    if height:
        settings.height = settings.guessed_height = height / metres
        settings.modelled_height = figure.height
    return bool(height)


def is_height_guessed(settings: HanibalCharacter) -> bool:
    return bool(settings.height and settings.height == settings.guessed_height)


def size_notes(settings: HanibalCharacter, scene: Scene) -> list[str]:
    """Returns a note on the guessed Height, or none once the artist has changed it."""
    if not is_height_guessed(settings):
        return []
    was, now = (each * metres_per_unit(scene) for each in (settings.modelled_height, settings.height))
    return [
        f"It is {was:.4g} m tall, so its Height was set to {now:.3g} m. A Height of 0 keeps it as modelled."
    ]
