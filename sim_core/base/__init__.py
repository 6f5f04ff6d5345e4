"""What everything else stands on: arrays, values, limits, errors, files, kernels and basic maths."""
