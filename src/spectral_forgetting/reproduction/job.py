"""A job, named by a hash of everything that decides its result.

A cached file of that name is therefore never stale, and going back to earlier settings is free.
"""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self

from spectral_forgetting.files import write_text

CACHE = Path("results/cache")


@cache
def versions_of(*packages: str) -> dict[str, str]:
    from importlib.metadata import version  # slow to import, and few jobs need it

    return {package: version(package) for package in packages}


@dataclass(frozen=True, eq=False)
class Job:
    """One call of `run(job, outputs)` in the module `work`.

    `files` has the digest of each file that it uses. `about` names it in messages, and seconds and
    megabytes are estimates for a scheduler; these and `inputs` are not part of the key.
    """

    rule: str
    work: str
    settings: dict[str, Any]
    files: dict[str, str]
    about: str
    seconds: float = 10
    megabytes: float = 300
    inputs: dict[str, str] = field(default_factory=dict)  # the paths of summaries, by name
    versions: dict[str, str] = field(default_factory=lambda: versions_of("numpy", "scipy"))

    @cached_property
    def key(self) -> str:
        return fingerprint([self.work, self.settings, list(self.files.values()), self.versions])

    @property
    def path(self) -> Path:
        return CACHE / self.rule / f"{self.key}.npz"

    @property
    def ticket(self) -> Path:
        """Where it waits. Jobs of one key differ at most in their paths."""
        return ticket_of(fingerprint([self.key, self.inputs]) if self.inputs else self.key)

    def write(self) -> None:
        """A job that waits is read from here, so that no later edit of the config can reach it."""
        write_text(self.ticket, json.dumps(asdict(self)))

    @classmethod
    def read(cls, ticket: Path) -> Self:
        return cls(**json.loads(ticket.read_bytes()))


def fingerprint(facts: Any) -> str:
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:20]


def ticket_of(key: str) -> Path:
    return CACHE / "jobs" / f"{key}.json"
