import atexit
import contextlib
import time

from spectral_forgetting.reproduction.around_a_run import closing_words, failures
from spectral_forgetting.reproduction.freshness import remove_switched_off

STARTED = time.time()


onstart:
    needed = {job.wildcards.get("key") for job in workflow.dag.needrun_jobs()}
    for job in [*plan.summaries.values(), *plan.figures.values(), plan.claims]:
        job.write()
    for key in needed & plan.cached.keys():
        plan.cached[key].write()


def last_lines():
    if unfinished := list(workflow.dag.needrun_jobs()):
        empty = [job for job in unfinished if not all(Path(file).exists() for file in job.output)]
        return failures([log for job in empty for log in job.log], STARTED)
    outputs = [output for job in workflow.dag.jobs for output in job.output]
    if outputs:
        remove_switched_off(plan)
    is_silent = any(str(level) == "all" for level in workflow.output_settings.quiet or [])
    return [] if is_silent else closing_words(plan, outputs)


def close():
    """At exit, since Snakemake calls no handler when there is nothing to do."""
    if workflow.execution_settings is None or workflow.dryrun or workflow.dag is None:
        return
    # By now Snakemake is back in the folder where the command was typed.
    with contextlib.chdir(workflow.workdir_init):
        for line in last_lines():
            print(line, file=sys.stderr)


atexit.register(close)
