"""The model card: what a model is, how it was made and how well it does."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from tether.summarization.controls import Controls
from tether.summarization.data.survey import HEADERS, LENGTHS_NOTE, Survey
from tether.summarization.ranges import describe_range
from tether.summarization.settings import Params, WindowSettings


@dataclass(frozen=True)
class Card:
    """The facts about one system."""

    system: str
    params: Params
    windows: WindowSettings
    controls: Controls | None
    survey: Survey
    metrics: Mapping[str, Mapping[str, float]]
    signature: Mapping[str, str | int]
    commit: str
    version: str

    def render(self) -> str:
        """Return Markdown in the hub's form. The user's names stand only in JSON, and stay text."""
        environment = Environment(
            loader=PackageLoader("tether.summarization", "."),
            undefined=StrictUndefined,
            trim_blocks=True,
            keep_trailing_newline=True,
        )
        environment.filters["range"] = describe_range
        environment.policies["json.dumps_kwargs"] = {}
        template = environment.get_template("card.md")
        return template.render(
            vars(self), example=self._example, headers=HEADERS, lengths_note=LENGTHS_NOTE
        )

    @property
    def _example(self) -> dict[str, Any]:
        """A request that suits the model, as arguments of `summarize`."""
        controls, usual = self.controls, self.survey.splits["train"].summary_words[1]
        asked: dict[str, Any] = {}
        if not controls or controls.length_bin:
            spec = self.params.spec
            asked["words"] = describe_range(
                (spec and spec.words) or (usual, usual + usual // 4 + 1)
            )
        if controls and controls.mentions:
            asked["mention"] = ["Acme"]
        if controls and controls.bins:
            asked["bins"] = {name: bins.count - 1 for name, bins in controls.bins.items()}
        return asked
