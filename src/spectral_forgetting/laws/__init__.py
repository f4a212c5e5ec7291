"""Task laws. Each delegates to `theory` and lists its own simulators."""
