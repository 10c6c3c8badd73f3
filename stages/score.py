"""Score every system's summaries."""

import json

from stages import paths
from stages.runner import run
from tether.jsonl import read_rows, write_rows
from tether.runtime import prepare_device
from tether.summarization.answers import Answer
from tether.summarization.controls import Controls
from tether.summarization.corpus import read_split
from tether.summarization.metrics.bertscore import BertScore
from tether.summarization.scoring import Scorer, headline
from tether.summarization.settings import Params
from tether.summarization.terms.lookup import terms_of


def main(params: Params) -> None:
    """Write the scores of each summary, their means, and how they were computed."""
    terms = terms_of(params.controls, params.rl.terms)
    scorer = Scorer(
        list(read_split(paths.CORPUS, "test")),
        Controls.load(paths.CONTROLS).under(params.spec),
        BertScore(params.score.bertscore_model, params.score.language, prepare_device()),
        terms,
        [name for name in params.limits if not terms.needs_policy(name)],
    )
    paths.SCORES.mkdir()
    metrics: dict[str, dict[str, dict[str, float]]] = {system: {} for system in paths.SYSTEMS}
    for system, decoder in paths.RUNS:
        answers = list(read_rows(paths.run_file(paths.SUMMARIES, system, decoder), Answer))
        scores = scorer.score(answers)
        write_rows(paths.run_file(paths.SCORES, system, decoder), scores)
        metrics[system][decoder] = headline(scores)
    paths.METRICS.write_text(json.dumps(metrics, indent=2) + "\n")
    paths.SIGNATURE.write_text(json.dumps(scorer.signature(answers), indent=2) + "\n")


if __name__ == "__main__":
    run(main)
