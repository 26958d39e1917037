"""Compiled loops of the samplers. Each is imported when it is first needed."""
