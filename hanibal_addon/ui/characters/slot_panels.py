"""Bone Slots: a figure of buttons, one for each slot, and the bone of the one that is picked."""

import re
from typing import NamedTuple

from bpy.types import UILayout

from ....sim_core.animation.retargeting.slots import FINGERS, SLOTS, slot_label
from ...blender.stubs import Context, Icon
from ...blender.widgets import dimmed, draw_header_status, draw_paragraph, draw_warning
from ...characters.body_mapping import QUADRUPED, UNMAPPED, chosen_slots, stored_report
from ...properties.character import HanibalCharacter
from ...properties.character_parts import main_armature, parts_of
from ..common.base import polled_object
from .browsing import browsing
from .character_operators import CreaturePanel, active_character


class _Column(NamedTuple):
    """A stack of slots, or of labels. Its sizes are in the heights of a usual button."""

    width: float
    heights: dict[str, float]


_Figure = list[list[_Column]]  # its bands, from the top down; each is centred


def _gap(width: float, label: str = "") -> _Column:
    return _Column(width, {label: 0.7})


def _limb(side: str, width: float, **heights: float) -> _Column:
    return _Column(width, {side + part: height for part, height in heights.items()})


def _humanoid() -> _Figure:
    """Returns a figure that faces the artist, and so has its right on their left."""
    sides = ("right", "left")
    right, left = (_limb(side, 1.2, UpperArm=1.8, LowerArm=1.7, Hand=1) for side in sides)
    right_leg, left_leg = (_limb(side, 1.5, UpperLeg=1.9, LowerLeg=1.9, Foot=0.9, Toes=0.9) for side in sides)
    trunk = _Column(3.4, {"upperChest": 1, "chest": 1, "spine": 1, "hips": 1.1})
    return [
        [_gap(2.6, "Right"), _Column(1.8, {"head": 1.7}), _gap(2.6, "Left")],
        [_Column(1.1, {"neck": 0.9})],
        [_limb(side, 3.1, Shoulder=0.9) for side in sides],
        [right, trunk, left],
        [right_leg, left_leg],
    ]


def _quadruped() -> _Figure:
    """Returns a figure that is seen from its left."""
    fore = {"Shoulder": 0.9, "UpperArm": 1.2, "LowerArm": 1.2, "ForeCannon": 1.1, "Hand": 0.9}
    hind = {"UpperLeg": 1.2, "LowerLeg": 1.2, "HindCannon": 1.1, "Foot": 0.9, "Toes": 0.9}
    legs = [_limb(side, 1.1, **parts) for parts in (fore, hind) for side in ("left", "right")]
    trunk = [_Column(1.4, {slot: 2}) for slot in ("upperChest", "chest", "spine", "hips")]
    return [
        [_Column(2.4, {"head": 1.3}), _gap(7)],
        [_gap(0.9), _Column(1.2, {"neck": 1.2}), _gap(7)],
        [_gap(1.1), *trunk, _Column(1.1, {"tail": 0.9})],
        [*legs[:2], _gap(0.9), *legs[2:]],
        [_gap(1.1, "L"), _gap(1.1, "R"), _gap(0.9), _gap(1.1, "L"), _gap(1.1, "R")],
    ]


def _hand(side: str) -> _Figure:
    fingers = [_limb(side, 1.6, **dict.fromkeys(parts, 0.9)) for parts in FINGERS.values()]
    return [[_gap(8, f"{side.title()}: thumb to little finger")], fingers]


