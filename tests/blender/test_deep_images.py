"""A map in Blender has the values that its file stores, as it has through a scene file."""

import struct
import zlib

import bpy
import numpy as np
import pytest

from hanibal import sim_core
from hanibal.hanibal_addon import api
from support.blender import save_and_reopen
from support.shots import box
from support.studio import imported, simulated

GREY = 128 / 255
COLOUR = (GREY, 0.8, 0.2)
_READING = 'seen = vector(red("Heat"), green("Heat"), blue("Heat"))'
_READER = {"properties": {"seen": [0, 0, 0]}, "state": {"read": {"perform": _READING}}}


def write_png(path, values, side=2):
    """16 bits a channel: grey, grey and alpha, RGB or RGBA, as `values` has 1 to 4."""

    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    row = b"\0" + np.rint(np.tile(values, side) * 65535).astype(">u2").tobytes()
    header = struct.pack(">IIBBBBB", side, side, 16, (0, 4, 2, 6)[len(values) - 1], 0, 0, 0)
    chunks = chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(row * side)) + chunk(b"IEND", b"")
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + chunks)
    return path


def write_with_openimageio(path, values, kind, *, is_premultiplied=False):
    bpy.utils.expose_bundled_modules()
    import OpenImageIO

    spec, output = OpenImageIO.ImageSpec(2, 2, len(values), kind), OpenImageIO.ImageOutput.create(str(path))
    spec.attribute("oiio:UnassociatedAlpha", int(not is_premultiplied))
    pixels = np.tile(np.float32(values), (2, 2, 1))
    pixels[..., :3] *= values[3] if is_premultiplied else 1
    assert output.open(str(path), spec) and output.write_image(pixels) and output.close()
    return path


def tiff(values, kind="uint16", **options):
    return lambda folder: write_with_openimageio(folder / "map.tif", values, kind, **options)


def png(values):
    return lambda folder: write_png(folder / "map.png", values)


FILES = {
    "grey PNG": (png([GREY]), (GREY,) * 3),
    "grey PNG with alpha": (png([GREY, 0.5]), (GREY,) * 3),
    "PNG with alpha": (png([*COLOUR, 0.5]), COLOUR),
    "grey TIFF": (tiff([GREY]), (GREY,) * 3),
    "TIFF with alpha": (tiff([*COLOUR, 0.5]), COLOUR),
    "premultiplied TIFF": (tiff([*COLOUR, 0.5], is_premultiplied=True), COLOUR),
    "premultiplied 8-bit TIFF": (tiff([*COLOUR, 0.6], "uint8", is_premultiplied=True), COLOUR),
    "EXR": (lambda folder: write_with_openimageio(folder / "map.exr", [3, 0.5, 0.1], "float"), (3, 0.5, 0.1)),
}


@pytest.fixture
def reader(scene, tmp_path):
    """An agent that reads the map "Heat", whose image is then to be replaced."""
    shot = {
        "frames": 3,
        "record": ["seen"],
        "brain": {"reader": _READER},
        "emitter": [{"brain": "reader", "points": [[-0.4, -0.4], [0.4, 0.4]]}],
        "map": [{"name": "Heat", "image": [[0]]}],
    }
    imported(tmp_path, shot)
    return bpy.data.objects["Heat"]


def assert_sees(wanted, recording=None, tolerance=0.005):
    seen = (recording or simulated()).properties["seen"][-1]
    np.testing.assert_allclose(seen, np.broadcast_to(wanted, seen.shape), atol=tolerance)


@pytest.mark.parametrize("name", FILES)
def test_a_file_is_read_as_it_is_stored_however_blender_shows_it(reader, tmp_path, name):
    write, wanted = FILES[name]
    reader.data = image = bpy.data.images.load(str(path := write(tmp_path)))
    assert_sees(wanted)
    image.colorspace_settings.name, image.alpha_mode = "ACEScg", "PREMUL"
    image.pack()
    path.unlink()
    assert_sees(wanted)
    assert (image.colorspace_settings.name, image.alpha_mode) == ("ACEScg", "PREMUL")


def test_a_sequence_and_its_exported_scene(reader, tmp_path):
    for number in (1, 2, 3):
        write_png(tmp_path / f"heat{number}.png", [number / 4, 0.5])
    reader.data = bpy.data.images.load(str(tmp_path / "heat1.png"))
    reader.data.source, reader.image_user.frame_duration = "SEQUENCE", 3
    api.export_scene(tmp_path / "out.json")
    assert_sees(0.5)
    assert_sees(0.5, sim_core.simulate(sim_core.load_scene(tmp_path / "out.json")))


@pytest.mark.parametrize("space", ["sRGB", "Display P3", "ACEScg", "Non-Color"])
def test_paint_is_read_as_the_file_would_store_it(reader, tmp_path, space):
    image, brush = (
        bpy.data.images.load(str(write_png(tmp_path / f"{name}.png", values)))
        for name, values in (("map", [*COLOUR, 0.5]), ("brush", [0.9, 0.1, 0.4, 0.75]))
    )
    image.colorspace_settings.name = brush.colorspace_settings.name = space
    image.pixels[12:], reader.data = brush.pixels[:4], image
    assert_sees([COLOUR, (0.9, 0.1, 0.4)], tolerance=0.001)
    assert image.is_dirty


def test_a_generated_float_image_keeps_its_values_through_packing(reader, tmp_path):
    reader.data = image = bpy.data.images.new("Made", 2, 2, alpha=True, float_buffer=True)
    image.pixels = [2, 0.5, 0.25, 0.5] * 4
    assert_sees((2, 0.5, 0.25))
    image.pack()
    save_and_reopen(tmp_path / "made.blend")
    assert_sees((2, 0.5, 0.25))


def test_a_sample_map_and_a_density_place_agents_as_through_a_scene_file(scene, tmp_path):
    ramp = np.tile(np.float32([0.3, 0.6])[None, :, None], (2, 1, 1))
    path = write_with_openimageio(tmp_path / "ramp.tif", [1], "uint16")
    import OpenImageIO

    assert OpenImageIO.ImageBuf(ramp).write(str(path), "uint16")
    crowds = [
        {"name": "Sampled", "brain": "idle", "sample_map": "Logo"},
        {"name": "Thinned", "brain": "idle", "formation": {}, "count": 40, "density": {"image": path.name}},
        {"name": "Strewn", "brain": "idle", "polygon": box(20, 0, 40, 20), "count": 40},
    ]
    crowds[2]["density"] = {"image": path.name}
    logo = {"name": "Logo", "image": path.name, "count": 30, "scale": 20, "position": [-30, 0]}
    imported(tmp_path, {"frames": 1, "emitter": crowds, "sample_map": [logo]})
    wanted, image = simulated().position, bpy.data.images.load(str(path))
    bpy.data.objects["Logo"].data = image
    for name in ("Thinned", "Strewn"):
        bpy.data.objects[name].hanibal.emitter.density.image = image
    np.testing.assert_array_equal(simulated().position, wanted)
