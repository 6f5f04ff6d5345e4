"""Blender's conventions, held against all that the add-on registers: tooltips and units."""

import re

import bpy
import pytest

from hanibal.hanibal_addon import api, registration


def registered(kind):
    found = [cls for cls in registration._CLASSES if issubclass(cls, kind)]
    assert found
    return found


def rna_of(cls):
    if issubclass(cls, bpy.types.Operator):
        return getattr(bpy.ops.hanibal, cls.bl_idname.partition(".")[2]).get_rna_type()
    return cls.bl_rna


def shown_fields():
    """(its name, its definition) for each that can be a field in the window."""
    stored = (bpy.types.PropertyGroup, bpy.types.Node, bpy.types.NodeSocket, bpy.types.NodeTree)
    operators = [cls for cls in registered(bpy.types.Operator) if "INTERNAL" not in cls.bl_options]
    for cls in (*registered(stored), *operators):
        for field in rna_of(cls).properties:
            is_group = field.type == "POINTER" and isinstance(field.fixed_type, bpy.types.PropertyGroup)
            if field.is_runtime and not (field.is_hidden or is_group or field.type == "COLLECTION"):
                yield f"{cls.__name__}.{field.identifier}", field


def is_tooltip(text, label=""):
    """Blender adds the full stop itself."""
    return bool(text) and text.casefold() != label.casefold() and not text.endswith(".")


def test_every_field_and_each_of_its_choices_has_a_tooltip(addon):
    fields = dict(shown_fields())
    assert len(fields) > 300
    lacking = [name for name, field in fields.items() if not is_tooltip(field.description, field.name)]
    lacking += [
        f"{name}: {item.identifier}"
        for name, field in fields.items()
        for item in getattr(field, "enum_items", ())
        if not is_tooltip(item.description, item.name)
    ]
    assert lacking == []


def test_every_button_menu_and_node_has_a_tooltip(addon):
    classes = registered((bpy.types.Operator, bpy.types.Menu, bpy.types.Node))
    lacking = [cls.__name__ for cls in classes if not is_tooltip(cls.__doc__, cls.bl_label)]
    assert lacking == []


UNITS = {
    "LENGTH": "(seat_)?(height|spacing)|length|position|radius|width|"
    "gap|rise|step|headroom|detail|distance|move|shown_reach|trodden_cell",
    "ROTATION": "hue|turn|direction|heading|slope|look_.*|bend|(side_)?swing|twist",
    "TIME_ABSOLUTE": "preroll|wait_.*|stay_.*|every|rest|hesitation|blend|lasts|spread|"
    "green|amber|red|offset",
    "VELOCITY": ".*speed",
}


def test_lengths_angles_times_and_speeds_have_units(addon):
    numbers = {name: field for name, field in shown_fields() if field.type == "FLOAT"}
    del numbers["HanibalVaried.step"]  # of whatever it varies
    assert numbers.pop("HanibalFix.strength").unit == "VELOCITY"  # Any other strength is a factor.
    for name, field in numbers.items():
        wanted = [unit for unit, names in UNITS.items() if re.fullmatch(names, field.identifier)]
        assert [field.unit] == (wanted or ["NONE"]), name
        # Blender shows the scene's own units, so a tooltip must name none.
        assert not re.search(r"\bin (metres|seconds|degrees)", field.description), name


@pytest.mark.parametrize(("scale", "stored"), [(1, 2.5), (0.01, 250)])
def test_what_is_stored_in_metres_is_shown_in_the_scene_s_units(human, scene, scale, stored):
    scene.unit_settings.scale_length = scale
    api.add_emitter([(0, 0)], "idle", character=human)
    character, walking = human.hanibal.character, scene.hanibal.walking
    character.shown_run_speed = character.clips[0].shown_speed = walking.headroom = stored
    assert (character.run_speed, character.clips[0].speed, walking.headroom_metres) == (2.5, 2.5, 2.5)
    character.run_speed = 3
    assert (character.shown_run_speed, walking.step) == pytest.approx((3 / scale, 0.3 / scale))


def test_default_lengths_fit_the_unit_scale(scene):
    scene.unit_settings.scale_length = 0.01
    obj = bpy.data.objects.new("Ranks", None)
    scene.collection.objects.link(obj)
    obj.hanibal.role, scene.hanibal.output.use_distance = "EMITTER", True
    assert (*obj.hanibal.emitter.formation.gap, scene.hanibal.output.distance) == (100, 100, 2000)
