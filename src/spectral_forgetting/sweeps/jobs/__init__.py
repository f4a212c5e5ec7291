"""What the scripts run on. Every file here is part of every job's hash."""
