"""Compiled optimality conditions. They share no code with the solvers that they check."""
