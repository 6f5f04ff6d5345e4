"""Whether Rapier, the physics engine, can be used."""

import functools
import importlib


@functools.cache
def why_no_rapier() -> str | None:
    """Returns a sentence for the artist on why there can be no ragdolls, or None if there can."""
    remedy = "Install Hanibal's zip for this platform, which includes it."
    try:
        importlib.import_module("rapier3d")
    except (ImportError, OSError) as error:
        if isinstance(error, ModuleNotFoundError) and error.name == "rapier3d":
            return f"Ragdolls need the physics engine Rapier, which is not installed. {remedy}"
        return f"Ragdolls need the physics engine Rapier, which would not load ({error}). {remedy}"
    return None
