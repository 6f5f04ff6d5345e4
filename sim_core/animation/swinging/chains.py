"""A chain of bones that swings, and what each kind of chain is like."""

from dataclasses import dataclass
from typing import NamedTuple

from ...scene.settings import Unit, setting


class ChainKind(NamedTuple):
    """The first four are the defaults of a chain's settings."""

    stiffness: float
    damping: float
    weight: float
    wind: float
    widest_swing: float  # degrees, of its first link
    flutter: float  # how far the air is turned aside as it ripples along the chain
    tooltip: str


CHAIN_KINDS = {
    "cape": ChainKind(0.12, 0.35, 1, 0.5, 95, 0.8, "Cloth that hangs: a cape, a skirt or a scarf"),
    "tail": ChainKind(
        0.45, 0.4, 0, 0.3, 70, 0.4, "It is carried, and springs back: a tail, an ear or a plume"
    ),
    "hair": ChainKind(0.25, 0.35, 0.6, 0.35, 100, 0.6, "It hangs, but keeps some of its shape"),
    "rein": ChainKind(0, 0.3, 1, 0.12, 180, 0, "A strap or a rope that is held at both ends"),
    "banner": ChainKind(0.17, 0.15, 1, 0.9, 180, 1.2, "A flag, which turns round its staff with the wind"),
}
KIND_SETTINGS = ChainKind._fields[:4]
_CAPE = CHAIN_KINDS["cape"]


@dataclass(frozen=True)
class Chain:
    bone: str  # It swings with all the bones below it. An object that hangs from a bone can stand for one.
    held_by: str = ""  # the bone that holds a rein's far end; with none, it is found
    kind: str = setting(
        "cape",
        "Kind",
        "What it is. Choosing a kind sets the values below",
        choices={name: kind.tooltip for name, kind in CHAIN_KINDS.items()},
    )
    stiffness: float = setting(
        _CAPE.stiffness, "Stiffness", "How firmly it keeps the shape that its clips give it", unit=Unit.SHARE
    )
    damping: float = setting(_CAPE.damping, "Damping", "How soon it stops swinging", unit=Unit.SHARE)
    weight: float = setting(
        _CAPE.weight,
        "Weight",
        "How far it sags. At 0 it is carried as its clips have it, until the body falls",
        unit=Unit.SHARE,
    )
    wind: float = setting(
        _CAPE.wind, "Wind", "How much it catches the wind, and the air that it moves through", unit=Unit.SHARE
    )


def chain_of_kind(bone: str, kind: str) -> Chain:
    """Returns a chain with the usual settings of its kind."""
    return Chain(bone, kind=kind, **{name: getattr(CHAIN_KINDS[kind], name) for name in KIND_SETTINGS})
