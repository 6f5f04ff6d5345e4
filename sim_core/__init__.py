"""The headless simulation. The names in `__all__` are public; the modules below it are not."""

from .base.errors import HanibalError
from .debug.inspection import inspect_agent
from .features.library import add_feature_set, remove_feature_set
from .recording.csv_file import save_csv
from .recording.npz_file import load_recording, save_recording
from .recording.recording import Recording
from .scene.model import Scene
from .scene_file.write_scene import save_scene
from .search.director import direct, takes
from .simulation.loading import load_scene
from .simulation.simulation import Simulation, simulate
from .treading.mapping import trodden_map

__all__ = [
    "HanibalError",
    "Recording",
    "Scene",
    "Simulation",
    "add_feature_set",
    "direct",
    "inspect_agent",
    "load_recording",
    "load_scene",
    "remove_feature_set",
    "save_csv",
    "save_recording",
    "save_scene",
    "simulate",
    "takes",
    "trodden_map",
]
