"""The command `hanibal-sim`."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from . import jit
from .errors import HanibalError
from .loading import load_scene
from .recording_file import save_recording
from .simulation import Simulation

_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        _run(options)
    except HanibalError as error:
        print(f"hanibal-sim: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("hanibal-sim: interrupted.", file=sys.stderr)
        return _INTERRUPTED
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="hanibal-sim", description="Simulate a HANIBAL crowd without Blender."
    )
    commands = parser.add_subparsers(dest="command", required=True)
    run = commands.add_parser("run", help="simulate a scene file", allow_abbrev=False)
    run.add_argument("scene", type=Path, help="a scene file, TOML or JSON")
    run.add_argument("-o", "--output", type=Path, metavar="FILE", help="save the recording here (.npz)")
    run.add_argument("--plot", type=Path, metavar="FILE", help="draw the paths here (.png, .svg or .pdf)")
    run.add_argument(
        "--threads", type=_positive, metavar="N", help="use at most N threads (default: all cores)"
    )
    return parser


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("give a whole number from 1")
    return int(text)


def _run(options: argparse.Namespace) -> None:
    scene = load_scene(options.scene)
    _check_outputs(options.scene, [path for path in (options.output, options.plot) if path])
    if options.plot:
        from . import plot  # matplotlib takes a second to import.

        plot.picture_format(options.plot)
    if options.threads:
        jit.set_threads(options.threads)
    simulation = Simulation(scene)
    with tqdm(total=1.0, desc="Simulating", bar_format="{l_bar}{bar}| {elapsed}<{remaining}") as bar:
        while not simulation.finished:
            simulation.step()
            bar.update(simulation.progress - bar.n)
    recording = simulation.recording()
    if options.output:
        save_recording(recording, options.output)
    if options.plot:
        plot.plot_paths(scene, recording, options.plot)
    print(f"{len(recording.emitter):,} agents over {scene.frames:,} frames at {scene.fps:g} fps.")


def _check_outputs(scene: Path, outputs: list[Path]) -> None:
    """Before the wait, not after it."""
    taken = {scene.resolve()}
    for path in outputs:
        if path.is_dir() or not path.parent.is_dir():
            raise HanibalError(f"Cannot write {path}. Name a file in a folder that exists.")
        if path.resolve() in taken:
            raise HanibalError(f"{path} is named twice, and would be overwritten. Choose another name.")
        taken.add(path.resolve())
