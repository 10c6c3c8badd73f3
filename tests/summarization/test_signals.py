"""Each control from its label to its signal, through both trainers and every decoder."""

import random
from copy import deepcopy
from functools import partial

import numpy as np
import pytest
import torch
from transformers import GPT2Config, GPT2LMHeadModel

from tests import toys
from tether.summarization.bins import Bins
from tether.summarization.control_settings import ControlSettings, EdgeSettings, Spec
from tether.summarization.corpus import Record
from tether.summarization.generation.strict import write_strictly
from tether.summarization.generation.writing import write_summaries
from tether.summarization.labels import label_corpus
from tether.summarization.model.families import policy_for
from tether.summarization.model.pointer import PointerPolicy
from tether.summarization.model.storage import load_policy, save_policy
from tether.summarization.settings import MLSettings, PointerSettings, RLSettings
from tether.summarization.terms.lookup import Terms, terms_of
from tether.summarization.training.constrained import ConstrainedTask
from tether.summarization.training.recipe import train_policy
from tether.summarization.training.supervised import SupervisedTask

EVERY = {
    "length_bin": {"bins": 3},
    "novel_bigram_bin": {},
    "novel_trigram_bin": {"signal": "bin_token"},
    "density_bin": {},
    "fusion_bin": {},
    "keywords": {},
    "custom": {"keys": {"term": "reading_grade"}},
}


def records(count, seed=0):
    """A summary copies the start of its document, and then goes its own way."""
    rng, made = random.Random(seed), []
    for _ in range(count):
        words, copied = rng.sample(toys.WORDS, 10), rng.choice([0, 3, 6])
        summary = words[:copied] + rng.sample(words[copied:], rng.randint(6, 8) - copied)
        made.append(Record(id="", document=" ".join(words), summaries=[" ".join(summary) + "."]))
    return made


def prepared(count, **control):
    some = records(count)
    controls, labels = toys.labelled(some, **control)
    policy = policy_for(toys.stock_model(dropout_rate=0.0), toys.tokenizer())
    policy.add_controls(controls)
    examples = toys.examples_for(policy, some, labels)
    terms = terms_of(ControlSettings(**control), {})
    return policy, toys.lessons(examples[60:], examples[:60], 16, terms)


def test_all_controls_together_step_train_save_and_load(tmp_path):
    policy, lessons = prepared(80, **EVERY)
    assert len(policy.signals) == len(EVERY) + 1  # With the echo.
    policy.signals.study(lessons.train)
    for parameter in policy.signals.parameters():
        torch.nn.init.normal_(parameter, std=0.3)
    toys.assert_stepping_equals_forcing(policy, lessons.train[:4])

    constraints = {f"{name}_distance": 0.1 for name in policy.controls.bins} | {"appear": 1.0}
    for kind, settings in [
        (SupervisedTask, MLSettings(steps=1)),
        (ConstrainedTask, RLSettings(steps=1, constraints=constraints)),
    ]:
        policy.zero_grad()
        train_policy(kind, policy, lessons, settings)
        untaught = {name for name, p in policy.signals.named_parameters() if not p.grad.any()}
        assert untaught <= ({"echo.boost"} if kind is SupervisedTask else set())  # None repeats.
    save_policy(policy, tmp_path)
    loaded, queries = load_policy(tmp_path), lessons.validation[:6]
    for beam in (toys.beam(1), toys.beam(3)):
        assert write_summaries(loaded, queries, 9, beam) == write_summaries(
            policy, queries, 9, beam
        )


@pytest.mark.parametrize("control", ["keywords", "density_bin"])
def test_the_gradient_of_a_boost_equals_finite_differences(control):
    policy, lessons = prepared(70, **{control: {}}, echo=False)
    task = SupervisedTask(policy, lessons, MLSettings(steps=1))
    [signal] = policy.signals.values()
    [gradient] = torch.autograd.grad(task.loss(task.batch(0)).total, signal.boost)
    losses = []
    for step in (0.01, -0.01):
        signal.boost.data = step * gradient / gradient.norm()
        losses.append(task.loss(task.batch(0)).total.item())
    assert (losses[0] - losses[1]) / 0.02 == pytest.approx(gradient.norm().item(), rel=0.02)


@pytest.mark.parametrize(
    ("control", "chance"),
    [("keywords", 0.55), ("density_bin", 0.35), ("novel_bigram_bin", 0.35), ("exact_length", 0.35)],
)
def test_training_teaches_a_control_and_strict_keeps_to_it(control, chance):
    policy, lessons = prepared(600, **{control: {}})
    settings = MLSettings(steps=150, batch_size=32, learning_rate=5e-3, validate_every=150)
    rows = train_policy(SupervisedTask, policy, lessons, settings).rows
    assert rows[-1]["validation/satisfied"] > chance + 0.25
    outputs = write_strictly(policy, lessons.validation, 16, toys.beam(3))
    written = [(e, o.text) for e, o in zip(lessons.validation, outputs, strict=True) if o.text]
    assert len(written) > 50
    assert all(policy.controls.satisfied(e.request, e.document, text) for e, text in written)


