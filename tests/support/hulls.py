"""Measures a ragdoll's shapes against points."""

import numpy as np

_DIRECTIONS = np.random.default_rng(0).normal(size=(700, 3))
_DIRECTIONS /= np.linalg.norm(_DIRECTIONS, axis=1, keepdims=True)


def beyond_hulls(ragdoll, points):
    """How far each point of the reference pose lies outside the nearest hull; negative inside one."""
    reaches = (points @ _DIRECTIONS.T).astype(np.float32)
    hulls = (hull + part.origin for part in ragdoll.parts for hull in part.hulls)
    limits = ((hull @ _DIRECTIONS.T).max(axis=0).astype(np.float32) for hull in hulls)
    return np.min([(reaches - limit).max(axis=1) for limit in limits], axis=0)


def beyond_points(ragdoll, points):
    """How far the hulls reach beyond all these points, in the direction in which they do so most."""
    corners = np.vstack([hull + part.origin for part in ragdoll.parts for hull in part.hulls])
    return ((corners @ _DIRECTIONS.T).max(axis=0) - (points @ _DIRECTIONS.T).max(axis=0)).max()
