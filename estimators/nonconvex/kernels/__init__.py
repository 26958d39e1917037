"""Compiled global searches over a quadratic."""
