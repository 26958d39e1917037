"""Checks of a penalised estimator's path on a design."""
