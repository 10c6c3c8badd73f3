import json

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import BertConfig, T5ForConditionalGeneration

from tests import toys
from tether.errors import TetherError
from tether.summarization.examples import Query
from tether.summarization.generation.sampling import sample
from tether.summarization.generation.writing import write_summaries
from tether.summarization.model import encoder
from tether.summarization.model.storage import load_policy, load_pretrained, save_policy
from tether.summarization.model.vocabulary import Vocabulary
from tether.summarization.signals.countdown import Countdown
from tether.summarization.words import count_words


def log_probs(policy, examples, summaries):
    return policy.teacher_force(policy.prompts(examples), summaries).logits().log_softmax(-1)


def test_log_probs_equal_the_stock_model_batched_and_alone():
    model = toys.stock_model()
    policy, examples = toys.policy(model), toys.examples(5) + toys.examples(2)
    summaries = sample(policy, policy.prompts(examples), 25, temperature=3.0)
    batched = log_probs(policy, examples, summaries)
    alone = [log_probs(policy, [e], [s]) for e, s in zip(examples, summaries, strict=True)]
    for expected in (toys.stock_log_probs(model, examples, summaries), torch.cat(alone)):
        torch.testing.assert_close(batched, expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("signal", ["countdown", "bin_token"])
def test_signal_gradients_equal_finite_differences(signal):
    policy, examples = toys.policy(signal=signal, trained_signal=True), toys.examples(4)
    summaries = [example.target.tolist() for example in examples]
    weight = policy.signals["length_bin"].weight

    def likelihood():
        return (
            log_probs(policy, examples, summaries).gather(1, policy.pack(summaries)[:, None]).sum()
        )

    [gradient] = torch.autograd.grad(likelihood(), weight)
    nudge = 0.003 * gradient / gradient.norm()
    with torch.no_grad():
        weight += nudge
        above = likelihood()
        weight -= 2 * nudge
        slope = (above - likelihood()) / 0.006
    assert slope.item() == pytest.approx(gradient.norm().item(), rel=0.02)


@pytest.fixture(scope="module")
def countdown(t5_tokenizer):
    return Countdown(toys.controls().length_bin, Vocabulary(t5_tokenizer, 32128), 1, size=1)


# Special tokens, a lone space, punctuation, and ids that the model has but the tokenizer lacks.
AWKWARD_IDS = st.sampled_from([0, 1, 2, 3, 5, 6, 7, 18, 31, 41, 61, 32099, 32127])


@given(tokens=st.lists(st.integers(0, 32127) | AWKWARD_IDS, max_size=25))
def test_the_countdown_counts_the_words_of_the_final_text(countdown, t5_tokenizer, tokens):
    state = countdown.start([Query("", None, {"words": [40, 40]})])
    for token in tokens:
        state = countdown.advance(state, torch.tensor([token]))
    assert 40 - state[0, 0] == count_words(t5_tokenizer.backend_tokenizer.decode(tokens))


def test_a_frozen_encoder_runs_once_per_document_within_its_bound(monkeypatch):
    policy, examples = toys.policy(), toys.examples(3)
    calls = []
    encode = policy.encode
    monkeypatch.setattr(policy, "encode", lambda some: calls.extend(some) or encode(some))
    expected = policy.prompts(examples + examples).padded()
    assert len(calls) == 3

    two_documents = sum(len(example.source) for example in examples[:2]) * 32 * 4
    monkeypatch.setattr(encoder, "MAX_CACHE_BYTES", two_documents)
    policy.freeze(True)
    policy.train()
    for _ in range(2):
        torch.testing.assert_close(policy.prompts(examples).padded(), expected)
    assert len(calls) == 3 + 3 + 1


@pytest.mark.parametrize("signal", ["countdown", "bin_token"])
def test_a_saved_model_writes_the_same_and_opens_in_transformers(tmp_path, signal):
    model = toys.stock_model()
    policy, examples = toys.policy(model, signal, trained_signal=True), toys.examples(5)
    save_policy(policy, tmp_path)
    assert {file.suffix for file in tmp_path.iterdir()} == {".json", ".safetensors"}
    loaded = load_policy(tmp_path)
    assert loaded.controls == policy.controls
    assert write_summaries(loaded, examples, 10) == write_summaries(policy, examples, 10)
    reopened = T5ForConditionalGeneration.from_pretrained(tmp_path)
    assert toys.stock_generate(reopened, examples, 10) == toys.stock_generate(model, examples, 10)


def test_models_that_cannot_be_used_are_named(tmp_path):
    with pytest.raises(TetherError, match="Cannot load the model"):
        load_pretrained(tmp_path)
    BertConfig().save_pretrained(tmp_path)
    with pytest.raises(TetherError, match="is a bert model that does not write"):
        load_pretrained(tmp_path)
    (tmp_path / "tether.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(TetherError, match="newer Tether"):
        load_policy(tmp_path)
