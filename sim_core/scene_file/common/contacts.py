"""Reads and writes the keys of a clip that say when and where it touches another body."""

from ...scene.character import Contact, Outline, Sweep, reach_of
from .table import Table
from .text import Document, without_empty

_OF_A_CONTACT = ("reach", "release", "reacts", "sweep", "props", "waist")
CONTACT_KEYS = ("contact", *_OF_A_CONTACT, "outline", "steady")
_LONGEST_REACH = 1000  # metres


def read_contact(table: Table, duration: float) -> Contact | None:
    if "contact" not in table:
        table.refuse('it has no "contact"', *_OF_A_CONTACT)
        return None
    time, sweeps = (
        table.number("contact", least=0, most=duration),
        tuple(map(_read_sweep, table.listed_tables("sweep"))),
    )
    if sweeps and not any(sweep.weight for sweep in sweeps):
        table.fail('every "weight" of its "sweep" is 0. Raise one.')
    return Contact(
        time=time,
        reach=table.number("reach", reach_of(sweeps), least=0, most=_LONGEST_REACH),
        release=table.number("release", least=time, most=duration) if "release" in table else None,
        is_reaction=table.flag("reacts"),
        sweeps=sweeps,
        props=table.text("props", ""),
        waist=table.point("waist") if "waist" in table else None,
    )


def _read_sweep(table: Table) -> Sweep:
    table.allow_only("weight", "moments", "points")
    points = table.points("points")
    if len(points) % (moments := table.integer("moments", 1, least=1)):
        table.fail(f'"points" must have as many for each of its {moments} "moments".')
    return Sweep(table.number("weight", 1, least=0), points.reshape(moments, -1, 3))


def read_outline(table: Table) -> Outline | None:
    if "outline" not in table:
        table.refuse('it has no "outline"', "steady")
        return None
    points = table.points("outline")
    return Outline(points, min(table.integer("steady", len(points), least=1), len(points)))


def contact_document(contact: Contact | None, outline: Outline | None) -> Document:
    """Returns the keys that these two add to a clip's table."""
    document: Document = {}
    if contact:
        document = without_empty(
            contact=contact.time,
            reach=contact.reach or None,
            release=contact.release,
            reacts=contact.is_reaction or None,
            props=contact.props or None,
            waist=None if contact.waist is None else contact.waist.tolist(),
            sweep=[
                {"weight": weight, "moments": len(points), "points": points.reshape(-1, 3).tolist()}
                for weight, points in contact.sweeps
            ],
        )
    return document | {"steady": outline.steady, "outline": outline.points.tolist()} if outline else document