def test_strict_mentions_what_a_model_never_learned_to():
    policy, [example] = deepcopy(toys.trained_policy()), toys.examples(1)
    for phrases in (["swim"], ["here now", "Dogs"], ["xylophone"]):
        example.request.update(words=[5, 8], mention=[p.lower() for p in phrases])
        [output] = write_strictly(policy, [deepcopy(example)], 30, toys.beam(3))
        assert all(f" {phrase.lower()} " in f" {output.text[:-1]} " for phrase in phrases)
        assert 5 <= len(output.text.split()) <= 8


@pytest.mark.parametrize(("value", "index"), [(9, 0), (3.31, 0), (3.3, 1), (1.31, 1), (1.3, 2)])
def test_given_edges_are_upper_ends_and_density_counts_from_the_top(value, index):
    bins = Bins.fit(np.array([1.0, 5.0]), EdgeSettings(edges=[1.3, 3.3]), falls=True)
    assert bins.index(value) == index
    assert bins.index(bins.aim(index)) == index
    assert bins.labels == ["over 3.3", "1.3 to 3.3", "up to 1.3"]


def test_edges_come_from_training_data_alone_and_each_reference_satisfies_its_label():
    settings, train, test = ControlSettings(**EVERY), records(60), toys.records(30)
    terms = terms_of(settings, {})
    controls, labels = label_corpus({"train": train, "test": test}, settings, terms)
    assert controls == label_corpus({"train": train}, settings, terms)[0]
    for record, label in zip(train, labels["train"], strict=True):
        assert controls.satisfied(label.request, record.document, record.summaries[0])


def test_entities_are_the_names_of_the_reference_that_the_opening_has():
    record = Record(
        id="",
        document="ADA LOVELACE met Charles Babbage in 1833. " + "They talked. " * 9 + "In London.",
        summaries=[
            "Ada Lovelace met Babbage in 1833.\nShe was young.\nLondon and Paris were cold."
        ],
    )
    entities = {"within_words": 20, "trim_references": True}
    _, [label] = toys.labelled([record], Terms(), entities=entities)
    assert label.request == {"mention": ["Ada Lovelace", "Babbage"]}
    assert label.reference == "Ada Lovelace met Babbage in 1833.\nShe was young."


def test_a_spec_takes_its_phrases_from_a_column_or_from_its_own_list():
    record = Record(id="", document="cats and dogs", summaries=["dogs"], mention=["cats"])
    for spec, phrases in [(Spec(mention="pets"), ["cats"]), (Spec(mention=["fish"]), ["fish"])]:
        settings = ControlSettings().under(spec)
        controls, labels = label_corpus({"train": [record]}, settings, Terms())
        assert controls.under(spec).with_spec(labels["train"][0].request) == {"mention": phrases}


def test_a_long_document_keeps_the_sentence_with_a_phrase_to_mention():
    policy, _ = prepared(61, keywords={})
    document = (
        "cats sleep here now. dogs bark here. " * 12 + "cats bark fish. " + "birds sing. " * 9
    )
    windows = policy.fitter(max_document_tokens=24)
    plain, asked = windows.documents([document] * 2, [(), ["cats bark"]])
    assert policy.codec.decode(asked.tokens.tolist(), "").startswith("cats bark ")
    assert "cats bark fish." in policy.codec.decode(asked.tokens.tolist(), "")
    assert len(plain.tokens) <= 24 >= len(asked.tokens)


@pytest.mark.parametrize(
    "device", ["cpu", "cpu_cast_as_a_gpu", pytest.param("cuda", marks=pytest.mark.cuda)]
)
@pytest.mark.parametrize("family", ["t5", "gpt2", "pointer"])
def test_a_loaded_model_trains_and_decodes_in_bf16(tmp_path, family, device, monkeypatch):
    some = records(8)
    if family == "pointer":
        made = PointerPolicy.untrained(PointerSettings(embedding=8, width=8), toys.WORDS[:8])
    else:
        sizes = {"n_embd": 16, "n_head": 2, "n_layer": 2, "eos_token_id": toys.END}
        gpt = GPT2LMHeadModel(GPT2Config(vocab_size=len(toys.tokenizer()), **sizes))
        made = policy_for(gpt if family == "gpt2" else toys.stock_model(), toys.tokenizer())
    controls, labels = toys.labelled(some, keywords={}, density_bin={})
    made.add_controls(controls.under(Spec(no_new_numbers=True)))
    save_policy(made, tmp_path)
    if device == "cpu_cast_as_a_gpu":
        device, cast = "cpu", partial(torch.autocast, "cpu", torch.bfloat16, cache_enabled=False)
        monkeypatch.setattr("tether.kernels.precision.nullcontext", cast)
    policy = load_policy(tmp_path).to(device)
    policy.precision = "bf16"
    examples = toys.examples_for(policy, some, labels)
    settings = RLSettings(steps=1, batch_size=2, ml_weight=0.1, passes=2)
    rows = train_policy(ConstrainedTask, policy, toys.lessons(examples, examples), settings).rows
    assert rows[1]["gradient_norm"] > 0
    search = toys.beam(2, coverage_penalty=0.1, block_ngrams=2)
    [output] = write_strictly(policy, examples[:1], 6, search)
    assert bool(output.text) != bool(output.problem)
