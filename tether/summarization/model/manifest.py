"""tether.json: what a model folder holds beside transformers' own files."""

import json
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ValidationError

from tether.errors import TetherError, explain
from tether.summarization.controls import Controls
from tether.summarization.settings import PointerSettings, WindowSettings

FORMAT_VERSION = 1
MANIFEST = "tether.json"


class Manifest(BaseModel):
    """How a model takes its documents, and the requests that it was trained on."""

    format_version: int = FORMAT_VERSION
    windows: WindowSettings = WindowSettings()
    controls: Controls | None
    pointer: PointerSettings | None = None

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read the file, or say why it cannot be used."""
        try:
            stored = json.loads(path.read_bytes())
            if stored["format_version"] > FORMAT_VERSION:
                raise TetherError(f"{path} was saved by a newer Tether. Upgrade to open it.")
            return cls.model_validate(stored)
        except ValidationError as error:
            raise TetherError(f"{path} is damaged: {explain(error)}") from error
        except (ValueError, KeyError, TypeError) as error:
            raise TetherError(f"{path} is damaged: {error!r}") from error

    def save(self, folder: Path) -> None:
        """Write the file into a model's folder."""
        (folder / MANIFEST).write_text(self.model_dump_json(indent=2) + "\n", encoding="utf-8")
