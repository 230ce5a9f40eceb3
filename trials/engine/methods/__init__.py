"""The methods that a design can name."""

from trials.engine.methods.base import Method
from trials.engine.methods.registry import METHODS, AnyMethod

__all__ = ["METHODS", "AnyMethod", "Method"]
