"""Keeps the viewport proxy in step with selecting, editing, undoing, saving and loading.

The handlers run before Blender evaluates the scene, so no frame shows an agent twice or not at all.
"""

import math
from collections.abc import Sequence, Set
from contextlib import ExitStack
from typing import Any, NamedTuple, cast

import bpy
import numpy as np
from bpy.app.handlers import persistent
from bpy.types import ID, Action, Depsgraph, Object, Scene

from ....sim_core.base.arrays import Ints
from ...bake import real_agents
from ...bake.real_agents import pausing_proxy, refresh_proxy, state_of, update_proxy, view_layer_of
from ...blender.bake_marks import agent_root, is_baked
from ...blender.geometry import read_array
from ...blender.hidden_data import is_hidden_data
from ...blender.references import references_in
from ...blender.stubs import current_context
from ...outputs.proxy.disabled_rigs import are_rigs_disabled, enable_rigs
from ...outputs.proxy.exporters import unwrap_exporters, wrap_exporters
from ...outputs.proxy.storage import proxy_of, set_suspended
from ...outputs.rigs.clip_library import clip_mark
from ..common.jobs import status
from .proxy_operators import select_clicked_agents

_SLICE = 0.1  # seconds for which a window waits while agents are checked for edits


class _Seen(NamedTuple):
    """What a scene was like at its last update."""

    frame: float
    selection: tuple[int, ...]
    data: Ints  # the `session_uid` of all the file's data-blocks


_seen: dict[int, _Seen] = {}  # by the scene's `session_uid`
_saving = ExitStack()
_rendered: set[int] = set()  # the scenes that are being rendered


@persistent
def before_rendering(scene: Scene, *_: object) -> None:
    _rendered.add(scene.session_uid)


@persistent
def after_rendering(scene: Scene, *_: object) -> None:
    _rendered.discard(scene.session_uid)


@persistent
def before_frame_change(scene: Scene, *_: object) -> None:
    """Does `before_evaluation`, except on the frames of a render, which leave the viewport as it is."""
    if scene.session_uid not in _rendered:
        before_evaluation(scene)


@persistent
def before_evaluation(scene: Scene, *_: object) -> None:
    """Updates the proxy if anything that is waiting to be evaluated can matter to it."""
    after_rendering(scene)  # A render that fails may tell no handler.
    last = _seen.pop(scene.session_uid, None)
    if not _has_proxy(scene) or _is_rendering() or not (layer := view_layer_of(scene)).depsgraph:
        return
    now = _seen[scene.session_uid] = _look_at(scene)
    state, depsgraph = state_of(scene), layer.depsgraph
    if state.pauses or status.job:
        _continue_unless(bpy.app.background or not status.job)
        return
    if not real_agents.is_proxy_wanted(scene):
        update_proxy(scene)
        del _seen[scene.session_uid]
        return
    wrap_exporters(real_agents.real_rigs)
    last, state.is_new = None if state.is_new else last, False
    has_same_data = last is not None and np.array_equal(last.data, now.data)
    # Until Blender rebuilds the graph, that lists data which has been freed.
    is_readable = last is not None and (has_same_data or np.isin(last.data, now.data).all())
    changed = _waiting_data(depsgraph) if is_readable else []
    is_edited = _note_edits(scene, depsgraph, changed, has_same_data)
    is_tied = not has_same_data or depsgraph.id_type_updated("COLLECTION")
    is_tied = is_tied or any(_has_new_tie(data, state.tied or set()) for data in changed)
    if is_tied:
        state.tied = None
    # Playing also counts as a change to the scene.
    is_playing = last is not None and last.frame != now.frame and last.selection == now.selection
    if is_edited or is_tied or (depsgraph.id_type_updated("SCENE") and not is_playing):
        if not bpy.app.background and any(map(is_hidden_data, filter(None, layer.objects.selected))):
            bpy.app.timers.register(select_clicked_agents)
        _continue_unless(update_proxy(scene, _seconds()))


def after_edits() -> bool:
    """Catches up with changes that were made during a render. It is a task of `refresh`."""
    scene = current_context().scene
    _continue_unless(not are_rigs_disabled(scene) or scene.session_uid in _seen)
    return True


@persistent
def after_undo(*_: object) -> None:
    """Checks all agents again, since edits and ties may have come or gone."""
    _seen.clear()
    for scene in filter(_has_proxy, bpy.data.scenes):
        state = state_of(scene)
        state.tied, state.is_edited = None, {}
        _refresh(scene)


