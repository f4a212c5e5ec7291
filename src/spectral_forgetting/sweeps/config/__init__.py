"""What a run is asked for: the keys, their limits, and reading them from files and flags."""
