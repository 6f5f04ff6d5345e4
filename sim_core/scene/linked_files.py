"""Removes a scene's links to files, for processes and machines that may not reach those files."""

from dataclasses import fields, replace

from ..recording.recording import Recording
from .controls import ParameterMap, Picture, SampleMap
from .model import Control, Emitter, Scene


def without_links(scene: Scene) -> Scene:
    """Returns the same scene, whose document then holds its images and locks themselves."""
    return replace(
        scene,
        controls=tuple(map(_unlinked_control, scene.controls)),
        emitters=tuple(map(_unlinked_emitter, scene.emitters)),
    )


def _unlinked_picture(picture: Picture) -> Picture:
    return replace(picture, links=())


def _unlinked_control(control: Control) -> Control:
    if not isinstance(form := control.form, ParameterMap | SampleMap):
        return control
    return replace(control, form=replace(form, picture=_unlinked_picture(form.picture)))


def _unlinked_emitter(emitter: Emitter) -> Emitter:
    density, lock = emitter.density, emitter.lock
    if density and density.picture:
        density = replace(density, picture=_unlinked_picture(density.picture))
    if lock:
        lock = Recording(**{field.name: getattr(lock, field.name) for field in fields(Recording)})
    return replace(emitter, density=density, lock=lock)
