"""A figure of boxes with a cape, a flag, a tail and a rein, whose bones' names say nothing."""

import itertools

import numpy as np

from hanibal.sim_core.animation.analysis.anatomy import Anatomy, Leg
from hanibal.sim_core.animation.analysis.sampled_rig import SampledRig
from hanibal.sim_core.animation.ragdolls.building.source import Skin
from hanibal.sim_core.animation.swinging.figure import Figure, rigid_skin

CUBE = np.array(list(itertools.product((-1, 0, 1), repeat=3)))
TRUNK_MIDDLE, TRUNK_HALVES = np.array([0, 0, 1.25]), np.array([0.12, 0.18, 0.25])


class Builder:
    def __init__(self):
        self.joints, self.parents, self.places, self.skin = {"": 0}, [-1], [np.zeros(3)], []

    def bone(self, label, parent, place):
        self.joints[label] = len(self.parents)
        self.parents.append(self.joints[parent])
        self.places.append(np.array(place, float))

    def box(self, label, parent, place, middle, halves):
        self.bone(label, parent, place)
        self.skin += [(point, {label: 1}) for point in middle + CUBE * halves]

    def chain(self, label, parent, line, across, held_by=None):
        """`across` are offsets of the skin from each link's end."""
        for link, (start, end) in enumerate(itertools.pairwise(np.array(line, float))):
            own = f"{label} {link}"
            self.bone(own, f"{label} {link - 1}" if link else parent, start)
            weights = {own: 0.6, held_by: 0.4} if held_by and link == len(line) - 2 else {own: 1}
            self.skin += [(end + side * np.array(offset), weights) for offset in across for side in (-1, 1)]


def dressed_figure(tail_links=3):
    """Returns it, and each bone's name by what it is."""
    made, thin = Builder(), [(0.01, 0, 0), (0, 0.01, 0), (0, 0, 0.01)]
    made.box("hips", "", (0, 0, 0.95), (0, 0, 0.92), (0.11, 0.17, 0.1))
    made.box("chest", "hips", (0, 0, 1.05), TRUNK_MIDDLE, TRUNK_HALVES)
    made.box("head", "chest", (0, 0, 1.55), (0, 0, 1.68), (0.1, 0.09, 0.12))
    for side in (-1, 1):
        made.box(f"thigh {side}", "hips", (0, side / 10, 0.9), (0, side / 10, 0.68), (0.08, 0.08, 0.2))
        made.box(
            f"shin {side}", f"thigh {side}", (0, side / 10, 0.47), (0, side / 10, 0.23), (0.06, 0.06, 0.23)
        )
    made.box("arm", "chest", (0, 0.24, 1.45), (0, 0.45, 1.45), (0.04, 0.25, 0.04))
    made.box("hand", "arm", (0, 0.75, 1.45), (0, 0.8, 1.45), (0.04, 0.05, 0.02))
    made.chain("finger", "hand", np.linspace((0, 0.85, 1.45), (0, 0.95, 1.45), 4), thin)
    made.chain("twist", "arm", np.linspace((0, 0.3, 1.45), (0, 0.7, 1.45), 3), thin)
    made.chain("tongue", "head", np.linspace((0.02, 0, 1.6), (0.16, 0, 1.57), 4), thin)
    made.bone("control", "", (0.5, 0, 0.5))
    made.bone("control's end", "control", (0.9, 0, 0.5))
    for strand, y in enumerate((-0.16, 0, 0.16)):
        line = np.linspace((-0.15, y, 1.48), (-0.3, 1.5 * y, 0.5), 5)
        made.chain(f"cape {strand}", "chest", line, [(0, 0.07, 0)])
    made.chain("flag", "chest", np.linspace((-0.14, 0, 2.8), (-1.14, 0, 2.8), 6), [(0, 0, 0.25)])
    made.chain("tail", "hips", np.linspace((-0.12, 0, 0.9), (-0.7, 0, 0.8), tail_links + 1), thin)
    line = [(0.11, 0, 1.62), (0.3, 0.15, 1.35), (0.3, 0.4, 1.2), (0.2, 0.65, 1.25), (0.05, 0.8, 1.43)]
    made.chain("rein", "head", line, thin, held_by="hand")

    joints, count = made.joints, len(made.parents)
    names, pose = [f"j{joint}" for joint in range(count)], np.tile(np.eye(4), (count, 1, 1))
    pose[:, :3, 3] = made.places
    entries = [
        (row, joints[bone], share) for row, (_, own) in enumerate(made.skin) for bone, share in own.items()
    ]
    points = np.array([point for point, _ in made.skin])
    skin = rigid_skin(
        Skin(
            points,
            pose,
            np.full(len(points), -1),
            *map(np.array, zip(*entries, strict=True)),
            np.zeros(len(points), int),
        )
    )
    is_bone = np.arange(count) > 0
    rig = SampledRig(names, np.array(made.parents), is_bone, is_bone, skin.points, skin.owners, 1.8)
    legs = [Leg(joints[f"thigh {side}"], joints[f"shin {side}"], None, None) for side in (-1, 1)]
    slots = {"hips": names[joints["hips"]], "leftHand": names[joints["hand"]]}
    figure = Figure(rig, Anatomy(legs, [], joints["head"], joints["chest"]), slots, skin, pose, 1.8)
    return figure, dict(zip(joints, names, strict=True))
