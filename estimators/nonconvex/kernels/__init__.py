"""Compiled global searches over a quadratic. Importing a module here compiles it."""
