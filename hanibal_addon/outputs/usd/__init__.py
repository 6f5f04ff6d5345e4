"""Exports a bake as USD. Only `job` can be imported before `job.require_usd` has found `pxr`."""
