"""A scene's controls by kind and name."""

from ...scene.controls import Guide, ParameterMap, SampleMap, Steered, VectorField, Zone
from ...scene.model import Scene
from .fields import Field
from .guides import Lane
from .maps import Map
from .sample_maps import Samples
from .steered import Runner
from .zones import Region


class Controls:
    """A scene's controls by kind and name. They hold only caches, so a snapshot need not include them."""

    def __init__(self, scene: Scene) -> None:
        self.maps: dict[str, Map] = {}
        self.fields: dict[str, Field] = {}
        self.sample_maps: dict[str, Samples] = {}
        self.runners: dict[str, Runner] = {}
        self.zones: dict[str, Region] = {}
        self.guides: dict[str, Lane] = {}
        # By id: their effects add up in this order, wherever they stand in a file.
        for control in sorted(scene.controls, key=lambda control: control.entity.id or control.name):
            match form := control.form:
                case ParameterMap():
                    self.maps[control.name] = Map(scene, control, form)
                case VectorField():
                    self.fields[control.name] = Field(scene, control, form)
                case SampleMap():
                    self.sample_maps[control.name] = Samples(scene, control, form)
                case Steered(curve) if curve is not None:
                    self.runners[control.name] = Runner(scene, control, curve)
                case Zone():
                    self.zones[control.name] = Region(scene, control, form)
                case Guide():
                    self.guides[control.name] = Lane(scene, control, form)

    def zones_that(self, *effects: str) -> list[Region]:
        return [zone for zone in self.zones.values() if zone.form.effect in effects]
