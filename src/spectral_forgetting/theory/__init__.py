"""Exact results: arrays in, numbers out."""
