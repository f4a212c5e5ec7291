"""Speed and memory against their targets, as Markdown. Run it on an otherwise idle machine."""

import argparse
import os
import sys

import analysis
import library
import pipeline
import simulators
import sweeps
import training

SECTIONS = {
    section.__name__: section.rows
    for section in (simulators, pipeline, sweeps, library, analysis, training)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help="default: all")
    given = parser.parse_args()
    if set(given.sections) - set(SECTIONS):
        parser.error(f"the sections are {', '.join(SECTIONS)}")

    # Measurements run in new processes, which take one thread from these.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", VECLIB_MAXIMUM_THREADS="1")
    missed = []
    for name in given.sections or SECTIONS:
        print(f"\n| {name} | measured | target |\n| --- | --- | --- |")
        for row in SECTIONS[name]():
            print(row, flush=True)
            if row.missed:
                missed.append(row.what)
    if missed:
        sys.exit(f"Missed: {'; '.join(missed)}")


if __name__ == "__main__":
    main()
