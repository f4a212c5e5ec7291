"""What the installed package offers to programs, as plain data.

Run at a release, this prints the offer.json that later releases are held to: python tests/offer.py
"""

import dataclasses
import inspect
import json

import numpy as np
import typer

import spectral_forgetting as sf
from spectral_forgetting import cli
from spectral_forgetting.reproduction.config import Config


def parameters(function):
    return [
        {"name": p.name, "kind": p.kind.name, "default": repr(p.default)}
        for p in inspect.signature(function).parameters.values()
        if not p.name.startswith("_")
    ]


def library():
    """The parameters of each public callable, and None for each public attribute."""
    found = {}
    for name in sf.__all__:
        thing = getattr(sf, name)
        found[name] = parameters(thing) if callable(thing) else None
        members = dict(inspect.getmembers(thing)) if inspect.isclass(thing) else {}
        if dataclasses.is_dataclass(thing):
            members |= dict.fromkeys(field.name for field in dataclasses.fields(thing))
        for member, value in members.items():
            if not member.startswith("_"):
                found[f"{name}.{member}"] = parameters(value) if callable(value) else None
    return found


def flags():
    main = typer.main.get_command(cli.app)
    commands = {"forgetting": main, **main.commands}
    return [f"{name} {flag}" for name, c in commands.items() for p in c.params for flag in p.opts]


def config():
    return Config().model_dump(mode="json")


def streams():
    """Sampled numbers that a seed must keep giving."""
    tasks = [[[1, 0, 2]], [[1, 1, 0], [0, 3, 1]], [[2, -1, 1]]]
    laws = {
        "spike": (sf.SharedNullSpike(8, 3, 0.5), ["reduced", "literal", "resampled"]),
        "richness": (sf.AngleRichness(8, 3, 6, 30), ["reduced", "literal", "resampled"]),
        "finite": (sf.FiniteLaw(tasks, [1, 2, 3], [0.5, 0.3, 0.2]), ["literal", "resampled"]),
        "rows": (sf.FiniteLaw([[1, 0], [1, 1], [1, 3]], [1, 2]), ["literal", "resampled"]),
        "sampled": (sf.SampledLaw(lambda rng: rng.standard_normal((2, 5))), ["literal"]),
        "targeted": (sf.SampledLaw(lambda rng: rng.random((2, 5)), np.arange(5)), ["literal"]),
    }
    found = {
        f"{name}, {method}": sf.simulate(law, [2, 9, 40], 64, (3, 4), method).log10.tolist()
        for name, (law, methods) in laws.items()
        for method in methods
    }
    found["drawn rates"] = [laws[name][0].sample(9, seed=5).rate() for name in ("spike", "sampled")]
    return found


if __name__ == "__main__":
    parts = {part.__name__: part() for part in (library, flags, config, streams)}
    lines = [f"{json.dumps(name)}: {json.dumps(part)}" for name, part in parts.items()]
    print("{\n" + ",\n".join(lines) + "\n}")
