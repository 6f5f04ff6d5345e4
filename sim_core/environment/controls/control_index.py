"""A scene's controls by kind and name."""

from ...scene.controls import Alarm, Blast, Guide, ParameterMap, SampleMap, Steered, VectorField, Zone
from ...scene.model import Scene
from .curves import CurveFollower
from .fields import PosedField
from .guides import PosedGuide
from .maps import PosedMap
from .sample_maps import PosedSampleMap
from .transforms import PosedControl
from .zones import PosedZone


class Controls:
    """A scene's controls by kind and name. They hold only caches, so a snapshot need not include them."""

    def __init__(self, scene: Scene) -> None:
        self.maps: dict[str, PosedMap] = {}
        self.fields: dict[str, PosedField] = {}
        self.sample_maps: dict[str, PosedSampleMap] = {}
        self.curve_followers: dict[str, CurveFollower] = {}
        self.zones: dict[str, PosedZone] = {}
        self.guides: dict[str, PosedGuide] = {}
        self.alarms: dict[str, PosedControl[Alarm]] = {}
        self.blasts: dict[str, PosedControl[Blast]] = {}
        # By id: their effects add up in this order, wherever they stand in a file.
        for control in sorted(scene.controls, key=lambda control: control.entity.id or control.name):
            match form := control.form:
                case ParameterMap():
                    self.maps[control.name] = PosedMap(scene, control, form)
                case VectorField():
                    self.fields[control.name] = PosedField(scene, control, form)
                case SampleMap():
                    self.sample_maps[control.name] = PosedSampleMap(scene, control, form)
                case Steered(curve) if curve is not None:
                    self.curve_followers[control.name] = CurveFollower(scene, control, curve)
                case Zone():
                    self.zones[control.name] = PosedZone(scene, control, form)
                case Guide():
                    self.guides[control.name] = PosedGuide(scene, control, form)
                case Alarm():
                    self.alarms[control.name] = PosedControl(scene, control, form)
                case Blast():
                    self.blasts[control.name] = PosedControl(scene, control, form)

    def zones_with_effect(self, *effects: str) -> list[PosedZone]:
        return [zone for zone in self.zones.values() if zone.form.effect in effects]
