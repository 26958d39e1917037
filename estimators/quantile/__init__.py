"""Exact, certified fits under absolute and quantile loss. Importing this compiles its kernels."""

from rootn.estimators.quantile.batches import certify, solve, solve_process

__all__ = ["certify", "solve", "solve_process"]
