"""One whole RL step, from sampling to the optimizer: python -m benchmarks.rl_step."""

from argparse import Namespace
from dataclasses import dataclass
from functools import partial

from benchmarks.command import Outcome, options, positive, run_cases
from benchmarks.peak import describe_rate
from benchmarks.race import OURS, Runner, race
from benchmarks.stock import run_stock
from benchmarks.trainers import run_rloo_trainer
from benchmarks.training import Training, examples_of, run_tether
from benchmarks.workloads import (
    DISTILGPT2,
    T5_SMALL,
    cut,
    model_source,
    read_records,
    require,
    take,
)
from tether.errors import TetherError
from tether.summarization.model.storage import load_tokenizer
from tether.summarization.settings import RLSettings

CONSTRAINTS = {"length_bin_distance": 0.015, "trigram_repeat_share": 0.02, "bad_ending": 0.02}


@dataclass(frozen=True)
class Case:
    """A model and a batch. All weights train and there is no KL term, unless `as_by_default`."""

    peers: tuple[str, ...] = ("stock", "stock_encoding_once")
    documents: int = 4
    samples: int = 4
    real_lengths: bool = False
    as_by_default: bool = False

    def settings(self, steps: int) -> RLSettings:
        """Return the settings of both sides. At this rate, samples stay text."""
        return RLSettings(
            steps=steps,
            batch_size=self.documents,
            samples=self.samples,
            learning_rate=1e-6,
            constraints={**CONSTRAINTS},
            freeze_encoder=self.as_by_default,
            kl_weight=1e-3 if self.as_by_default else 0.0,
        )


CASES = {
    "t5": Case(),
    "t5_8_samples": Case(samples=8),
    "t5_1_document": Case(documents=1, real_lengths=True),
    "t5_default_recipe": Case(documents=8, real_lengths=True, as_by_default=True),
    "distilgpt2": Case(peers=("trl",)),
}


def run(name: str, given: Namespace) -> Outcome:
    """Race from the same weights. No document comes twice, so nothing is cached."""
    case, steps, records = CASES[name], given.rounds + 2, read_records(given.data)
    if is_trl := "trl" in case.peers:
        require("trl")
    model = DISTILGPT2 if is_trl else given.model
    with model_source(model, records, given.random_weights) as source:
        tokenizer, some = load_tokenizer(source), take(records, steps * case.documents)
        some = cut(some, tokenizer, given.document_tokens, fill=not case.real_lengths)
        examples = examples_of(some, tokenizer)
        training = Training(source, examples, case.settings(steps), given.summary_tokens)
        peers: dict[str, Runner] = {
            "stock": partial(run_stock, training, False),
            "stock_encoding_once": partial(run_stock, training, True),
            "trl": partial(run_rloo_trainer, training),
        }
        runners = {peer: peers[peer] for peer in case.peers}
        results = race(
            runners | {OURS: partial(run_tether, training)}, given.rounds, is_training=True
        )
    if is_trl and results["trl"].output != {given.summary_tokens}:
        raise TetherError("TRL's samples were not as long as ours.")
    return results, {case.peers[0]: describe_rate(results[OURS])}


if __name__ == "__main__":
    parser = options(__doc__, CASES, T5_SMALL)
    parser.add_argument("--document-tokens", type=positive, default=400)
    parser.add_argument("--summary-tokens", type=positive, default=64)
    run_cases(parser, run)
