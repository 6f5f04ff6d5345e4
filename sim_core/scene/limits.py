"""Bounds on input, set well above real use. docs/scene-file.md lists them."""

FILE_BYTES = 256 * 2**20
AGENTS = 2_000_000
FRAMES = 1_000_000
FRAME_NUMBER = 2**20  # Blender's own
AGENT_FRAMES = 1_000_000_000
SECONDS = 24 * 3600
PREROLL_SECONDS = 3600
METRES = 1e6
WALL_METRES = 2e6
EMITTING_HEIGHT = 500  # metres over which one mesh is cut into levels
GROUND_TRIANGLES = 20_000_000
GROUND_SAMPLES = 150_000  # along the side of a square ground, at its detail
STEPS = 10_000  # of a flight of stairs
POLYGON_CORNERS = 2_000
BRAINS = 1_000
STATES = 1_000
TRANSITIONS = 200  # of one state
PROPERTIES = 1_000
CALL_DEPTH = 32
STACKS = 20_000  # a brain's states, with those of each call
ENTITIES = 100_000
NUMBER = 1e30  # fits the 32-bit floats of a recording
WHOLE_NUMBER = 2**31 - 1  # fits Blender's integer properties
