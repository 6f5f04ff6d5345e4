"""Seeded models of vehicles with the awkward traits of downloaded ones, and a measure of slip."""

from typing import NamedTuple

import numpy as np

from hanibal.sim_core.animation.vehicles.chassis import euler_matrices, frame_along
from hanibal.sim_core.animation.vehicles.search.pieces import ModelMesh

KINDS = ("car", "pickup", "van", "lorry", "bus", "tractor", "trike", "motorcycle", "bicycle")
LEFT = np.array([0, 1.0, 0])


class Shape(NamedTuple):
    vertices: np.ndarray
    triangles: np.ndarray
    joint: str  # such as "body", "fork" or "wheel 2"


def prism(first, second, joint):
    count = len(first)
    ring, after = np.arange(count), (np.arange(count) + 1) % count
    fan = np.column_stack([0 * ring, ring, after])[1:-1]
    sides = [
        np.column_stack([ring, after, after + count]),
        np.column_stack([ring, after + count, ring + count]),
    ]
    return Shape(np.vstack([first, second]), np.vstack([*sides, fan[:, ::-1], fan + count]), joint)


def rod(start, end, radius, joint="body", sides=8):
    start, end, angles = np.array(start, float), np.array(end, float), np.arange(sides) * 2 * np.pi / sides
    ring = (
        radius
        * np.column_stack([np.cos(angles), np.sin(angles)])
        @ frame_along(end - start, start)[:3, 1:3].T
    )
    return prism(start + ring, end + ring, joint)


def disc(center, axis, radius, width, joint="body", sides=16):
    offset = np.array(axis) / np.linalg.norm(axis) * width / 2
    return rod(center - offset, center + offset, radius, joint, sides)


def slab(profile, half, joint="body", y=0):
    return prism(*([(x, y + side, z) for x, z in profile] for side in (-half, half)), joint)


def block(center, size, joint="body"):
    (x, y, z), (a, b, c) = center, np.array(size) / 2
    return slab([(x - a, z - c), (x + a, z - c), (x + a, z + c), (x - a, z + c)], b, joint, y)


def wheel(random, hub, radius, width, joint, is_twin=False):
    """Returns a wheel's shapes about a hub, with whatever it draws of a cap, spokes and a caliper."""
    out, sides = LEFT * (np.sign(hub[1]) or 1), random.choice([7, 8, 12, 16, 32])
    shapes = [disc(hub, out, radius, width, joint, sides)]
    if is_twin:
        shapes = [disc(hub + way * 0.55 * width * out, out, radius, width, joint, sides) for way in (1, -1)]
    face = hub + out * width * (1.05 if is_twin else 0.5)
    if random.random() < 0.6:
        shapes.append(disc(face, out, 0.55 * radius, 0.1 * radius, joint))
    for angle in np.arange(count := random.choice([0, 3, 5])) * 2 * np.pi / max(count, 1):
        spoke = np.array([np.cos(angle), 0, np.sin(angle)]) * radius
        shapes.append(rod(face + 0.2 * spoke, face + 0.8 * spoke, 0.05 * radius, joint, 4))
    if hub[1] and random.random() < 0.3:
        shapes.append(block(hub + np.array([0.5 * radius, 0, 0]), np.array([0.25, 0.2, 0.5]) * radius))
    return shapes


