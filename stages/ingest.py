"""Read, check and split the corpus."""

from pathlib import Path

from stages import paths
from stages.paths import Places
from stages.runner import logger, run
from tether.jsonl import write_rows
from tether.summarization.corpus import at_most
from tether.summarization.data.reading import check_splits, read_corpus
from tether.summarization.data.survey import Survey
from tether.summarization.settings import Params


def main(params: Params, at: Places) -> None:
    """Store each split's records, and a survey of what was read."""
    data, folder = params.data, at(paths.CORPUS)
    source = str(at(paths.FETCHED)) if Path(data.path) == paths.FETCHED else data.path
    corpus = read_corpus(source, data, data.split, params.mention_column, folder.parent)
    limits = {"validation": data.max_validation, "test": data.max_test}
    used = {split: at_most(limits.get(split), records) for split, records in corpus.splits.items()}
    survey = Survey.of(corpus, used)
    logger.info("\n  ".join([survey.outline, *survey.left_out(limit=10)]))
    check_splits(corpus, data.path)

    folder.mkdir()
    at(paths.SURVEY).write_text(survey.model_dump_json() + "\n", encoding="utf-8")
    for split, records in used.items():
        write_rows(folder / f"{split}.jsonl", records)
        logger.info("%s: using %d of %d records.", split, len(records), len(corpus.splits[split]))


if __name__ == "__main__":
    run(main)
