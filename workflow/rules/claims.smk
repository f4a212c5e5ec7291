rule claims:
    """A computed verdict on each of the paper's statements."""
    input:
        summaries=[RESULTS / f"{name}.json" for name in plan.sweeps],
        script=SCRIPTS / "claims.py",
        code=SIMULATION_SOURCES + sources("reproduction/claims"),
    output:
        RESULTS / "claims.json",
        RESULTS / "claims.md",
        report(
            RESULTS / "claims.html",
            caption="../report/claims.rst",
            category="Claims",
            labels={"table": "verdicts"},
        ),
    log:
        LOGS / "claims.log",
    localrule: True
    shell:
        "{sys.executable:q} {input.script:q} {input.summaries:q} {output:q} > {log:q} 2>&1"
