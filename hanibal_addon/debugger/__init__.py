"""What a bake keeps for the debugger, and showing it in the scene."""
