"""The reproduction: config, cache, summaries, claims and check. It knows no Snakemake."""
