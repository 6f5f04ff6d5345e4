"""The kitchen's paints, its tiles, and the haze of what has no surface."""

import bpy

from ..materials import add_node, linear_color, node_tree_of, plain_material, shader_of

Materials = dict[str, bpy.types.Material]

# Colour and roughness.
_PAINTS = {
    "wall": ("E9DFCB", 0.9),
    "door": ("4F8C87", 0.45),
    "inside": ("CDBFA5", 0.8),
    "plinth": ("24413F", 0.6),
    "enamel": ("F1EEE6", 0.22),
    "steel": ("B9BDC2", 0.3),
    "brass": ("D2A650", 0.3),
    "black": ("17181B", 0.3),
    "wood": ("B9814A", 0.45),
    "red": ("C2382B", 0.35),
    "yellow": ("EFC23C", 0.4),
    "blue": ("2F6FB8", 0.35),
    "crumb": ("EBC684", 0.9),
    "crust": ("B4702C", 0.9),
    "water": ("9CCBE0", 0.04),
    "poison": ("63C441", 0.5),
}


def kitchen_materials() -> Materials:
    materials = {key: plain_material(f"Kitchen {key}", *paint) for key, paint in _PAINTS.items()}
    for key in ("steel", "brass"):
        shader_of(materials[key]).inputs["Metallic"].default_value = 0.8
    shader_of(materials["water"]).inputs["Alpha"].default_value = 0.7
    return materials | {
        "oven": plain_material("Kitchen oven", "C8561A", 0.2, glow=0.8),
        "lamp": plain_material("Kitchen lamp", "FF3020", 0.3, glow=3),
        "floor": _tiles("Floor tiles", ("EFE7D6", "E2D7C0", "9C927F"), 1.5, "XY"),
        "splashback": _tiles("Wall tiles", ("F4F1E8", "EAE6DA", "B9B2A2"), 1.2, "XZ"),
    }


def haze(name: str, colour: str, opacity: float) -> bpy.types.Material:
    """It thins out towards its outline, so a ball of it has no edge."""
    material = plain_material(name, colour, 1, 0.25)
    material.diffuse_color = (*linear_color(colour)[:3], opacity / 2)
    tree = node_tree_of(material)
    facing, fade = add_node(tree, "ShaderNodeLayerWeight", 2), add_node(tree, "ShaderNodeMapRange", 1)
    fade.interpolation_type = "SMOOTHSTEP"
    fade.inputs["From Max"].default_value = 0.8
    fade.inputs["To Min"].default_value, fade.inputs["To Max"].default_value = opacity, 0
    tree.links.new(facing.outputs["Facing"], fade.inputs["Value"])
    tree.links.new(fade.outputs["Result"], shader_of(material).inputs["Alpha"])
    return material


def glow(name: str, colour: str, opacity: float) -> bpy.types.Material:
    """It thins out from its object's origin to nothing at 1 m."""
    material = plain_material(name, colour, 1, 0.7)
    material.diffuse_color = (*linear_color(colour)[:3], opacity / 2)
    tree = node_tree_of(material)
    place, ball = add_node(tree, "ShaderNodeTexCoord", 3), add_node(tree, "ShaderNodeTexGradient", 2)
    ball.gradient_type = "SPHERICAL"
    fade = add_node(tree, "ShaderNodeMapRange", 1)
    fade.interpolation_type, fade.inputs["To Max"].default_value = "SMOOTHSTEP", opacity
    tree.links.new(place.outputs["Object"], ball.inputs["Vector"])
    tree.links.new(ball.outputs["Fac"], fade.inputs["Value"])
    tree.links.new(fade.outputs["Result"], shader_of(material).inputs["Alpha"])
    return material


def _tiles(name: str, colours: tuple[str, str, str], side: float, plane: str) -> bpy.types.Material:
    material = plain_material(name, colours[0], 0.3)
    tree = node_tree_of(material)
    geometry, turned = add_node(tree, "ShaderNodeNewGeometry", 3), add_node(tree, "ShaderNodeMapping", 2)
    turned.inputs["Rotation"].default_value = (0, 0, 0.7854) if plane == "XY" else (1.5708, 0, 0)
    tiles = add_node(tree, "ShaderNodeTexBrick", 1)
    tiles.offset = 0
    for socket, colour in zip(("Color1", "Color2", "Mortar"), colours, strict=True):
        tiles.inputs[socket].default_value = linear_color(colour)
    for socket, value in (("Scale", 1), ("Mortar Size", 0.018), ("Brick Width", side), ("Row Height", side)):
        tiles.inputs[socket].default_value = value
    tree.links.new(geometry.outputs["Position"], turned.inputs["Vector"])
    tree.links.new(turned.outputs["Vector"], tiles.inputs["Vector"])
    if plane == "XY":
        checks = add_node(tree, "ShaderNodeTexChecker", 1)
        checks.location.y -= 420
        checks.inputs["Scale"].default_value = 1 / side
        checks.inputs["Color1"].default_value = linear_color("B4C4BE")
        checks.inputs["Color2"].default_value = linear_color(colours[0])
        # The floor lies on a boundary of the checker's cubes, where it would flicker.
        turned.inputs["Location"].default_value = (0, 0, side / 2)
        tree.links.new(turned.outputs["Vector"], checks.inputs["Vector"])
        tree.links.new(checks.outputs["Color"], tiles.inputs["Color1"])
        tree.links.new(checks.outputs["Color"], tiles.inputs["Color2"])
    tree.links.new(tiles.outputs["Color"], shader_of(material).inputs["Base Color"])
    return material