@persistent
def before_saving(*_: object) -> None:
    """Enables all rigs, so that the file needs nothing of the add-on, and can be linked from."""
    for scene in filter(are_rigs_disabled, bpy.data.scenes):
        update_proxy(scene, _seconds())
        enable_rigs(scene)
        _saving.enter_context(pausing_proxy(scene))


@persistent
def after_saving(*_: object) -> None:
    _saving.close()
    for scene in filter(_has_proxy, bpy.data.scenes):
        _refresh(scene)


@persistent
def after_loading(*_: object) -> None:
    """Shows a file's proxies. Its agents are all checked, as it may have been edited without the add-on."""
    real_agents.states.clear()
    _seen.clear()
    for scene in bpy.data.scenes:
        set_suspended(scene, False)
    after_saving()


def stop() -> None:
    """Enables all rigs, and leaves nothing of the add-on behind in Blender's exporters."""
    for scene in bpy.data.scenes:
        enable_rigs(scene)
    unwrap_exporters()
    real_agents.states.clear()
    _seen.clear()
    for timer in filter(bpy.app.timers.is_registered, (_check_more, select_clicked_agents)):
        bpy.app.timers.unregister(timer)


def _waiting_data(depsgraph: Depsgraph) -> list[ID]:
    """Returns the data in a graph that has been changed since it was last evaluated."""
    return [data for update in depsgraph.updates if update.id and (data := update.id.original)]


def _note_edits(scene: Scene, depsgraph: Depsgraph, changed: Sequence[ID], has_same_data: bool) -> bool:
    """Has the agents checked again that these changes may have edited. Returns whether there are any."""
    is_edited = state_of(scene).is_edited
    count = len(is_edited)
    objects = [data for data in changed if isinstance(data, Object)]
    actions = [data for data in changed if isinstance(data, Action)]
    # Of a change to a disabled rig, the graph tells only what kind of data it was.
    is_unseen = depsgraph.id_type_updated("OBJECT") and not objects
    is_unseen |= depsgraph.id_type_updated("ACTION") and not actions
    if (is_unseen and has_same_data) or any(map(clip_mark, actions)):
        is_edited.clear()
    elif actions and (proxy := proxy_of(scene)):
        objects += [
            obj for obj in proxy.objects if obj.animation_data and obj.animation_data.action in actions
        ]
    for obj in filter(is_baked, objects):
        if not is_edited.get(uid := agent_root(obj).session_uid, True):
            del is_edited[uid]
    return len(is_edited) < count


def _has_new_tie(data: ID, tied: Set[int]) -> bool:
    """Tells whether data refers to another agent than its own, and than those known to be `tied` to."""
    if isinstance(data, Scene | Action) or (is_baked(data) and not isinstance(data, Object)):
        return False
    targets = (each.target for each in references_in(data))
    roots = {agent_root(target) for target in targets if isinstance(target, Object) and is_baked(target)}
    own = agent_root(data) if isinstance(data, Object) and is_baked(data) else None
    return any(root != own and root.session_uid not in tied for root in roots)


def _look_at(scene: Scene) -> _Seen:
    objects = view_layer_of(scene).objects
    selection = tuple(obj.session_uid if obj else 0 for obj in (objects.active, *objects.selected))
    kinds = (field.identifier for field in bpy.data.bl_rna.properties if field.type == "COLLECTION")
    data = [
        read_array(getattr(bpy.data, kind), "session_uid", 1, np.int32) for kind in kinds if kind != "all_ids"
    ]
    return _Seen(scene.frame_current_final, selection, np.concatenate(data))


def _refresh(scene: Scene) -> None:
    """Updates the proxy of the scene that the artist sees. Any other's waits until that is evaluated."""
    if scene == current_context().scene:
        _continue_unless(refresh_proxy(scene, _seconds()))


def _continue_unless(is_done: bool) -> None:
    if not (is_done or bpy.app.timers.is_registered(_check_more)):
        bpy.app.timers.register(_check_more, first_interval=_SLICE)


def _check_more() -> float | None:
    """Goes on with an update that had to wait, as a timer."""
    scene = current_context().scene
    return _SLICE if status.job or _is_rendering() or not refresh_proxy(scene, _SLICE) else None


def _seconds() -> float:
    """Returns how long an update may look for edits. Without a window, no timer could finish that later."""
    return math.inf if bpy.app.background else _SLICE


def _has_proxy(scene: Scene) -> bool:
    return proxy_of(scene) is not None or are_rigs_disabled(scene)


def _is_rendering() -> bool:
    """Tells whether a render or an export is running, which calls the handlers from its own thread."""
    return any(manager.is_interface_locked for manager in bpy.data.window_managers) or cast(
        Any, bpy.app
    ).is_job_running("RENDER")
