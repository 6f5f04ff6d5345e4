"""Keys what each traffic light shows, as custom properties that materials read."""

from ...sim_core.scene.traffic import LightState

# Each is 1 while the light shows that state, and otherwise 0.
LAMP_PROPERTIES = {state: f"hanibal_{state.name.lower()}" for state in LightState}
