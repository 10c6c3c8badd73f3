"""Answer the test requests with one system, by each of the decoders named."""

from stages import paths
from stages.runner import logger, run
from tether.jsonl import write_rows
from tether.runtime import prepare_device
from tether.summarization.answers import Answer
from tether.summarization.controls import Controls
from tether.summarization.examples import load_examples
from tether.summarization.generation.strict import write_strictly
from tether.summarization.generation.writing import write_summaries
from tether.summarization.model.storage import load_policy
from tether.summarization.settings import Params


def main(params: Params, system: str, *decoders: str) -> None:
    """Write one line per request. A request that `strict` cannot meet has an empty summary."""
    policy = load_policy(paths.WEIGHTS / system).to(prepare_device())
    policy.encoder.freeze(True)  # So that a later search finds the documents encoded.
    controls = Controls.load(paths.CONTROLS).under(params.spec)
    examples = load_examples(paths.CORPUS, paths.TOKENS, "test", controls)
    for decoder in decoders:
        write = write_strictly if decoder == "strict" else write_summaries
        search = {} if decoder == "greedy" else params.decode.model_dump()
        outputs = write(policy, examples, params.model.max_summary_tokens, **search)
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
