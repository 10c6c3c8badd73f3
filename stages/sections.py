"""What stages depend on beyond the keys of params.yaml that DVC can watch.

DVC refuses a stage whose `params` are missing, and cannot know which files a `module:function`
or a model lives in. So each section becomes a folder, with its settings and a link to each file.
"""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from stages.paths import GENERATED
from tether import plugins
from tether.summarization.settings import CORRUPTION_MODEL, FETCHED, Params
from tether.summarization.terms.lookup import terms_of
from tether.sweeps import DEFAULT, Variant


@dataclass(frozen=True)
class Section:
    """Some settings, and the user's files that they name."""

    settings: Any
    files: list[Path] = field(default_factory=list)

    def write(self, folder: Path) -> None:
        """Make the folder. An edit to a linked file shows in it at once."""
        folder.mkdir(parents=True)
        (folder / "settings.json").write_text(json.dumps(self.settings, sort_keys=True) + "\n")
        for number, file in enumerate(self.files):
            link = folder / f"{number}-{file.name}"
            link.symlink_to(os.path.relpath(file.resolve(), folder.resolve()))


def sections_of(params: Params) -> dict[str, Section]:
    """Return each section by the name of its folder, or say which term is wrong."""
    controls, rl = params.controls, params.rl
    terms = terms_of(controls, rl.terms)
    terms.check(rl.reward, params.limits, controls)
    binned = [custom.term for custom in controls.custom.values()]
    objective = [*rl.reward, *params.limits]
    estimator = plugins.source_files(rl.baseline) if plugins.is_plugin(rl.baseline) else []

    def models(names: list[str]) -> list[Any]:
        return [terms[name].options.get("model") for name in names]

    is_classified = CORRUPTION_MODEL in models([*objective, *binned])
    control = {
        **controls.model_dump(mode="json"),
        "terms": params.control_terms,
    }
    return {
        "column": Section(params.mention_column),
        "control": Section(control, [*terms.files(binned), *_weights(*models(binned))]),
        "corruption": Section(params.corruption.model_dump(), _weights(params.corruption.model))
        if is_classified
        else Section(None),
        "model": Section(None, _weights(params.model.name)),
        "objective": Section(
            None, [*terms.files(objective), *estimator, *_weights(*models(objective))]
        ),
        "scorer": Section(None, _weights(params.score.bertscore_model)),
        "processes": Section(params.compute.processes),
        "spec": Section(params.spec and params.spec.model_dump(mode="json")),
        "run": Section(params.in_full()),
    }


def all_sections(params: Params, variants: Sequence[tuple[Variant, Params]]) -> dict[str, Section]:
    """Add a section for each variant, with all that its runs and their scores depend on."""
    sections = sections_of(params) | {f"variant-{DEFAULT}": Section(None)}
    sections["sweep"] = Section([params.sweep.baseline, *(one.name for one, _ in variants)])
    judged_by = {"limited": list(params.limits), "terms": params.rl.terms}
    for variant, own in variants:
        with variant.blamed():
            parts = [*sections_of(own).values(), sections["objective"]]
        data = Path(own.data.path)
        files = [] if own.data.path in (params.data.path, FETCHED) else [data, *data.rglob("*")]
        files += [file for part in parts for file in part.files]
        sections[f"variant-{variant.name}"] = Section(
            {**variant.stated, "compute": own.compute.processes, "judged by": judged_by},
            sorted({file for file in files if file.is_file()}),
        )
    return sections


def _weights(*models: object) -> list[Path]:
    """Return the files of those models that are folders of the user's."""
    folders = [Path(name) for name in models if isinstance(name, str) and Path(name).is_dir()]
    generated = [folder.resolve() for folder in GENERATED]
    own = [f for f in folders if not any(map(f.resolve().is_relative_to, generated))]
    return [file for folder in own for file in sorted(folder.iterdir()) if file.is_file()]
