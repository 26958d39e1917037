"""Populations to sample from."""

from rootn.designs.build import from_table, glm, linear, location
from rootn.designs.design import Design

__all__ = ["Design", "from_table", "glm", "linear", "location"]
