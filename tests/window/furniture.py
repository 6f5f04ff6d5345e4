"""Furniture made of boxes, as an artist might block it out."""

import bpy

LEGS = [((x, y, 0.21), (0.04, 0.04, 0.42)) for x in (-0.19, 0.19) for y in (-0.19, 0.19)]
CHAIR = [((0, 0, 0.43), (0.44, 0.44, 0.04)), ((0, 0.21, 0.68), (0.44, 0.03, 0.46)), *LEGS]
BENCH = [((0, 0, 0.43), (1.9, 0.45, 0.05)), ((0, 0.25, 0.7), (1.9, 0.04, 0.3))]
BENCH += [((x, 0.03, 0.28), (0.06, 0.5, 0.56)) for x in (-0.92, 0.92)]
PICNIC = [((0, 0, 0.73), (1.8, 0.75, 0.04)), *(((0, y, 0.43), (1.8, 0.28, 0.04)) for y in (-0.6, 0.6))]
PICNIC += [((x, 0, z), (0.05, width, 0.36)) for x in (-0.7, 0.7) for z, width in ((0.18, 1.3), (0.54, 0.4))]
TABLE = [((0, 0, 0.73), (0.8, 0.8, 0.04)), ((0, 0, 0.36), (0.08, 0.08, 0.72))]


def piece(name, boxes, x, y, turn=0):
    bpy.ops.object.select_all(action="DESELECT")
    parts = []
    for location, scale in boxes:
        bpy.ops.mesh.primitive_cube_add(size=1, location=location, scale=scale)
        bpy.ops.object.transform_apply()
        parts.append(bpy.context.view_layer.objects.active)
    for part in parts:
        part.select_set(True)
    if len(parts) > 1:
        bpy.ops.object.join()
    parts[-1].name, parts[-1].location, parts[-1].rotation_euler.z = name, (x, y, 0), turn
    return parts[-1]
