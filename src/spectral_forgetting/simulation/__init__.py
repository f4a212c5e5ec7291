"""Monte Carlo estimates: arrays and callables in, numbers out."""
