"""Identifies what decides a take besides its scene: HANIBAL, its libraries, and the machine's arithmetic."""

import functools
import hashlib
import importlib.metadata
import json
import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ..base import jit
from ..base.cache import digest_of
from ..features.library import ENTRY_POINTS
from .take import run_take_from_json


@functools.cache
def this_build() -> Mapping[str, str]:
    """Returns each part that must be the same for the same scene to give the same take."""
    core, source = Path(__file__).parents[1], hashlib.sha256()
    files = [path for pattern in ("*.py", "*.toml") for path in core.rglob(pattern)]
    for path in sorted(files, key=lambda path: path.parts):
        source.update(path.read_bytes().replace(b"\r\n", b"\n"))
    entries = importlib.metadata.entry_points(group=ENTRY_POINTS)
    feature_sets = sorted(f"{entry.value} {entry.dist.version if entry.dist else ''}" for entry in entries)
    return {
        "HANIBAL": source.hexdigest()[:16],
        "NumPy": np.__version__,
        "numba": importlib.metadata.version("numba") if jit.is_installed() else "none",
        "feature sets": ", ".join(feature_sets) or "none",
        "arithmetic": _arithmetic_digest(),
    }


def build_digest() -> str:
    """Returns a hash of this build. Takes of another build cannot be reused, since they may differ."""
    return hashlib.sha256(json.dumps(this_build()).encode()).hexdigest()[:16]


def run_take_if_same_build(build: Mapping[str, str], scene_text: str, request: str) -> dict[str, object]:
    """Runs on a cluster's worker. Returns the take, or how the worker differs from `build`."""
    for part, local in this_build().items():
        if local != build.get(part):
            return {"differs": f"differs in its {part}: it has {local}, and this machine {build.get(part)}"}
    return {"take": run_take_from_json(scene_text, json.loads(request))}


def _arithmetic_digest() -> str:
    """Returns a digest of some functions' last bits, which differ between processors and between systems."""
    x = np.arange(1, 4097) / 411
    of_numpy = (np.sin(x), np.cos(x), np.exp(x), np.log(x), np.arctan2(x, 3), np.hypot(x, 3), x**0.7)
    of_system = ([func(value) for value in x.tolist()] for func in (math.sin, math.cos, math.exp, math.atan))
    return digest_of(*of_numpy, *of_system).hex()[:8]
