"""HANIBAL. The imports wait for the call, so that `hanibal.sim_core` loads without Blender."""


def register() -> None:
    from .hanibal_addon import registration

    registration.register()


def unregister() -> None:
    from .hanibal_addon import registration

    registration.unregister()
