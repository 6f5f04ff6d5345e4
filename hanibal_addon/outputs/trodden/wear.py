"""Makes an object's materials show bare earth where the crowd has trodden."""

from typing import Any

import bpy
from bpy.types import Material, NodeTree, Object, Scene

from ...blender import versions
from ...blender.bake_marks import is_baked
from ...blender.stubs import current_context
from ...blender.units import metres_per_unit
from ..shader_nodes import link_into, nodes_of
from .groups import trodden_group
from .node_writing import RECOVERY, SHADER, MathWriter, add_socket, new_group

# Only an object that has this custom property shows wear, so that others may share its materials.
_WEAR = "hanibal_wear"
_EARTH = (0.21, 0.125, 0.06, 1.0)
_PATCH = 0.6  # metres
_MARK = "hanibal_wear_group"
_ROOM = 220  # for a node, in the editor


def why_not_ground(obj: Object) -> str | None:
    """Returns why an object cannot show wear, or None if it can."""
    if not obj.is_editable:
        return f'"{obj.name}" is linked. Append it, or make it local'
    if is_baked(obj) or not hasattr(obj.data, "materials"):
        return f'"{obj.name}" has no materials of its own. Choose the mesh that shows the ground'
    return None


def add_wear(obj: Object, scene: Scene, recovery: float | None) -> None:
    """Puts the group Trodden Wear before the output of each of the object's materials that lacks it."""
    for material in _editable_materials(obj):
        tree = versions.shader_tree(material)
        for output in [node for node in tree.nodes if node.type == "OUTPUT_MATERIAL"]:
            if not wear_nodes(material, before=output) and link_into(output.inputs["Surface"]):
                _insert_wear(tree, output).inputs["Patch Size"].default_value = _PATCH / metres_per_unit(
                    scene
                )
        for node in wear_nodes(material) if recovery is not None else ():
            node.inputs["Recovery"].default_value = recovery
    if obj.get(_WEAR) is None:
        obj[_WEAR] = 1.0
        field: Any = obj
        field.id_properties_ui(_WEAR).update(
            min=0, max=1, description="How strongly trodden ground shows wear"
        )
    obj.update_tag()


def wear_nodes(material: Material | None, before: Any = None) -> list[Any]:
    """Returns a material's nodes that show wear, or only those that lead to a certain node."""
    nodes = nodes_of(material) if before is None else _nodes_leading_to(before)
    return [node for node in nodes if (group := getattr(node, "node_tree", None)) and group.get(_MARK)]


def _nodes_leading_to(last: Any) -> list[Any]:
    found = [last]
    for node in found:
        found += {link.from_node for socket in node.inputs for link in socket.links}.difference(found)
    return found


def _editable_materials(obj: Object) -> list[Material]:
    """Returns the materials that an object shows. It gets one if it has none, and copies of linked ones."""
    shown = getattr(obj.evaluated_get(current_context().evaluated_depsgraph_get()).data, "materials", ())
    set_by_nodes = [material.original for material in shown if material and material.original.is_editable]
    data: Any = obj.data
    if not (obj.material_slots or set_by_nodes) and data.is_editable:
        data.materials.append(None)
    for slot in obj.material_slots:
        material = slot.material
        if not (material and material.is_editable):
            slot.link = slot.link if data.is_editable else "OBJECT"
            slot.material = material.copy() if material else bpy.data.materials.new(f"{obj.name} worn")
    materials = [slot.material for slot in obj.material_slots if slot.material]
    for material in (each for each in materials + set_by_nodes if not versions.uses_nodes(each)):
        _give_nodes(material)
    return list(dict.fromkeys(materials + set_by_nodes))


def _give_nodes(material: Material) -> None:
    """Makes a material without nodes use some that look as it did."""
    tree = versions.shader_tree(material)
    shader: Any = tree.nodes.new("ShaderNodeBsdfPrincipled")
    shader.inputs["Base Color"].default_value = material.diffuse_color
    shader.inputs["Roughness"].default_value = material.roughness
    shader.inputs["Metallic"].default_value = material.metallic
    shader.location = (0, -400)
    output = tree.get_output_node("ALL") or tree.nodes.new("ShaderNodeOutputMaterial")  # type: ignore[attr-defined]
    tree.links.new(shader.outputs[0], output.inputs["Surface"])


def _insert_wear(tree: NodeTree, output: Any) -> Any:
    node: Any = tree.nodes.new("ShaderNodeGroup")
    node.node_tree, node.parent, node.location = _wear_group(), output.parent, output.location
    output.location.x += _ROOM
    tree.links.new(output.inputs["Surface"].links[0].from_socket, node.inputs["Shader"])
    tree.links.new(node.outputs["Shader"], output.inputs["Surface"])
    return node


def _wear_group() -> NodeTree:
    if found := next((each for each in bpy.data.node_groups if each.get(_MARK) and each.is_editable), None):
        return found
    group = new_group("Trodden Wear", SHADER)
    group[_MARK] = True
    add_socket(group, "OUTPUT", "Shader", "Shader")
    add_socket(group, "INPUT", "Shader", "Shader", "The ground where nobody has trodden")
    add_socket(group, "INPUT", "Color", "Color", "Of the bare ground", default_value=_EARTH)
    add_socket(
        group, "INPUT", "Passes", "Float", "So many wear it nearly bare", default_value=4, min_value=0.1
    )
    add_socket(group, "INPUT", "Patch Size", "Float", "Of the unevenness", subtype="DISTANCE", min_value=0)
    add_socket(group, "INPUT", "Recovery", "Float", RECOVERY, min_value=0)
    tree = MathWriter(group)
    given = tree.node("NodeGroupInput").outputs
    position = tree.node("ShaderNodeNewGeometry").outputs["Position"]
    scale = tree.math("DIVIDE", 1, given["Patch Size"])
    noise = tree.node(
        "ShaderNodeTexNoise", {"Vector": position, "Scale": scale, "Detail": 4, "Roughness": 0.75}
    )
    # The noise also frays the trails' edges.
    offset = tree.scaled(tree.vector("SUBTRACT", noise.outputs["Color"], (0.5,) * 3), given["Patch Size"])
    trodden = tree.group_node(trodden_group(SHADER), {"Offset": offset, "Recovery": given["Recovery"]})
    softness = tree.output("ShaderNodeMapRange", {0: noise.outputs[0], 1: 0.35, 2: 0.65, 3: 0.5, 4: 4.5})
    load = tree.math("MULTIPLY", tree.math("DIVIDE", trodden["Passes"], given["Passes"]), softness)
    bare = tree.math("SUBTRACT", 1, tree.math("EXPONENT", tree.math("MULTIPLY", load, -1)))
    strength = tree.node("ShaderNodeAttribute", attribute_type="OBJECT", attribute_name=_WEAR).outputs[2]
    share = tree.clamped("MULTIPLY", tree.math("MULTIPLY", bare, trodden["Amount"]), strength)
    colour = tree.scaled(given["Color"], tree.math("MULTIPLY_ADD", softness, -0.12, 1.3))
    earth = tree.output("ShaderNodeBsdfDiffuse", {"Color": colour})
    tree.node(
        "NodeGroupOutput", {0: tree.output("ShaderNodeMixShader", {0: share, 1: given["Shader"], 2: earth})}
    )
    return group
