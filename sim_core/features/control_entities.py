"""The control entities that need no shape: an "influence" for brains to feel, and "seasons", a climate."""

import dataclasses

import numpy as np

from ..base.arrays import Floats
from ..language.call import Call
from ..language.registry import Registry

_CLIMATES: dict[str, list[float]] = {
    "spring": [18, 60, 0.6],
    "summer": [28, 40, 1],
    "autumn": [14, 75, 0.4],
    "winter": [6, 55, 0.2],
}
_CLIMATE_NOTE = "Its temperature, humidity and light"
_MEASURES = {"temperature": "°C", "humidity": "%", "light": ""}


def register(registry: Registry) -> None:
    registry.topic = "Control entities"

    @registry.control(
        "influence",
        strength={"default": 1, "range": [0, 1], "note": "What is felt at its middle"},
        reach={"default": 5, "range": [0, 50], "unit": "m", "note": "From here on, nothing is felt"},
    )
    def influence_entity(call: Call) -> None:
        """A value that fades with distance, for brains to feel through `influence()`."""

    @registry.sense("influence", "number", group="group")
    def influence(call: Call, group: str) -> Floats:
        """The sum over a group's members of their `strength`, each fading smoothly to 0 at its `reach`."""
        felt, members = np.zeros(call.count), call.members(group)
        max_reach = call.at(members).get("reach").max() if len(members) else 0.0
        for callers, others in call.neighbours(group, max_reach):
            if len(others):
                sources = call.at(others)
                distance = np.linalg.norm(sources.position - call.position[callers], axis=1)
                share = np.clip(1 - distance / np.maximum(sources.get("reach"), 1e-9), 0, 1)
                felt += np.bincount(callers, sources.get("strength") * share**2 * (3 - 2 * share), call.count)
        return felt

    @registry.control(
        "seasons",
        season={"choices": list(_CLIMATES), "note": "Set it from an event, to change it from a frame on"},
        season_length={"default": 0, "range": [0, 600], "unit": "s", "note": "At 0 it stays until it is set"},
        change_time={"default": 2, "range": [0, 60], "unit": "s", "note": "How slowly the climate follows"},
        **{name: {"default": climate, "note": _CLIMATE_NOTE} for name, climate in _CLIMATES.items()},
        **{name: {"default": 0, "unit": unit, "hidden": True} for name, unit in _MEASURES.items()},
        _shown="",
        _since=0,
    )
    def seasons(call: Call) -> None:
        """A climate for brains to read, as in `entity("Year").temperature`. It follows the `season`."""
        names, shown = np.array(list(_CLIMATES), object), call.get("_shown")
        season, length = call.get("season"), call.get("season_length")
        since = np.where(season == shown, call.get("_since"), call.time)
        is_over = (length > 0) & (call.time - since >= length - 1e-9)
        index = ((season[:, None] == names).argmax(axis=1) + is_over) % len(names)
        for name in ("season", "_shown"):
            call.set(name, names[index])
        call.set("_since", np.where(is_over, call.time, since))
        climate = np.array([call.get(name) for name in names])[index, np.arange(call.count)]
        remaining = np.exp(-call.dt / np.maximum(call.get("change_time"), 1e-9)) * (shown != "")
        for target, name in zip(climate.T, _MEASURES, strict=True):
            call.set(name, target + (call.get(name) - target) * remaining)

    registry.controls["seasons"] = dataclasses.replace(registry.controls["seasons"], runs_at_start=True)
