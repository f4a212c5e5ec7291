"""From a file of tasks to a law."""
