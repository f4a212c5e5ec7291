"""What each kind of job does. Each module has `run(job, outputs)`."""
