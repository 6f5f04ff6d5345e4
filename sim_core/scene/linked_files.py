"""A scene without its links to files, for processes and machines that may not reach those."""

import dataclasses

from ..recording.recording import Recording
from .controls import ParameterMap, Picture, SampleMap
from .model import Control, Emitter, Scene


def without_links(scene: Scene) -> Scene:
    """Returns the same scene, whose document then holds its images and locks themselves."""
    return dataclasses.replace(
        scene, controls=tuple(map(_control, scene.controls)), emitters=tuple(map(_emitter, scene.emitters))
    )


def _picture(picture: Picture) -> Picture:
    return dataclasses.replace(picture, links=())


def _control(control: Control) -> Control:
    if not isinstance(form := control.form, ParameterMap | SampleMap):
        return control
    return dataclasses.replace(control, form=dataclasses.replace(form, picture=_picture(form.picture)))


def _emitter(emitter: Emitter) -> Emitter:
    density, lock = emitter.density, emitter.lock
    if density and density.picture:
        density = dataclasses.replace(density, picture=_picture(density.picture))
    if lock:
        lock = Recording(**{field.name: getattr(lock, field.name) for field in dataclasses.fields(Recording)})
    return dataclasses.replace(emitter, density=density, lock=lock)
