"""What the runners need to know of a task's pipeline."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel

from stages.graph import Graph, past_the_gate
from stages.jobs import PIPELINE, jobs_of
from stages.params import PARAMS, checked_settings, read_yaml

FURTHER = Path("pipelines")
Expand = Callable[[Mapping[str, Any]], object]


@dataclass(frozen=True)
class Pipeline:
    """A file of settings, their schema, and the jobs that they call for."""

    params_file: Path
    schema: type[BaseModel]
    graph: Callable[[Mapping[str, Any]], Graph]
    # Works out the runs that valid settings call for, and so finds what is wrong in a variant.
    expand: Expand = lambda _: None

    @classmethod
    def further(cls, task: str, schema: type[BaseModel], expand: Expand) -> Self:
        """Return the one in pipelines/<task>, whose jobs are just those of its dvc.yaml."""

        def graph(stated: Mapping[str, Any]) -> Graph:
            stages = read_yaml(FURTHER / task / PIPELINE)["stages"]
            full = pipeline.params(stated).model_dump(mode="json")
            return Graph(past_the_gate(jobs_of(stages, stated, full), {}))

        pipeline = cls(FURTHER / task / PARAMS, schema, graph, expand)
        return pipeline

    def stated(self) -> Any:
        """Return the settings as they are written."""
        return read_yaml(self.params_file)

    def params(self, stated: Any) -> Any:
        """Return them in the schema, or say which are wrong."""
        return checked_settings(self.schema, stated, self.params_file)


def pipeline_of(task: str) -> Pipeline:
    """Return a further task's pipeline. No other task is imported."""
    pipeline: Pipeline = import_module(f"stages.{task}.pipeline").PIPELINE
    return pipeline