def _four_wheeler(random, kind):
    length, half, height, radius, axles = {
        "car": (4.4, 0.9, 1.45, 0.32, (0.3, -0.29)),
        "pickup": (5.3, 0.95, 1.85, 0.4, (0.33, -0.27)),
        "van": (5.0, 0.95, 2.1, 0.34, (0.33, -0.28)),
        "lorry": (8.5, 1.25, 3.0, 0.52, (0.34, -0.17, -0.33)),
        "bus": (12, 1.25, 3.1, 0.5, (0.28, -0.22)),
        "tractor": (3.8, 1.0, 2.6, 0.45, (0.33, -0.27)),
    }[kind]
    top = {
        "car": [(0.5, 0.5), (0.22, 0.62), (0.06, 1), (-0.25, 1), (-0.36, 0.66), (-0.5, 0.62)],
        "pickup": [(0.5, 0.55), (0.25, 0.6), (0.15, 1), (-0.12, 1), (-0.13, 0.6), (-0.5, 0.6)],
        "van": [(0.5, 0.45), (0.38, 0.55), (0.25, 1), (-0.5, 1)],
        "lorry": [(0.5, 0.9), (0.48, 1), (0.27, 1), (0.26, 0.42), (-0.5, 0.42)],
        "bus": [(0.5, 1), (-0.5, 1)],
        "tractor": [(0.5, 0.55), (0, 0.6), (-0.03, 1), (-0.4, 1), (-0.42, 0.6)],
    }[kind]
    below_cab = np.mean([x for x, z in top if z == 1]), 0.15  # from where all other corners can be seen
    profile = np.array([below_cab, (0.5, 0.15), *top, (-0.5, 0.15)]) * [length, height]
    shapes, hubs, steer = [slab(profile, half - 0.05)], [], random.choice([0, 0, 0.5])
    for number, x in enumerate(axles):
        own = 0.8 if number and kind == "tractor" else radius
        is_twin, width = bool(number) and kind in ("lorry", "bus"), own * 0.6
        camber = random.choice([0, 0, 0.06])
        for side in (1, -1):
            hubs.append(hub := np.array([x * length, side * (half - width * (0.5 + 0.5 * is_twin)), own]))
            turn = euler_matrices(np.array([camber * side, 0, 0 if number else steer]))[:3, :3]
            for shape in wheel(random, hub, own, width, f"wheel {len(hubs)}", is_twin):
                shapes.append(shape._replace(vertices=(shape.vertices - hub) @ turn.T + hub))
        if random.random() < 0.4:
            shapes.append(rod(hubs[-1], hubs[-2], 0.12 * own))
    spares = [
        ((-length / 2 - 0.1, 0, 1), (1, 0, 0)),
        ((0, half, 3 * radius), LEFT),
        ((0, 0, height + 0.1), (0, 0, 1)),
    ]
    shapes += [
        disc(np.array(at), axis, radius, 0.6 * radius) for at, axis in spares if random.random() < 0.25
    ]
    if random.random() < 0.4:
        center = np.array([0.12 * length, 0.4, 0.62 * height])
        shapes.append(disc(center, (-1, 0, 0.5), 0.21, 0.04, "steering wheel"))
    shapes += [disc(np.array([length / 2, y, 0.35 * height]), (1, 0, 0), 0.1, 0.05) for y in (0.6, -0.6)]
    return shapes, hubs


def _with_handlebar(random, kind):
    is_bicycle, rake = kind == "bicycle", random.uniform(0.25, 0.5)
    radius, width, x = (0.34, 0.04, 0.54) if is_bicycle else (0.31, random.uniform(0.1, 0.3), 0.75)
    hubs = [
        np.array([x, 0, radius]),
        *(np.array([-x, y, radius]) for y in ((0.5, -0.5) if kind == "trike" else (0,))),
    ]
    shapes = [
        each for at, hub in enumerate(hubs) for each in wheel(random, hub, radius, width, f"wheel {at + 1}")
    ]
    stem = hubs[0] + 0.8 * np.array([-np.sin(rake), 0, np.cos(rake)])
    shapes += [
        rod(hubs[0] + side, stem + side, 0.015, "fork")
        for side in np.outer([1, -1], LEFT * (width / 2 + 0.05))
    ]
    shapes.append(rod(stem - 0.33 * LEFT, stem + 0.33 * LEFT, 0.015, "fork"))
    if not is_bicycle:
        shapes.append(
            slab([(-0.4, 0.2), (0.3, 0.2), (0.3, 0.95), (0, 0.95), (-0.1, 0.78), (-0.9, 0.8)], 0.16)
        )
        return [*shapes, *(block((-0.2, y, 0.3), (0.04, 0.12, 0.03)) for y in (0.22, -0.22))], hubs
    bracket, saddle, angle = np.array([-0.1, 0, 0.28]), np.array([-0.28, 0, 0.88]), random.uniform(0, 6.28)
    ends = (bracket, saddle), (bracket, stem - [0, 0, 0.2]), (saddle, [-x, 0.08, radius])
    shapes += [*(rod(*pair, 0.018) for pair in ends), block(saddle, (0.24, 0.14, 0.04))]
    for number, side in enumerate((1, -1), start=1):
        tip = bracket + side * np.array([0.17 * np.cos(angle), 0.08, 0.17 * np.sin(angle)])
        shapes.append(rod(bracket + side * 0.08 * LEFT, tip, 0.012, "crank"))
        shapes.append(block(tip + side * 0.06 * LEFT, (0.08, 0.09, 0.02), f"pedal {number}"))
    return shapes, hubs


