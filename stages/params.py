"""Reading params.yaml."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from ruamel.yaml import YAML, YAMLError

from tether.errors import TetherError, explain
from tether.summarization.settings import Params
from tether.sweeps import Variant, variants_of
from tether.version import VERSION_FILE, exact_version

PARAMS = Path("params.yaml")


def read_yaml(path: Path) -> Any:
    """Read YAML 1.2, as DVC does. To PyYAML, `1e-05` would be a string and `no` a boolean."""
    try:
        return YAML(typ="safe", pure=True).load(path)
    except (OSError, YAMLError) as error:
        raise TetherError(f"Cannot read {path}: {error}") from error


def checked_params(stated: Any, path: Path = PARAMS) -> Params:
    """Return the settings of summarization."""
    return checked_settings(Params, stated, path)


def checked_settings[Schema: BaseModel](schema: type[Schema], stated: Any, path: Path) -> Schema:
    """Return the settings that were read from `path`, or say which of them are wrong."""
    _check_version()
    try:
        return schema.model_validate(stated)
    except ValidationError as error:
        raise TetherError(f"{path}: {explain(error)}") from error


def checked_variants(stated: Any) -> list[tuple[Variant, Params]]:
    """Return each variant of valid settings with its own, or say which of those are wrong."""
    return [(one, Params.model_validate(one.stated)) for one in variants_of(stated, Params)]


def _check_version() -> None:
    """Keep one run from mixing the work of two libraries."""
    if not VERSION_FILE.exists():
        return
    recorded = read_yaml(VERSION_FILE)
    if recorded != exact_version():
        raise TetherError(
            f"This project runs on {recorded}, but {exact_version()} is installed. Install that "
            "version or, to run every stage again with this one, record it: "
            f"tether --version > {VERSION_FILE}"
        )
