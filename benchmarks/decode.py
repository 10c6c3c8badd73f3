"""`Summarizer.summarize` against its peers, from text to text: python -m benchmarks.decode."""

import warnings
from argparse import Namespace
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from tempfile import TemporaryDirectory
from typing import Any

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, GenerationConfig

from benchmarks.command import Outcome, options, positive, run_cases
from benchmarks.race import OURS, Runner, race
from benchmarks.workloads import T5_SMALL, cut, model_source, peer_type, read_records, require, take
from tether import Summarizer
from tether.errors import TetherError
from tether.runtime import prepare_device
from tether.summarization.model.storage import load_pretrained


@dataclass(frozen=True)
class Case:
    """A search. With `singly`, each call gets one document, as in a server."""

    beam_size: int
    documents: int = 32
    singly: bool = False
    precision: str = "auto"
    # The faster of 8 and 32 on two cores.
    ctranslate2_batch: int = 32


_SPECIAL_IDS = ("pad_token_id", "eos_token_id", "decoder_start_token_id")
_FRAME_TOKENS = 12  # For a prefix and the marks at both ends.
GENERATE_BATCH = 8  # With 32, its beam search takes twice as long on two cores.
PLAIN_TEXT = {"skip_special_tokens": True, "clean_up_tokenization_spaces": False}
CASES = {
    "beam_5": Case(5),
    "beam_5_singly": Case(5, documents=4, singly=True),
    "greedy": Case(1, ctranslate2_batch=8),
    "greedy_singly": Case(1, documents=4, singly=True),
    "beam_5_int8": Case(5, precision="int8"),
}


@dataclass(frozen=True)
class Job:
    """What every runner gets. The documents are sorted by length, which spares peers padding."""

    case: Case
    model: str
    prefix: str
    documents: list[str]
    max_tokens: int
    peer_batch: int | None

    def repeat(
        self, summarize: Callable[[list[str]], list[str]], batch: int, rounds: Iterator[int]
    ) -> list[str]:
        """Summarize all documents in each round, and return the last summaries."""
        size = 1 if self.case.singly else batch
        batches = [self.documents[i : i + size] for i in range(0, len(self.documents), size)]
        written = [[text for some in batches for text in summarize(some)] for _ in rounds]
        return [" ".join(text.split()) for text in written[-1]]


def run_tether(job: Job, rounds: Iterator[int]) -> list[str]:
    """Use the public interface."""
    warnings.simplefilter("ignore")  # Some summaries reach the cap.
    summarizer = Summarizer.load(job.model, job.case.precision)
    search = partial(summarizer.summarize, beam_size=job.case.beam_size, max_tokens=job.max_tokens)
    return job.repeat(search, len(job.documents), rounds)


def run_generate(job: Job, rounds: Iterator[int]) -> list[str]:
    """Use transformers."""
    tokenizer, device = AutoTokenizer.from_pretrained(job.model), prepare_device()
    model = AutoModelForSeq2SeqLM.from_pretrained(job.model, dtype=peer_type()).to(device)
    search = {"num_beams": job.case.beam_size, "max_new_tokens": job.max_tokens}

    def summarize(documents: list[str]) -> list[str]:
        batch = tokenizer([job.prefix + d for d in documents], padding=True, return_tensors="pt")
        with torch.inference_mode():
            ids = model.generate(**batch.to(device), **search)
        return tokenizer.batch_decode(ids, **PLAIN_TEXT)

    return job.repeat(summarize, job.peer_batch or GENERATE_BATCH, rounds)


def run_ctranslate2(job: Job, converted: str, rounds: Iterator[int]) -> list[str]:
    """Use CTranslate2."""
    import ctranslate2

    tokenizer = AutoTokenizer.from_pretrained(job.model)
    usual = str(peer_type()).removeprefix("torch.")
    translator = ctranslate2.Translator(
        converted,
        prepare_device(job.case.precision).type,
        compute_type=usual if job.case.precision == "auto" else job.case.precision,
        intra_threads=torch.get_num_threads(),
    )

    def summarize(documents: list[str]) -> list[str]:
        batch = tokenizer([job.prefix + document for document in documents])
        found = translator.translate_batch(
            [encoding.tokens for encoding in batch.encodings],
            beam_size=job.case.beam_size,
            max_decoding_length=job.max_tokens,
        )
        ids: Any = [tokenizer.convert_tokens_to_ids(one.hypotheses[0]) for one in found]
        return tokenizer.batch_decode(ids, **PLAIN_TEXT)

    return job.repeat(summarize, job.peer_batch or job.case.ctranslate2_batch, rounds)


def run(name: str, given: Namespace) -> Outcome:
    """Race, and count the summaries that are the same."""
    case, records = CASES[name], read_records(given.data)
    with (
        model_source(given.model, records, given.random_weights) as source,
        TemporaryDirectory() as folder,
        TemporaryDirectory() as converted,
    ):
        policy = load_pretrained(source)
        if given.document_tokens > (room := policy.windows.max_document_tokens - _FRAME_TOKENS):
            raise TetherError(f"--document-tokens: {given.model} has room for {room}.")
        # No rules but for the only one by which CTranslate2 stops a beam.
        ids = {key: getattr(policy.model.generation_config, key) for key in _SPECIAL_IDS}
        policy.model.generation_config = GenerationConfig(num_beams=5, early_stopping=True, **ids)
        policy.model.save_pretrained(folder)
        policy.tokenizer.save_pretrained(folder)
        some = cut(take(records, case.documents), policy.tokenizer, given.document_tokens)
        documents = sorted((r.document for r in some), key=lambda d: len(policy.tokenizer(d)[0]))
        job = Job(case, folder, policy.windows.prefix, documents, given.tokens, given.peer_batch)
        runners: dict[str, Runner] = {}
        if case.precision == "auto":
            runners["generate"] = partial(run_generate, job)
        if not runners or find_spec("ctranslate2"):
            require("ctranslate2")
            from ctranslate2.converters import TransformersConverter

            TransformersConverter(folder).convert(converted, force=True)
            runners["ctranslate2"] = partial(run_ctranslate2, job, converted)
        results = race(runners | {OURS: partial(run_tether, job)}, given.rounds)

    def compare(theirs: list[str]) -> str:
        ours = results[OURS].output
        equal = sum(a == b for a, b in zip(theirs, ours, strict=True))
        words = (sum(len(text.split()) for text in side) for side in (theirs, ours))
        return "{} of {} equal; {} and {} words".format(equal, len(ours), *words)

    return results, {peer: compare(results[peer].output) for peer in runners}


if __name__ == "__main__":
    parser = options(__doc__, CASES, T5_SMALL)
    parser.add_argument("--document-tokens", type=positive, default=500)
    parser.add_argument("--tokens", type=positive, default=80, help="the cap on a summary")
    parser.add_argument("--peer-batch", type=positive, help="documents in each call of a peer")
    run_cases(parser, run)
