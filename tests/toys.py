"""A tiny T5, its tokenizer and a corpus for it, all made on the spot."""

import random
import string
from copy import deepcopy
from functools import cache

import torch
from transformers import (
    DistilBertConfig,
    DistilBertModel,
    T5Config,
    T5ForConditionalGeneration,
    T5Tokenizer,
)

from tether.summarization.bins import LengthBins
from tether.summarization.control_settings import ControlSettings
from tether.summarization.controls import Controls
from tether.summarization.corpus import Record
from tether.summarization.examples import Example
from tether.summarization.generation.decoder import Decoder
from tether.summarization.generation.sampling import draw
from tether.summarization.labels import label_corpus
from tether.summarization.model.families import policy_for
from tether.summarization.model.storage import save_policy
from tether.summarization.settings import DecodeSettings, MLSettings, WindowSettings
from tether.summarization.terms.lookup import Terms, terms_of
from tether.summarization.training.recipe import train_policy
from tether.summarization.training.supervised import SupervisedTask
from tether.summarization.training.task import Lessons
from tether.summarization.windows import Windows
from tether.summarization.words import count_words

WORDS = ["cats", "dogs", "birds", "fish", "sleep", "bark", "sing", "swim", "here", "now"]
END = 1


def controls(signal="countdown"):
    return Controls(length_bin=LengthBins(edges=[3, 6], mean_lengths=[2, 5, 8], signal=signal))


def tokenizer(**special):
    pieces = ["<pad>", "</s>", "<unk>", "▁", ".", ":", *string.ascii_lowercase]
    pieces += [f"▁{word}" for word in WORDS]
    return T5Tokenizer(vocab=[(piece, -1.0) for piece in pieces], extra_ids=0, **special)


def stock_model(seed=0, **overrides):
    torch.manual_seed(seed)
    sizes = {"d_model": 32, "d_kv": 8, "d_ff": 64, "num_layers": 2, "num_heads": 4}
    config = T5Config(
        decoder_start_token_id=0, **sizes | {"vocab_size": len(tokenizer())} | overrides
    )
    model = T5ForConditionalGeneration(config)
    with torch.no_grad():
        # As initialised, it would only repeat its last token, and ignore places.
        for name, parameter in model.decoder.block.named_parameters():
            parameter *= 8 if "relative" in name else 1 if "norm" in name else 2
    return model.eval()


def save_bertscore_model(folder):
    """The folder must bear the name of a real model, whose layer and baseline it borrows."""
    torch.manual_seed(0)
    sizes = {"dim": 16, "hidden_dim": 16, "n_heads": 2, "n_layers": 5}
    DistilBertModel(DistilBertConfig(vocab_size=len(tokenizer()), **sizes)).save_pretrained(folder)
    tokenizer(cls_token="<pad>", sep_token="</s>").save_pretrained(folder)


def policy(model=None, signal="countdown", trained_signal=False):
    made = policy_for(deepcopy(model or stock_model()), tokenizer())
    made.add_controls(controls(signal))
    if trained_signal:
        torch.nn.init.normal_(made.signals["length_bin"].weight)
    return made


@cache
def trained_policy():
    """A policy that has learned to count, and to end on a full stop. Copy it before changing it."""
    made = policy(stock_model(dropout_rate=0.0))
    settings = MLSettings(steps=150, batch_size=32, learning_rate=5e-3, validate_every=150)
    train_policy(SupervisedTask, made, lessons(examples(300), examples(20, seed=1)), settings)
    return made


def lessons(train, validation, max_tokens=14, terms=None):
    return Lessons(train, validation, terms or Terms(), max_tokens, seed=0)


def beam(size, **settings):
    return DecodeSettings(beam_size=size, **settings)


def saved_policy(folder, spec=None):
    made = deepcopy(trained_policy())
    made.windows = WindowSettings(prefix="")
    made.controls.length_bin.seen, made.controls.spec = (1, 9), spec
    save_policy(made, folder)
    return folder


