"""The headless simulation. The names in `__all__` are public; the modules below it are not."""

from .director.runs import direct, takes
from .errors import HanibalError
from .features.library import add_feature_set, remove_feature_set
from .inspection import inspect_agent
from .loading import load_scene
from .recording import Recording
from .recording_file import load_recording, save_recording
from .scene.file import save_scene
from .scene.model import Scene
from .simulation import Simulation, simulate
from .trajectories import save_csv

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
]
