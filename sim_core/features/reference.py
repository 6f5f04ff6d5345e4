"""The function reference, which the manual and the editor both show."""

import itertools
from typing import NamedTuple

from ..base.values import Type
from ..language.registry import Registry


class ReferenceEntry(NamedTuple):
    signatures: tuple[str, ...]  # as they are written in a brain
    result: str
    help: str


def reference_topics(registry: Registry) -> dict[str, list[ReferenceEntry]]:
    """Returns the entries by topic, in the order of registering. Overloads with one help share an entry."""
    features = itertools.chain(registry.variables.values(), *registry.functions.values())
    grouped: dict[tuple[str, str, str, str], list[str]] = {}
    for feature in sorted(features, key=lambda feature: feature.order):
        gives = "" if feature.result is Type.NOTHING else feature.result.value
        needs = " or ".join(f"`{need}`" for need in feature.needs)
        text = feature.help + (f" Needs {needs}." if needs else " Agents only." * feature.agents_only)
        grouped.setdefault((feature.topic, feature.name, gives, text), []).append(feature.signature)
    by_topic: dict[str, list[ReferenceEntry]] = {}
    for (topic, _, gives, text), signatures in grouped.items():
        by_topic.setdefault(topic, []).append(ReferenceEntry(tuple(signatures), gives, text.strip()))
    for kind in registry.controls.values():
        text = f"{kind.help} Its properties: {', '.join(f'`{name}`' for name in kind.properties) or 'none'}."
        entry = ReferenceEntry((f'kind = "{kind.name}"',), "", text.strip())
        by_topic.setdefault("Control entities", []).append(entry)
    return by_topic


def reference_markdown(registry: Registry) -> str:
    lines = [
        "# Function reference",
        "",
        "What [a brain's code](language.md) can name. `hanibal-sim functions` prints this page, with the",
        "entries of any installed [feature sets](feature-sets.md).",
    ]
    for topic, entries in reference_topics(registry).items():
        lines += ["", f"## {topic}", "", "| Name | Gives | Meaning |", "|---|---|---|"]
        for entry in entries:
            cells = (", ".join(f"`{form}`" for form in entry.signatures), entry.result, entry.help)
            lines.append("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")
    return "\n".join(lines) + "\n"
