"""The stored form of the results, the readers of earlier formats, and building it from curves."""
