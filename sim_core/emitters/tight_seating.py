"""Squeezed bodies."""

from .body_sizes import regain_size

__all__ = ["regain_size"]
