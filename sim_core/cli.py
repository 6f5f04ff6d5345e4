"""The command `hanibal-sim`."""

import argparse
import dataclasses
import io
import os
import sys
import time
import zipfile
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from tqdm import tqdm

from .base import jit
from .base.errors import HanibalError
from .base.files import check_outputs
from .features.library import current_registry
from .features.reference import reference_markdown
from .recording.csv_file import save_csv
from .recording.npz_file import load_recording, save_recording
from .recording.recording import Recording
from .scene.model import Scene
from .search.commands import add_commands
from .simulation.compiled_scene import compile_scene
from .simulation.fixes.collisions import find_collisions
from .simulation.fixing import apply_fixes
from .simulation.loading import load_scene
from .simulation.parallel_compile import compile_in_children, numba_problem
from .simulation.recorded_properties import properties_to_record
from .simulation.simulation import Simulation
from .simulation.warm_up import is_warm
from .treading.mapping import trodden_map

_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs the command, and returns its exit status."""
    options = _parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # On Windows, a redirected output would otherwise choke on most letters.
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        if options.command in ("direct", "takes"):
            _warn_without_numba()
        options.act(options)
    except HanibalError as error:
        print(f"hanibal-sim: {error}", file=sys.stderr)
        return 1
    except MemoryError:
        print("hanibal-sim: memory ran out. Lower the counts or the frames, or record less.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("hanibal-sim: interrupted.", file=sys.stderr)
        return _INTERRUPTED
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("hanibal-sim", description="Simulate a HANIBAL crowd without Blender.")
    commands = parser.add_subparsers(dest="command", required=True)
    run = commands.add_parser("run", help="simulate a scene file", allow_abbrev=False)
    run.set_defaults(act=_run_command)
    run.add_argument("scene", type=Path, help="a scene file, TOML or JSON")
    run.add_argument("-o", "--output", type=Path, metavar="FILE", help="save the recording here (.npz)")
    run.add_argument("--csv", type=Path, metavar="FILE", help="save the trajectories here, as a table")
    run.add_argument("--plot", type=Path, metavar="FILE", help="draw the paths here (.png, .svg or .pdf)")
    trodden_help = "draw how often the ground was trodden here (.png, .svg or .pdf), or save the map (.npz)"
    run.add_argument("--trodden", type=Path, metavar="FILE", help=trodden_help)
    threads_help = "use at most N threads (default: all cores)"
    run.add_argument("--threads", type=_positive_integer, metavar="N", help=threads_help)
    add_commands(commands)
    graph = commands.add_parser("graph", help="draw properties over time", allow_abbrev=False)
    graph.set_defaults(act=_graph_command)
    graph.add_argument("source", type=Path, help="a recording (.npz), or a scene file to simulate")
    examples = "such as speed, world.score or state"
    graph.add_argument("properties", nargs="+", metavar="property", help=examples)
    graph.add_argument("-o", "--output", type=Path, required=True, metavar="FILE", help=".png, .svg or .pdf")
    graph.add_argument("--agent", type=int, metavar="N", help="this one, from 0, instead of the crowd's mean")
    functions = commands.add_parser("functions", help="list what brains can name, as Markdown")
    functions.set_defaults(act=lambda _: print(reference_markdown(current_registry()), end=""))
    return parser


def _positive_integer(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("give a whole number from 1")
    return int(text)


def _run_command(options: argparse.Namespace) -> None:
    scene = load_scene(options.scene)
    outputs = (options.output, options.csv, options.plot, options.trodden)
    check_outputs(options.scene, [path for path in outputs if path])
    draws_trodden = options.trodden and options.trodden.suffix.lower() != ".npz"
    if options.plot or draws_trodden:
        from .debug import plots  # matplotlib takes a second to import.

        for picture in filter(None, (options.plot, draws_trodden and options.trodden)):
            plots.picture_format(picture)
    if options.threads:
        jit.set_threads(options.threads)
    recording = _simulate(scene)
    if options.output:
        save_recording(recording, options.output)
    if options.csv:
        save_csv(recording, options.csv)
    if options.plot:
        plots.plot_paths(scene, recording, options.plot)
    if draws_trodden:
        plots.plot_trodden(scene, trodden_map(scene, recording), options.trodden)
    elif options.trodden:
        trodden_map(scene, recording).save(options.trodden)
    print(f"{len(recording.emitter):,} agents over {scene.frames:,} frames at {scene.fps:g} fps.")
    for unused in recording.unused:
        print(f"Never used: {unused}")


def _graph_command(options: argparse.Namespace) -> None:
    from .debug import plots

    check_outputs(options.source, [options.output])
    plots.picture_format(options.output)
    is_archive = os.path.isfile(options.source) and zipfile.is_zipfile(options.source)
    if options.source.suffix.lower() == ".npz" or is_archive:
        recording = load_recording(options.source)
    else:
        scene = load_scene(options.source)
        # "state" is always recorded.
        wanted = [name for name in options.properties if name != "state"]
        scene = dataclasses.replace(scene, record=tuple(dict.fromkeys(wanted)))
        properties_to_record(compile_scene(scene).entity_index, keep_all=False, asker="The command")
        recording = _simulate(scene)
    plots.plot_properties(recording, options.properties, options.agent, options.output)


def _warn_without_numba() -> None:
    if not jit.is_installed():
        print(f"hanibal-sim: warning: {numba_problem()} Run pip install --upgrade numba.", file=sys.stderr)


def _simulate(scene: Scene) -> Recording:
    """Simulates a scene with a progress bar, and prints its warnings and outcomes."""
    _warn_without_numba()
    if not is_warm():
        print("hanibal-sim: compiling, once for this install. It takes up to a minute.", file=sys.stderr)
        with closing(compile_in_children()) as waiting:
            for _ in waiting:
                time.sleep(0.1)
    simulation = Simulation(scene)
    for warning in simulation.warnings:
        print(f"hanibal-sim: warning: {warning}", file=sys.stderr)
    with tqdm(total=1.0, desc="Simulating", bar_format="{l_bar}{bar}| {elapsed}<{remaining}") as bar:
        while not simulation.finished:
            simulation.step()
            bar.update(simulation.progress - bar.n)
    fixed = apply_fixes(scene, unfixed := simulation.unfixed_recording())
    for note in (
        *simulation.overflows,
        *fixed.notes.values(),
        *find_collisions(scene, unfixed, fixed.recording),
    ):
        print(f"hanibal-sim: warning: {note}", file=sys.stderr)
    for outcome in simulation.outcomes:
        print(outcome)
    return fixed.recording
