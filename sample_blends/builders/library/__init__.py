"""Builds the built-in clip library, on the built-in human with fingers added.

A clip in `clips/` is a few keyed settings of `controls.py`. `motion.py` interpolates them and adds overlap
and breathing, `posing.py` solves each sample, and `export.py` gathers the result in the core's format.
"""
