"""Answer the test requests with one system, by each of the decoders named."""

from stages import paths
from stages.loading import STORE, load_system
from stages.runner import logger, run
from tether.jsonl import write_rows
from tether.summarization.answers import Answer
from tether.summarization.controls import Controls
from tether.summarization.generation.strict import write_strictly
from tether.summarization.generation.writing import write_summaries
from tether.summarization.settings import GREEDY, Params


def main(params: Params, system: str, *decoders: str) -> None:
    """Write one line per request. A request that `strict` cannot meet has an empty summary."""
    own = None if "greedy" in decoders else params.decode.precision  # Greedy reads no `decode`.
    policy, cap = (
        load_system(system, own or params.model.precision),
        params.model.max_summary_tokens,
    )
    policy.freeze(encoder=True)  # So that a later search finds the documents encoded.
    policy.finalize()
    controls = Controls.load(paths.CONTROLS).under(params.spec)
    examples = STORE.examples("test", controls, policy.fitter())
    for decoder in decoders:
        if decoder == "strict":
            outputs = write_strictly(policy, examples, cap, params.decode, controls)
        else:
            settings = GREEDY if decoder == "greedy" else params.decode
            outputs = write_summaries(policy, examples, cap, settings)
        answers = (
            Answer(
                id=example.record.id,
                request=example.request,
                summary=output.text,
                references=example.record.summaries,
                finished=output.finished,
                **({"error": output.problem} if output.problem else {}),
            )
            for example, output in zip(examples, outputs, strict=True)
        )
        write_rows(paths.run_file(paths.SUMMARIES, system, decoder), answers)
        if unmet := sum(bool(output.problem) for output in outputs):
            logger.warning("%s, %s: no summary for %d of %d.", system, decoder, unmet, len(outputs))


if __name__ == "__main__":
    run(main)
