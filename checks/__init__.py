"""Verdict rules, limit laws and the checks built from them."""
