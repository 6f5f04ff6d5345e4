"""The brain language: a subset of Python's syntax, checked once and interpreted over columns."""
