from importlib.metadata import version

# Each figure with the summaries that it reads.
FIGURE_INPUTS = {
    "figure1": ["spike", "richness"],
    "bound_tightness": ["spike"],
    "rate_comparison": ["spike"],
    "task_richness": ["richness"],
}
if "accuracy" in plan.jobs:
    FIGURE_INPUTS["estimator_accuracy"] = ["accuracy"]

for figure, summaries in FIGURE_INPUTS.items():

    rule:
        name:
            figure
        input:
            [RESULTS / f"{name}.json" for name in summaries],
            sources("plotting"),
            script=SCRIPTS / "plot.py",
        output:
            FIGURES / f"{figure}.pdf",
            report(
                FIGURES / f"{figure}.png",
                caption=f"../report/{figure}.rst",
                category="Figures",
                labels={"figure": figure},
            ),
        log:
            LOGS / f"{figure}.log",
        localrule: True
        params:
            matplotlib=version("matplotlib"),
        shell:
            "{sys.executable:q} {input.script:q} {rule} {RESULTS:q} {output:q} > {log:q} 2>&1"


onstart:
    # With the estimator switched off, its old outputs would stand stale among the new ones.
    if "accuracy" not in plan.jobs:
        for stale in [RESULTS / "accuracy.json", *FIGURES.glob("estimator_accuracy.*")]:
            stale.unlink(missing_ok=True)