class _SlotButtons:
    """Draws slots, so that each shows whether its bone was found, was chosen, or is missing."""

    def __init__(self, settings: HanibalCharacter, picked: str) -> None:
        self.report, self.chosen, self._picked = stored_report(settings), chosen_slots(settings), picked
        to_choose = self.report.fault.rpartition("Choose a bone for ")[2]
        self._at_fault = set(re.split(r"[,.:] ?", to_choose))

    def draw_figure(self, layout: UILayout, figure: _Figure) -> None:
        # Blender would stretch aligned buttons of unequal heights over each other.
        bands = layout.column()
        for band in figure:
            row = bands.row()
            row.alignment = "CENTER"
            for width, heights in band:
                column = row.column()
                column.ui_units_x = width
                for name, height in heights.items():
                    cell = column.column()
                    cell.alignment, cell.scale_y = "EXPAND", height
                    self._draw_cell(cell, name)

    def _draw_cell(self, cell: UILayout, name: str) -> None:
        if name not in SLOTS:
            row = dimmed(cell.row())
            row.alignment = "CENTER" if len(name) > 1 else "EXPAND"
            row.label(text=name)
            return
        cell.alert = is_at_fault = slot_label(name) in self._at_fault
        cell.active = is_at_fault or name in self.report.bones or name == self._picked
        icon: Icon = "BLANK1"
        if name in self.chosen:
            icon = "PINNED" if self.chosen[name] else "X"
        elif is_at_fault or name in self.report.bones:
            icon = "QUESTION" if is_at_fault else "CHECKMARK"
        cell.operator("hanibal.pick_slot", text="", icon=icon, depress=name == self._picked).slot = name


class HANIBAL_PT_bone_slots(CreaturePanel):
    bl_label = "Bone Slots"

    def draw_header_preset(self, context: Context) -> None:
        if (kind := active_character(context).body_kind) and kind != UNMAPPED:
            draw_header_status(self.layout, kind.title())

    def draw(self, context: Context) -> None:
        layout, settings, state = self.layout, active_character(context), browsing(context)
        slots = _SlotButtons(settings, state.slot)
        kind, bones, fault = slots.report
        if not bones and not main_armature(parts_of(polled_object(context))):
            draw_paragraph(layout, context, "It has no armature, so it cannot borrow clips.", "INFO")
            return
        if not kind:
            layout.operator("hanibal.add_character", text="Find Bones", icon="VIEWZOOM")
            return
        is_quadruped = state.has_four_legs if kind == UNMAPPED else kind == QUADRUPED
        slots.draw_figure(layout, _quadruped() if is_quadruped else _humanoid())
        _draw_picked_slot(layout.box().column(), slots, state.slot)
        if fault:
            draw_warning(layout, context, fault)
            layout.prop(state, "has_four_legs")
        if slots.chosen:
            layout.operator("hanibal.fill_slot", text="Reset All", icon="LOOP_BACK").using = "ALL_FOUND"
        if not is_quadruped:
            header, body = layout.panel("hanibal fingers", default_closed=True)
            count = sum(slot.endswith(part) for slot in bones for parts in FINGERS.values() for part in parts)
            header.label(text=f"Fingers ({count} bones)" if count else "Fingers (none)")
            if body:
                slots.draw_figure(body, [*_hand("right"), *_hand("left")])


def _draw_picked_slot(layout: UILayout, slots: _SlotButtons, slot: str) -> None:
    bone, is_chosen = slots.chosen.get(slot) or slots.report.bones.get(slot), slot in slots.chosen
    title = layout.split(factor=0.7)
    title.label(text=slot_label(slot))
    origin = dimmed(title.row())
    origin.alignment = "RIGHT"
    origin.label(text="Chosen" if is_chosen else "Found" if bone else "Missing")
    row = layout.row(align=True)
    row.operator("hanibal.choose_bone", text=bone or "Choose a Bone", icon="VIEWZOOM", translate=False)
    row.operator("hanibal.fill_slot", text="", icon="RESTRICT_SELECT_OFF").using = "SELECTED"
    row.operator("hanibal.fill_slot", text="", icon="X").using = "EMPTY"
    reset = row.row(align=True)
    reset.enabled = is_chosen
    reset.operator("hanibal.fill_slot", text="", icon="LOOP_BACK").using = "FOUND"
