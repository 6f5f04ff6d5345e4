"""Scripts that model, rig and animate the art in the sample files."""