def records(count, seed=0):
    """Each summary is the start of its document."""
    rng = random.Random(seed)
    made = []
    for number in range(count):
        words = rng.choices(WORDS, k=rng.randint(10, 24))
        summary = " ".join(words[: rng.randint(1, 9)]) + "."
        made.append(Record(id=f"{seed}-{number}", document=" ".join(words), summaries=[summary]))
    return made


def examples_of(some_records, with_tokenizer=None, with_controls=None, max_target=64):
    with_tokenizer, with_controls = with_tokenizer or tokenizer(), with_controls or controls()
    settings = WindowSettings(prefix="", max_summary_tokens=max_target, long_documents="head")
    windows = Windows(with_tokenizer.backend_tokenizer, settings)
    sources = windows.documents(r.document for r in some_records)
    targets = windows.summaries(r.summaries[0] for r in some_records)
    ranges = (with_controls.length_bin.range_for(count_words(r.summaries[0])) for r in some_records)
    return [
        Example(r.document, source.tokens, {"words": list(words)}, r, target.tokens)
        for r, source, target, words in zip(some_records, sources, targets, ranges, strict=True)
    ]


def examples(count, seed=0):
    return examples_of(records(count, seed))


def padded(sequences):
    """Return ids and mask, as the stock model takes them."""
    rows = [torch.tensor(sequence).long() for sequence in sequences]
    pad = torch.nn.utils.rnn.pad_sequence
    return pad(rows, batch_first=True), pad([torch.ones_like(row) for row in rows], True)


def stock_log_probs(model, some_examples, summaries, temperature=1.0):
    """The plain computation: [tokens of all summaries, vocabulary]."""
    ids, mask = padded([example.source for example in some_examples])
    labels, real = padded(summaries)
    logits = model(input_ids=ids, attention_mask=mask, labels=labels).logits
    return (logits / temperature).log_softmax(-1)[real.bool()]


def stock_generate(model, some_examples, max_tokens, **options):
    ids, mask = padded([example.source for example in some_examples])
    rows = model.generate(ids, attention_mask=mask, max_new_tokens=max_tokens, **options)
    return [row[: row.index(END) + 1] if END in row else row for row in rows[:, 1:].tolist()]


@torch.no_grad()
def assert_stepping_equals_forcing(policy, queries):
    """Write random tokens while rows move, repeat and finish."""
    decoder = Decoder(policy, policy.prompts(queries), 8)
    written = [[] for _ in queries]
    torch.manual_seed(0)
    for rows in ([0, 1, 2, 3], [3, 0, 0, 2], [1, 2, 3, 0], [3, 3, 2], [0, 1, 2], [2], [0]):
        logits = decoder.next_logits()
        forced = policy.teacher_force(policy.prompts(queries), [[*row, 0] for row in written])
        last = forced.logits().unflatten(0, (len(written), -1))[:, -1]
        torch.testing.assert_close(logits, last, atol=2e-4, rtol=1e-4)

        tokens = draw(logits[rows], torch.rand(len(rows)))
        decoder.append(tokens, torch.tensor(rows))
        written = [[*written[row], int(token)] for row, token in zip(rows, tokens, strict=True)]
        queries = [queries[row] for row in rows]


def labelled(some_records, terms=None, **control):
    """Return controls that are fitted to the records, and each record's label."""
    settings = ControlSettings(**control)
    fitted, labels = label_corpus(
        {"train": some_records}, settings, terms or terms_of(settings, {})
    )
    return fitted, labels["train"]


def examples_for(a_policy, some_records, labels):
    """Join records and labels as the stages do."""
    requests = [a_policy.controls.with_spec(label.request) for label in labels]
    documents, windows = [record.document for record in some_records], a_policy.fitter()
    sources = windows.documents(documents, (request.get("mention", ()) for request in requests))
    targets = windows.summaries((record.summaries[0] for record in some_records), documents)
    rows = zip(some_records, sources, requests, targets, strict=True)
    return [Example(r.document, s.tokens, request, r, t.tokens) for r, s, request, t in rows]
