"""Score every system's summaries."""

import json
from dataclasses import replace

from pydantic import BaseModel

from stages import paths
from stages.resume import Resume
from stages.runner import run
from tether.jsonl import read_rows, write_rows
from tether.memory import memory_advice
from tether.runtime import prepare_device
from tether.summarization.answers import Answer, Scores
from tether.summarization.controls import Controls
from tether.summarization.corpus import read_split
from tether.summarization.metrics.bertscore import BertScore
from tether.summarization.scoring import Scorer, headline
from tether.summarization.settings import Params
from tether.summarization.terms.lookup import terms_of

RECORDS_PER_PART = 512


class Scored(BaseModel):
    """The scores of one record, in the order of the runs."""

    runs: list[Scores]


@memory_advice("Name a smaller score.bertscore_model, or lower compute.shards.")
def main(params: Params, resume: Resume) -> None:
    """Write the scores of each summary, their means, and how they were computed."""
    terms, device = terms_of(params.controls, params.rl.terms), prepare_device(shard=resume.shard)
    scorer = Scorer(
        list(read_split(paths.CORPUS, "test")),
        Controls.load(paths.CONTROLS).under(params.spec),
        BertScore(params.score.bertscore_model, params.score.language, device),
        terms,
        [name for name in params.limits if not terms.needs_policy(name)],
    )
    runs = [list(read_rows(paths.run_file(paths.SUMMARIES, *key), Answer)) for key in paths.RUNS]
    count = max(map(len, [scorer.records, *runs]))

    def score(start: int) -> list[Scored]:
        part = slice(start, start + RECORDS_PER_PART)
        own = replace(scorer, records=scorer.records[part])
        rows = zip(*(own.score(answers[part]) for answers in runs), strict=True)
        return [Scored(runs=list(row)) for row in rows]

    found = resume.in_parts(range(0, count, RECORDS_PER_PART), score, Scored)
    if found is None:
        return
    paths.SCORES.mkdir()
    metrics: dict[str, dict[str, dict[str, float]]] = {system: {} for system in paths.SYSTEMS}
    columns = zip(*(row.runs for row in found), strict=True)
    for (system, decoder), scores in zip(paths.RUNS, columns, strict=True):
        write_rows(paths.run_file(paths.SCORES, system, decoder), scores)
        metrics[system][decoder] = headline(scores)
    paths.METRICS.write_text(json.dumps(metrics, indent=2) + "\n")
    paths.SIGNATURE.write_text(json.dumps(scorer.signature(runs[0]), indent=2) + "\n")


if __name__ == "__main__":
    run(main)
