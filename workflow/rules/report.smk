import yaml

# Snakemake gives the report's front page the config and nothing else.
config["as_used"] = yaml.safe_dump(
    plan.config.model_dump(), sort_keys=False, default_flow_style=None
)


report: "../report/workflow.rst"
