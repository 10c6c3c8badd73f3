"""The pointer-generator, against its equations and on a task that only copying solves."""

import random
import string

import pytest
import torch

import tether
from tests import toys
from tether.summarization.corpus import Record
from tether.summarization.model.pointer import PointerPolicy
from tether.summarization.model.storage import save_policy
from tether.summarization.settings import MLSettings, PointerSettings
from tether.summarization.training.recipe import train_policy
from tether.summarization.training.supervised import SupervisedTask


def records(count, seed=0):
    """Each summary names the one rare word of its document."""
    rng, made = random.Random(seed), []
    for _ in range(count):
        words, name = (
            rng.choices(toys.WORDS, k=8),
            "".join(rng.choices(string.ascii_lowercase, k=7)),
        )
        words.insert(rng.randrange(8), name)
        made.append(Record(id="", document=" ".join(words), summaries=[f"here {name} sing now."]))
    return made


def prepared(some, signal="countdown", **settings):
    shape = PointerSettings(vocabulary=16, embedding=16, width=24, dropout=0.0, **settings)
    policy = PointerPolicy.untrained(shape, [" ".join(toys.WORDS) + ".", "a b c d e"])
    controls, labels = toys.labelled(some, exact_length={"signal": signal})
    policy.add_controls(controls)
    return policy, toys.examples_for(policy, some, labels)


def test_rare_words_get_slots_that_spell_them_back():
    policy, _ = prepared(records(1))
    document = "Cats meet Zorro (and Łukasz's dogs); Zorro sings."
    [ids, other] = policy.codec.encode([document, "zorro meet nobody."], [document] * 2)
    assert policy.codec.decode(ids, document) == document.lower()
    assert policy.codec.decode(other, document) == "zorro meet ⁇."
    assert other[0] == ids[2] >= policy.codec.first_slot


@torch.no_grad()
def test_a_batch_follows_the_equations_written_out_for_one_example():
    policy, examples = prepared([*records(2), Record(id="", document="zz", summaries=["zz."])])
    model = policy.model
    torch.nn.init.normal_(model.coverage)
    found = policy.teacher_force(policy.prompts(examples), list(map(policy.target, examples)))
    expected, penalty = [], 0
    for example in examples:
        source = torch.tensor(example.source).long()
        states, last = model.encoder(policy.embed(source))
        hidden, coverage = last.view(1, -1), torch.zeros(len(source))
        for token in [policy.codec.start, *example.target[:-1].tolist()]:
            word = policy.embed(torch.tensor([token]))
            _, hidden = model.decoder(torch.cat([word, torch.zeros_like(word)], 1), hidden)
            inner = model.key(states) + model.query(hidden) + coverage[:, None] * model.coverage
            attention = model.energy(inner.tanh())[:, 0].softmax(0)
            joined = torch.cat([attention @ states, hidden[0]])[None]
            gate = model.gate(torch.cat([joined, word], 1)).sigmoid().item()
            shares = torch.zeros(len(policy.tokenizer))
            shares[: policy.codec.first_slot] = gate * model.output(model.mixer(joined))[0].softmax(
                0
            )
            expected.append(shares.index_add(0, source, (1 - gate) * attention))
            penalty += torch.minimum(attention, coverage).sum()
            coverage += attention
    torch.testing.assert_close(found.logits().exp(), torch.stack(expected), atol=1e-5, rtol=0)
    assert found.penalty.item() == pytest.approx(penalty.item(), abs=1e-4)


def test_the_coverage_loss_counts_earlier_steps_only():
    policy, examples = prepared(records(1))
    assert policy.teacher_force(policy.prompts(examples), [[5]]).penalty == 0


@pytest.mark.parametrize("signal", ["countdown", "constant"])
def test_stepping_equals_teacher_forcing(signal):
    policy, examples = prepared(records(4), signal)
    torch.nn.init.normal_(policy.signals["length_bin"].weight)
    toys.assert_stepping_equals_forcing(policy, examples)


def test_it_learns_to_copy_words_that_it_has_never_seen(tmp_path):
    policy, examples = prepared(records(400))
    settings = MLSettings(steps=120, batch_size=16, learning_rate=2e-2, validate_every=120)
    train_policy(SupervisedTask, policy, toys.lessons(examples[20:], examples[:20]), settings)
    save_policy(policy, tmp_path)
    new = records(10, seed=1)
    written = tether.Summarizer.load(tmp_path).summarize([r.document for r in new], words=4)
    assert written == [record.summaries[0] for record in new]


@torch.no_grad()
def test_an_unknown_word_becomes_the_most_attended_one_and_never_the_end():
    policy, [example] = prepared(records(1))
    summary = [policy.codec.unknown_word, policy.end_token]
    attention = policy.teacher_force(policy.prompts([example]), [summary]).attention[0]
    assert policy.text(example, summary) == example.document.split()[attention[:-1].argmax()]
    assert prepared(records(1), replace_unknown=False)[0].text(example, summary) == "⁇"
