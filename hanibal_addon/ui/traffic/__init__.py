"""Adding lanes, lights, crossings and vehicles, and their fields in the sidebar."""
