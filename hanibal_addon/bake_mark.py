"""How data made by a bake is told from the artist's own."""

from typing import Any

_MARK = "hanibal_baked"
_AGENT = "hanibal_agent"


def mark_baked(data: Any) -> None:
    data[_MARK] = True


def is_baked(data: Any) -> bool:
    return _MARK in data


def mark_agent(top: Any, index: int) -> None:
    top[_AGENT] = index


def agent_index(obj: Any) -> int | None:
    """An agent's index in the recording, given its top object; None for any other object."""
    return obj.get(_AGENT)
