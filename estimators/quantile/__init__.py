"""Exact, certified fits under absolute and quantile loss."""

from rootn.estimators.quantile.batches import certify, solve, solve_process, solve_runs
from rootn.estimators.quantile.runs import Runs

__all__ = ["Runs", "certify", "solve", "solve_process", "solve_runs"]
