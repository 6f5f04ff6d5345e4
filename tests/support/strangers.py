"""A shot's folder, with files beside it that are none of the shot's business."""

import struct
import zlib

from hanibal import sim_core

from .shots import scene_of

CROWD = {"name": "Crowd", "brain": "idle", "points": [[0, 0], [2, 0]]}
# Each gives an `image` from the shot's folder.
OUTSIDE_IMAGES = {
    "relative": lambda folder: "../private/photo1.png",
    "absolute": lambda folder: str(folder.parent / "private" / "photo1.png"),
    "another case": lambda folder: "..\\Private\\PHOTO1.png",
    "linked file": lambda folder: "alias.png",
    "linked folder": lambda folder: "door/photo1.png",
    "sequence": lambda folder: "../private/photo#.png",
    "list": lambda folder: ["own.png", "../private/photo2.png"],
}


def write_grey_png(path, side, rows):
    """`rows` are its compressed data."""

    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0))
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", rows) + chunk(b"IEND", b""))


def huge_png(path, side):
    """Only its header is whole, so it can be measured but not decoded."""
    write_grey_png(path, side, zlib.compress(bytes(100)))


def shot_beside_private_files(parent):
    """Returns the shot's folder."""
    folder, private = parent / "shot", parent / "private"
    folder.mkdir()
    private.mkdir()
    for path, grey in (
        (private / "photo1.png", 51),
        (private / "photo2.png", 102),
        (folder / "own.png", 204),
    ):
        write_grey_png(path, 1, zlib.compress(bytes([0, grey])))
    (folder / "alias.png").symlink_to(private / "photo1.png")
    (folder / "door").symlink_to(private)
    crowds = [CROWD | {"name": "Others", "points": [[9, 9]]}, CROWD | {"points": [[5, 5], [7, 5]]}]
    sim_core.save_recording(sim_core.simulate(scene_of(frames=3, emitter=crowds)), private / "crowd.npz")
    return folder