def plain_model(kind, seed=0):
    """Returns the shapes and the hubs of a vehicle of its real size, at the origin and facing +X."""
    build = _with_handlebar if kind in KINDS[-3:] else _four_wheeler
    return build(np.random.default_rng(seed), kind)


def merged(shapes, name=""):
    firsts = np.cumsum([0, *(len(shape.vertices) for shape in shapes)])
    triangles = np.vstack([shape.triangles + first for shape, first in zip(shapes, firsts, strict=False)])
    return ModelMesh(name, np.vstack([shape.vertices for shape in shapes]), triangles)


def awkward_model(kind, seed):
    """Returns nameless meshes, each vertex's joint, the hubs, and the matrix that moved all."""
    shapes, hubs = plain_model(kind, seed)
    random = np.random.default_rng([seed, 1])
    matrix = euler_matrices(random.uniform(-3, 3, 3) * random.choice([[0, 0, 1], [1, 1, 1]]))
    matrix[:3, 3] = random.uniform(-50, 50, 3)
    matrix[:3] *= random.choice([1, 100, 0.01, 39.37, 0.23])
    if random.random() < 0.4:  # as an exporter leaves flat faces
        corners = (shape.vertices[shape.triangles.ravel()] for shape in shapes)
        shapes = [
            Shape(each, np.arange(len(each)).reshape(-1, 3), shape.joint)
            for each, shape in zip(corners, shapes, strict=True)
        ]
    shapes = [
        each._replace(vertices=(each.vertices @ matrix[:3, :3].T + matrix[:3, 3]).astype(np.float32))
        for each in shapes
    ]
    joints = sorted({shape.joint for shape in shapes})
    by_joint = [[shape for shape in shapes if shape.joint == joint] for joint in joints]
    groups = [[shapes], by_joint, [[shape] for shape in shapes]][random.integers(3)]
    labels = [np.concatenate([[shape.joint] * len(shape.vertices) for shape in group]) for group in groups]
    return list(map(merged, groups)), labels, np.array(hubs), matrix


def slip_of(frames, radius, up=(0, 0, 1)):
    """Returns how far a tyre slides in any direction, as a share of its travel.

    `frames` are its world matrices at close times, with their origin at its hub and X along its axle.
    """
    axles, marks = (
        frames[:, :3, axis] / np.linalg.norm(frames[:, :3, axis], axis=1)[:, None] for axis in (0, 1)
    )
    ahead = np.cross(axles, up)
    ahead /= np.linalg.norm(ahead, axis=1)[:, None]
    above = np.cross(ahead, axles)
    turns = np.diff(np.unwrap(np.arctan2((marks * ahead).sum(axis=1), (marks * above).sum(axis=1))))
    steps = np.diff(frames[:, :3, 3] - radius * above, axis=0)
    slides = steps - radius * turns[:, None] * (ahead[1:] + ahead[:-1]) / 2
    return np.linalg.norm(slides, axis=1).sum() / np.linalg.norm(steps, axis=1).sum()
