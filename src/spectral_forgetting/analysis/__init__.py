"""`forgetting analyze`: reading a researcher's tasks, and reporting how fast they forget."""
