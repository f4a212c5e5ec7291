"""From a config to the workflow's jobs: the keys, the trial of each law, and the cache's names."""
