"""Populations to sample from."""
