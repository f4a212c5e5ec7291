"""One file per figure, and one shared style. A figure reads only a summary."""
