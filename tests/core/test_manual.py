"""Every example in README.md and docs/ runs, and every link leads somewhere.

They are found by their fences, so none can be left out. Those that need bpy run in tests/blender.
"""

import dataclasses
import re
import tomllib

import pytest

from hanibal import sim_core
from hanibal.sim_core import cli
from hanibal.sim_core.features.library import built_in_registry
from hanibal.sim_core.features.reference import reference_markdown
from support import CHECKOUT
from support.manual import EXAMPLES, FENCE, PAGES, commands, examples, first_example, undocumented
from support.shots import run, scene_of

FRAMES = 12
# What brains' examples look for.
SURROUNDINGS = {
    "entity": [{"position": [1, 0], "groups": ["food", "sheep"], "properties": {"health": 10}}],
    "frames": FRAMES,
}
FOLDERS = ("sim_core", "hanibal_addon", "benchmarks", "tests", "tools", "sample_blends")
USERS_OWN = {"hanibal_features.py"}  # files that the manual tells its reader to write
# Programs whose lines are not checked here, and why.
RUN_ELSEWHERE = {
    "hanibal-bake": "tests/blender/test_manual.py parses it",
    "blender": "the same",
}


def document_of(page):
    return tomllib.loads(first_example(page, "toml"))


def test_every_fence_is_closed_and_of_a_kind_that_is_run():
    for page in PAGES:
        assert "```" not in FENCE.sub("", page.read_text(encoding="utf-8")), page.name
    kinds = {"toml", "sh", "brain code", "script", "blender script"}
    assert {str(each): each.kind for each in EXAMPLES if each.kind not in kinds} == {}
    assert {each.kind for each in EXAMPLES} == kinds


def shot_round(example, folder):
    """A scene is as it stands, a brain gets agents, and all else is added to the scene file's example."""
    written = tomllib.loads(example.text)
    if "emitter" in written:
        return written
    if written.keys() & {"state", "rule", "behaviour"}:
        (folder / "own.toml").write_text(example.text, encoding="utf-8")
        return SURROUNDINGS | {"emitter": [{"brain": str(folder / "own.toml"), "points": [[0, 0], [0, 1]]}]}
    shot = document_of("scene-file.md")
    for key, value in ({"entity": [written]} if written.keys() == {"track"} else written).items():
        shot[key] = shot.get(key, []) + value if isinstance(value, list) else value
    return shot


@pytest.mark.parametrize("example", examples("toml"), ids=str)
def test_a_scene_or_a_brain_runs_without_a_warning(example, tmp_path):
    simulation = sim_core.Simulation(scene_of(**shot_round(example, tmp_path)))
    for _ in range(FRAMES):
        simulation.step()
    assert simulation.warnings == ()
    assert simulation.recording().alive[-1].any()


def test_the_scene_file_runs_to_its_end_with_the_controls_and_the_directions():
    pages = ("scene-file.md", "controls.md", "directing.md")
    recording = run(**tomllib.loads("\n".join(first_example(page, "toml") for page in pages)))
    assert recording.alive[0].sum() > recording.alive[-1].sum() > 0


def test_the_birds_pass_their_tower():
    assert (run(**document_of("creatures.md")).position[-1, :, 0] > 31).mean() > 0.5


def test_the_guard_goes_where_it_last_saw_the_thief():
    assert run(**document_of("senses.md")).position[-1, 0, 0] > 7


@pytest.mark.parametrize("example", examples("brain code"), ids=str)
def test_a_brain_s_code_runs(example):
    properties = {"mood": "keen", "excitement": 0, "team": 0, "threats": 0}
    brain = {"properties": properties, "state": {"only": {"perform": example.text}}}
    emitter = {"name": "fans", "brain": "own", "points": [[0, 0], [0, 1]]}
    assert run(**SURROUNDINGS, emitter=[emitter], brain={"own": brain}).frames == FRAMES


