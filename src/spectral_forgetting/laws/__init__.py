"""The public laws, `simulate` and `train`. They check their input, and delegate."""
