"""The "seasons" control entity, which holds a climate."""

import dataclasses

import numpy as np

from ..language.call import Call
from ..language.registry import Registry

_CLIMATES: dict[str, list[float]] = {
    "spring": [18, 60, 0.6],
    "summer": [28, 40, 1],
    "autumn": [14, 75, 0.4],
    "winter": [6, 55, 0.2],
}
_MEASURES = {"temperature": "°C", "humidity": "%", "light": ""}


def register(registry: Registry) -> None:
    registry.topic = "Control entities"

    @registry.control(
        "seasons",
        season={"choices": list(_CLIMATES), "note": "Set it from an event, to change it from a frame on"},
        season_length={"default": 0, "range": [0, 600], "unit": "s", "note": "At 0 it stays until it is set"},
        change_time={"default": 2, "range": [0, 60], "unit": "s", "note": "How slowly the climate follows"},
        **{
            name: {"default": climate_values, "note": "Its temperature, humidity and light"}
            for name, climate_values in _CLIMATES.items()
        },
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