@pytest.mark.parametrize("example", examples("script"), ids=str)
def test_a_script_runs(example, monkeypatch):
    """From the checkout, and with the Director's example as `scene`. Shots and searches are cut short."""
    monkeypatch.chdir(CHECKOUT)
    load = sim_core.load_scene
    monkeypatch.setattr(
        sim_core, "load_scene", lambda path: dataclasses.replace(load(path), frames=FRAMES, preroll=0)
    )
    # Takes run in this process, which is done before others would have started.
    monkeypatch.setattr("hanibal.sim_core.search.scheduler.cores", lambda: 0)
    shot = document_of("director.md")
    shot["emitter"][0]["properties"] = {"speed": 3.5}
    names = {"sim_core": sim_core, "scene": scene_of(**shot)}
    exec(compile(example.text, str(example), "exec"), names)  # noqa: S102
    if "register" in names:
        names["register"](built_in_registry().extended(example.page))


@pytest.mark.parametrize("words", list(commands()), ids=" ".join)
def test_a_command_is_understood(words):
    program, *arguments = words
    for path in (each for each in arguments if each.startswith("sample_blends/")):
        assert (CHECKOUT / path).exists()
    if program == "hanibal-sim":
        cli._parser().parse_args(arguments)
    elif program == "make":
        assert set(arguments) <= targets_of_make()
    elif program == "pip":
        project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
        extras = {
            name for group in re.findall(r"\[(.*?)\]", " ".join(arguments)) for name in group.split(",")
        }
        assert extras <= project["optional-dependencies"].keys()
    else:
        assert program in RUN_ELSEWHERE


def targets_of_make():
    return set(
        re.search(r"^\.PHONY:(.*)", (CHECKOUT / "Makefile").read_text(encoding="utf-8"), re.M)[1].split()
    )


def prose_of(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def links_in(page):
    """(file, anchor) of each link and picture within the project."""
    for address in re.findall(r"\]\((?!https?:)([^)]+)\)", re.sub(r"`[^`\n]*`", "", prose_of(page))):
        path, _, anchor = address.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors_in(page):
    """As GitHub names them."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_and_anchor_leads_somewhere():
    assert [
        f"{page.name}: {path.name}#{anchor}"
        for page in PAGES
        for path, anchor in links_in(page)
        if not path.exists() or (anchor and anchor not in anchors_in(path))
    ] == []


def test_every_page_can_be_reached_from_the_readme_and_every_picture_is_shown():
    reached = PAGES[:1]
    for page in reached:
        reached += {path for path, _ in links_in(page) if path not in reached} if page in PAGES else ()
    assert [path.name for path in (CHECKOUT / "docs").rglob("*.*") if path not in reached] == []


def test_every_file_and_make_target_that_the_prose_names_is_there():
    """A path may leave out its beginning."""
    paths = [path.relative_to(CHECKOUT).parts for top in FOLDERS for path in (CHECKOUT / top).rglob("*")]
    known = {"/".join(parts[first:]) for parts in paths for first in range(len(parts))} | {
        *FOLDERS,
        *USERS_OWN,
    }
    missing = []
    for page in PAGES:
        code = " ".join(re.findall(r"`([^`\n]*)`", prose_of(page)))
        for word in (word.rstrip("/") for word in code.split() if not re.search(r"NAME|\*", word)):
            is_path = word.endswith(".py") or word.partition("/")[0] in FOLDERS
            missing += [f"{page.name}: {word}"] * (is_path and word not in known)
        for target in set(re.findall(r"`make ([\w.-]+)", prose_of(page))) - targets_of_make():
            missing.append(f"{page.name}: make {target}")
    assert missing == []


def test_every_public_name_is_described():
    assert undocumented(sim_core.__all__) == []


def test_the_reference_lists_all_that_a_brain_can_name():
    """To bring it up to date: hanibal-sim functions > docs/functions.md"""
    assert (CHECKOUT / "docs" / "functions.md").read_text(encoding="utf-8") == reference_markdown(
        built_in_registry()
    )
