"""Makes a ragdoll from a skeleton, its mesh and its clips. Start at `build.py`."""
