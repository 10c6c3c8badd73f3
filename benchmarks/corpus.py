"""Time and memory of the stages that read a whole corpus, on generated news-length documents.

The peer is datasets with a transformers tokenizer, on all cores. It keeps the head of a long
document, so for the ratio tokenize runs again and does the same.
"""

import json
import sys
import time
from argparse import ArgumentParser
from contextlib import suppress
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import joblib
import numpy as np
import psutil
from tabulate import tabulate
from wordfreq import get_frequency_dict

from benchmarks.command import positive
from benchmarks.workloads import T5_SMALL, model_source
from tether.errors import TetherError
from tether.project import create_project
from tether.summarization.corpus import Record

# CNN/DailyMail's means are 780 and 56 words.
DOCUMENT_SENTENCES, SUMMARY_SENTENCES, SENTENCE_WORDS = (15, 64), (2, 5), (8, 33)
RAREST_RANK = 200_000
STAGES = ("ingest", "base", "tokenize", "corruption", "bins", "train_ml")
PEER = """
import sys, datasets, transformers
tokenizer = transformers.AutoTokenizer.from_pretrained("work/models/base")
def encode(rows):
    documents = ["summarize: " + text for text in rows["document"]]
    return {
        "sources": tokenizer(documents, truncation=True, max_length=512).input_ids,
        "targets": tokenizer(rows["summary"], truncation=True, max_length=256).input_ids,
    }
rows = datasets.Dataset.from_json("data/news.jsonl", cache_dir="work/peer")
rows.map(encode, batched=True, num_proc=int(sys.argv[1]))
"""


def write_news(path: Path, count: int) -> None:
    """Write sentences of English words at their real frequencies. Every third text is not ASCII."""
    ranked = dict(islice(get_frequency_dict("en").items(), RAREST_RANK))
    words = np.array([word for word in ranked if word.isascii() and word.isalpha()], dtype=object)
    reach, rng = np.cumsum([ranked[word] for word in words]), np.random.default_rng(0)

    def text(sentences: tuple[int, int]) -> str:
        lengths = rng.integers(*SENTENCE_WORDS, size=rng.integers(*sentences))
        drawn = words[reach.searchsorted(reach[-1] * rng.random(lengths.sum()))]
        drawn[rng.random(len(drawn)) < 0.05] += ","
        rest = iter(drawn)
        return " ".join(" ".join(islice(rest, n)).capitalize() + "." for n in lengths.tolist())

    with path.open("w", encoding="utf-8") as file:
        for number in range(count):
            document = text(DOCUMENT_SENTENCES) + ("" if number % 3 else " “It’s over.”")
            row = {"document": document, "summary": text(SUMMARY_SENTENCES)}
            print(json.dumps(row, ensure_ascii=False), file=file)


def measure(folder: Path, *arguments: str) -> tuple[float, int]:
    """Run Python. Return its seconds, and the peak of its memory and all its workers' together."""
    start, peak = time.perf_counter(), 0
    with TemporaryFile("w+") as log:
        process = psutil.Popen([sys.executable, *arguments], cwd=folder, stdout=log, stderr=log)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.1)
        if process.returncode:
            log.seek(0)
            raise TetherError(log.read())
    return time.perf_counter() - start, peak


def run(count: int, model: str, with_peer: bool) -> dict[str, tuple[float, int]]:
    """Make a project, and run its stages up to the end of a training of one step."""
    with TemporaryDirectory() as name:
        folder, data = Path(name), {"path": "data/news.jsonl", "max_validation": 8}
        create_project(
            folder, "default", {"data": data, "model": {"name": model}, "ml": {"steps": 1}}
        )
        write_news(folder / "data/news.jsonl", count)
        found = {}
        for stage in STAGES:
            found[stage] = measure(folder, "-m", f"stages.{stage}")
        if with_peer:
            params = folder / "params.yaml"
            params.write_text(
                params.read_text().replace("\nmodel:", "\nmodel:\n  long_documents: head")
            )
            measure(folder, "-m", "stages.base")
            found["tokenize, head"] = measure(folder, "-m", "stages.tokenize")
            found["peer"] = measure(folder, "-c", PEER, str(joblib.cpu_count()))
        return found


def main() -> None:
    """Print each stage at each size, then the ratio at the first."""
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--documents", nargs="+", type=positive, default=[30_000, 300_000])
    parser.add_argument("--random-weights", action="store_true", help="download no model")
    given = parser.parse_args()
    words = " ".join(islice(get_frequency_dict("en"), 30_000))
    sample = [Record(id="", document=f"{words} {words[:9999].upper()} “’”,.", summaries=[""])]
    try:
        with model_source(T5_SMALL, sample, given.random_weights) as model:
            sizes = [run(n, model, n == given.documents[0]) for n in given.documents]
    except (TetherError, OSError) as error:
        sys.exit(f"Error: {error}")
    rows = [
        [stage, f"{count:,}", f"{found[stage][0]:.1f}", f"{found[stage][1] / 1e9:.2f}"]
        for stage in sizes[0]
        for count, found in zip(given.documents, sizes, strict=True)
        if stage in found
    ]
    print(tabulate(rows, ("stage", "documents", "s", "GB"), disable_numparse=True))
    ours = sizes[0]["ingest"][0] + sizes[0]["tokenize, head"][0]
    print(json.dumps({"ingest+tokenize": round(sizes[0]["peer"][0] / ours, 2)}))


if __name__ == "__main__":
    main()
