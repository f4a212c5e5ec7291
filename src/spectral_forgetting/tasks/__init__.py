"""Tasks as a learner meets them: factorised, with no probabilities baked in."""
