"""A setting declared in the model alone reaches Blender, the sidebar, `api`, files and the Director."""

import shutil

from support import CHECKOUT, run_python

LAST_FIELD = "    lock: Recording | None"
DECLARATIONS = """\
    stagger: float = setting(0.5, "Stagger", "How far apart", low=0, high=8, unit=Unit.LENGTH, can_vary=True)
    lean: float | None = setting(None, "Lean", "How far", low=-90, high=90, unit=Unit.ANGLE, can_vary=True)
    mood: str = setting("calm", "Mood", "How they feel", choices={"calm": "At ease", "tense": "On edge"})
"""
CHECKS = """
    import os, sys
    sys.path.insert(0, sys.argv[1])
    from support.added_settings import check_added_settings
    check_added_settings(sys.argv[1])
    os._exit(0)
"""


def test_a_new_emitter_setting_needs_only_its_declaration(tmp_path):
    copy = tmp_path / "hanibal"
    for folder in ("sim_core", "hanibal_addon"):
        shutil.copytree(CHECKOUT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("__init__.py", "blender_manifest.toml"):
        shutil.copy(CHECKOUT / name, copy)
    model = copy / "sim_core" / "scene" / "model.py"
    assert model.read_text().count(LAST_FIELD) == 1
    model.write_text(model.read_text().replace(LAST_FIELD, DECLARATIONS + LAST_FIELD))
    run_python(CHECKS, tmp_path)
