"""The headless simulation. The names in `__all__` are public; the modules below it are not."""

from .errors import HanibalError
from .loading import load_scene
from .recording import Recording
from .recording_file import load_recording, save_recording
from .scene.file import save_scene
from .scene.model import Scene
from .simulation import Simulation, simulate

__all__ = [
    "HanibalError",
    "Recording",
    "Scene",
    "Simulation",
    "load_recording",
    "load_scene",
    "save_recording",
    "save_scene",
    "simulate",
]
