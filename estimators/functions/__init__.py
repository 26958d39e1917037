"""Losses, penalties and contrasts given as plain NumPy functions, and measured numerically."""
