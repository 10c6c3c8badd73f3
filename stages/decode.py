"""Answer the test requests with one system, by each of the decoders named."""

__lazy_modules__ = [
    "stages.loading",
    "tether.summarization.examples",
    "tether.summarization.generation.strict",
    "tether.summarization.generation.writing",
]

from dataclasses import replace

from pydantic import BaseModel

from stages import paths
from stages.loading import load_system, store
from stages.paths import Places
from stages.resume import Resume
from stages.runner import logger, run
from tether.jsonl import write_rows
from tether.memory import memory_advice
from tether.summarization.answers import Answer
from tether.summarization.controls import Controls
from tether.summarization.every_bin import EVERY_BIN, in_every_bin
from tether.summarization.examples import Example
from tether.summarization.generation.strict import write_strictly
from tether.summarization.generation.writing import (
    MAX_ROWS,
    Output,
    similar_batches,
    write_summaries,
)
from tether.summarization.settings import GREEDY, Params


class Answered(BaseModel):
    """The answer of each decoder to the request at a place in the test set."""

    place: int
    answers: dict[str, Answer]


@memory_advice("Lower decode.beam_size, model.max_document_tokens or compute.shards.")
def main(params: Params, system: str, *decoders: str, at: Places, resume: Resume) -> None:
    """Write one line per request. A request that `strict` cannot meet has an empty summary."""
    # Greedy reads no `decode`, so that a change there does not repeat it.
    search = params.decode if "beam" in decoders else GREEDY
    precision = getattr(search, "precision", None) or params.model.precision
    policy = load_system(at, system, precision, resume.shard)
    policy.finalize()
    controls = Controls.load(at(paths.CONTROLS)).under(params.spec)
    cap = params.model.max_summary_tokens
    examples = list(store(at).examples("test", controls, policy.fitter()))
    if EVERY_BIN in decoders:
        asked = in_every_bin([(e.document, e.request) for e in examples], controls)
        examples = [replace(examples[place], request=request) for place, _, request in asked]

    def answer(places: list[int]) -> list[Answered]:
        policy.freeze(encoder=True)  # A part's documents are encoded once, for all its searches.
        some = [examples[place] for place in places]
        outputs = {
            name: write_strictly(policy, some, cap, search, controls)
            if name == "strict"
            else write_summaries(policy, some, cap, search)
            for name in decoders
        }
        return [
            Answered(place=place, answers={d: _answer(some[n], outputs[d][n]) for d in decoders})
            for n, place in enumerate(places)
        ]

    parts = list(similar_batches(examples, MAX_ROWS // search.beam_size * search.beam_size))
    found = resume.in_parts(parts, answer, Answered)
    if found is None:
        return
    rows = sorted(found, key=lambda row: row.place)
    for decoder in decoders:
        answers = [row.answers[decoder] for row in rows]
        write_rows(at(paths.run_file(paths.SUMMARIES, system, decoder)), answers)
        if unmet := sum(bool(answer.error) for answer in answers):
            logger.warning("%s, %s: no summary for %d of %d.", system, decoder, unmet, len(answers))


def _answer(example: Example, output: Output) -> Answer:
    return Answer(
        id=example.record.id,
        request=example.request,
        summary=output.text,
        references=example.record.summaries,
        finished=output.finished,
        **({"error": output.problem} if output.problem else {}),
    )


if __name__ == "__main__":
    run(main)
