"""A result file, which names its format."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ValidationError


class ResultFile(BaseModel):
    format: Literal[1]

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_bytes())
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            raise ValueError(
                f"{path} is not a result file of format 1 ({place} {first['msg']}); "
                "restore it, or delete it and run again"
            ) from None

    def to_json(self) -> str:
        return self.model_dump_json(indent=1, exclude_unset=True) + "\n"
