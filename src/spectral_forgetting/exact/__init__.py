"""Exact curves of a finite law: the operator S, three solvers, and the judge of their round-off."""
