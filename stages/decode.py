"""Answer the test requests with one system and one decoder."""

from stages import paths
from stages.runner import run
from tether.jsonl import write_rows
from tether.runtime import prepare_device
from tether.summarization.answers import Answer
from tether.summarization.controls import Controls
from tether.summarization.examples import load_examples
from tether.summarization.generation.writing import write_summaries
from tether.summarization.model.storage import load_policy
from tether.summarization.settings import Params


def main(params: Params, system: str, decoder: str) -> None:
    """Write one line per request."""
    policy = load_policy(paths.MODELS / system).to(prepare_device())
    examples = load_examples(paths.CORPUS, paths.TOKENS, "test", Controls.load(paths.CONTROLS))
    search = params.decode.model_dump() if decoder == "beam" else {}
    outputs = write_summaries(policy, examples, params.model.max_summary_tokens, **search)
    answers = (
        Answer(
            id=example.record.id,
            request=example.request,
            summary=output.text,
            references=example.record.summaries,
            finished=output.finished,
        )
        for example, output in zip(examples, outputs, strict=True)
    )
    write_rows(paths.run_file(paths.SUMMARIES, system, decoder), answers)


if __name__ == "__main__":
    run(main)
