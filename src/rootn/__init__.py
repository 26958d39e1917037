"""Test asymptotic claims as Hypothesis tests ordinary code."""
