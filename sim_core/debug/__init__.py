"""What the debugger shows: inspection, overlays and plots."""
