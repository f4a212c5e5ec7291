"""Exact results for a finite law, with one solver to a file."""
