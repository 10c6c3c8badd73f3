"""The tuned engine against transformers' own `generate` and forward pass."""

import itertools
import math
from collections import Counter

import pytest
import torch
from scipy.stats import chisquare
from transformers import T5ForConditionalGeneration

from tests import toys
from tether.errors import TetherError
from tether.summarization.aclsum import aclsum_records
from tether.summarization.corpus import Record
from tether.summarization.generation import writing
from tether.summarization.generation.beam import beam_search
from tether.summarization.generation.decoder import Decoder
from tether.summarization.generation.rules import NgramBlocker
from tether.summarization.generation.sampling import draw, greedy, sample
from tether.summarization.generation.writing import read_outputs, write_summaries
from tether.summarization.model.storage import load_pretrained


def ending_model(seed, **overrides):
    """A model whose searches end at many different lengths."""
    model = toys.stock_model(seed, **overrides)
    written = itertools.chain(*toys.stock_generate(model, toys.examples(12), 12))
    frequent = Counter(written).most_common(3)[-1][0]
    with torch.no_grad():
        model.shared.weight[[toys.END, frequent]] = model.shared.weight[[frequent, toys.END]]
    return model


ARCHITECTURES = [{}, {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}]


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.usefixtures("any_size")
def test_greedy_equals_transformers(architecture):
    examples = toys.examples(12) + toys.examples(3)
    lengths = set()
    for seed in range(4):
        model = ending_model(seed, **architecture)
        policy = toys.policy(model)
        ours = greedy(policy, policy.prompts(examples), 20)
        assert ours == toys.stock_generate(model, examples, 20)
        lengths |= set(map(len, ours))
    assert len(lengths) > 5


@pytest.mark.parametrize("beam_size", [2, 3, 5])
@pytest.mark.usefixtures("any_size")
def test_beam_search_equals_transformers(beam_size):
    examples = toys.examples(10) + toys.examples(2)
    lengths = set()
    for seed, penalty in itertools.product(range(3), [0.0, 0.6, 1.0, 2.0]):
        model = ending_model(seed)
        policy = toys.policy(model)
        ours = beam_search(
            policy, policy.prompts(examples), 16, toys.beam(beam_size, length_penalty=penalty)
        )
        options = {"num_beams": beam_size, "length_penalty": penalty}
        assert ours == toys.stock_generate(model, examples, 16, **options)
        lengths |= set(map(len, ours))
    assert len(lengths) > 4


@pytest.mark.parametrize("beam_size", [1, 4])
def test_real_t5_equals_transformers(beam_size):
    policy = load_pretrained("google-t5/t5-small")
    stock = T5ForConditionalGeneration.from_pretrained("google-t5/t5-small")
    rows = list(aclsum_records("validation"))[:21:7]
    records = [Record(id="", document="summarize: " + r.document, summaries=["x"]) for r in rows]
    examples = toys.examples_of(records, policy.tokenizer)
    expected = toys.stock_generate(stock, examples, 60, num_beams=beam_size)
    assert write_summaries(policy, examples, 60, toys.beam(beam_size)) == read_outputs(
        policy, examples, expected
    )


@pytest.mark.parametrize("signal", ["countdown", "bin_token"])
def test_a_beam_that_drops_nothing_finds_the_likeliest_summary(signal):
    """Signals have no stock twin, so brute force checks that they follow their beams."""
    policy = toys.policy(signal=signal, trained_signal=True)
    vocabulary = range(len(policy.tokenizer))
    others = [token for token in vocabulary if token != toys.END]
    everything = [[toys.END], *map(list, itertools.product(others, vocabulary))]
    for example in toys.examples(3):
        prompts = policy.prompts([example])
        logits = policy.teacher_force(prompts.repeat(len(everything)), everything).logits()
        chosen = logits.log_softmax(-1).gather(1, policy.pack(everything)[:, None])
        means = torch.stack([part.mean() for part in chosen.split(list(map(len, everything)))])
        assert beam_search(policy, prompts, 2, toys.beam(len(vocabulary))) == [
            everything[means.argmax()]
        ]


@pytest.mark.parametrize("signal", ["countdown", "bin_token"])
@torch.no_grad()
def test_stepping_equals_teacher_forcing_as_rows_move_and_finish(signal):
    policy = toys.policy(signal=signal, trained_signal=True)
    toys.assert_stepping_equals_forcing(policy, toys.examples(6))


def test_sampling_is_not_cut_to_the_top_50():
    torch.manual_seed(0)
    policy = toys.policy(toys.stock_model(vocab_size=100))
    policy.model.lm_head.weight.data.zero_()
    prompts = policy.prompts(toys.examples(1)).repeat(3000)
    summaries = sample(policy, prompts, 1)
    assert {tokens[0] for tokens in summaries} == set(range(100))
    log_probs = policy.teacher_force(prompts, summaries).logits().log_softmax(-1)
    assert log_probs.unique().tolist() == pytest.approx([-4.605], abs=1e-3)


def test_samples_follow_the_stock_distribution_at_their_temperature():
    model, examples = toys.stock_model(), toys.examples(1)
    policy = toys.policy(model)
    summaries = sample(policy, policy.prompts(examples).repeat(20_000), 1, temperature=2.0)
    counts = torch.tensor(summaries).flatten().bincount(minlength=len(policy.tokenizer))
    expected = toys.stock_log_probs(model, examples, [[0]], 2.0)[0].detach().double().softmax(0)
    assert chisquare(counts, 20_000 * expected).pvalue > 0.001
    assert [toys.END] in summaries, "a rollout may stop at once"


def test_an_impossible_token_is_never_drawn():
    logits = torch.tensor([-math.inf, 0.0, -math.inf, 0.0, -math.inf]).expand(5000, -1)
    assert set(draw(logits, torch.rand(len(logits))).tolist()) == {1, 3}


@pytest.mark.parametrize("pad_is_end", [False, True])
def test_a_summary_holds_its_end_token_and_nothing_after(pad_is_end):
    policy = toys.policy()
    policy.end_token = policy.tokenizer.pad_token_id if pad_is_end else toys.END
    summaries = sample(policy, policy.prompts(toys.examples(8)).repeat(8), 30, temperature=3.0)
    finished = [output.finished for output in read_outputs(policy, toys.examples(64), summaries)]
    assert 0 < sum(finished) < len(finished)
    for tokens, ended in zip(summaries, finished, strict=True):
        assert policy.end_token not in tokens[:-1]
        assert tokens[-1] == policy.end_token if ended else len(tokens) == 30


def test_only_the_explicit_cap_ends_a_long_summary():
    policy = toys.policy()
    policy.end_token = -5
    prompts = policy.prompts(toys.examples(1))
    assert [
        len(greedy(policy, prompts, 60)[0]),
        len(beam_search(policy, prompts, 60, toys.beam(2))[0]),
    ] == [
        60,
        60,
    ]


@pytest.mark.parametrize("beam_size", [1, 3])
def test_batching_changes_neither_the_summaries_nor_their_order(beam_size, monkeypatch):
    policy, examples = toys.policy(trained_signal=True), toys.examples(9)
    alone = [
        write_summaries(policy, [example], 12, toys.beam(beam_size))[0] for example in examples
    ]
    monkeypatch.setattr(writing, "MAX_TOKENS_ENCODED", 70)
    assert write_summaries(policy, examples, 12, toys.beam(beam_size)) == alone
    assert len(set(alone)) > 4


@pytest.mark.parametrize("n", [1, 2, 3])
def test_blocking_equals_transformers(n):
    model, examples = ending_model(0), toys.examples(6)
    for size in (1, 3):
        found = write_summaries(toys.policy(model), examples, 14, toys.beam(size, block_ngrams=n))
        expected = toys.stock_generate(model, examples, 14, num_beams=size, no_repeat_ngram_size=n)
        assert [output.tokens for output in found] == expected


def test_an_ngram_with_an_exempt_token_may_repeat():
    written = torch.tensor([[5, 6, 5, 7, 5]])
    for exempt, blocked in (([], [6, 7]), ([7], [6]), ([5], [])):
        scores = NgramBlocker(2, exempt)(written, torch.zeros(1, 9))
        assert scores[0].isinf().nonzero()[:, 0].tolist() == blocked


@torch.no_grad()
def test_the_penalties_rank_summaries_as_brute_force_does():
    policy, winners = toys.policy(ending_model(1)), set()
    size = len(policy.tokenizer)
    others = [token for token in range(size) if token != toys.END]
    everything = [[toys.END], *map(list, itertools.product(others, range(size)))]
    prompts = policy.prompts(toys.examples(1))
    for power, weight in itertools.product([0.0, 9.0], [0.0, 30.0]):
        options = {"length_form": "wu", "coverage_form": "wu", "coverage_penalty": weight}
        settings = toys.beam(size, length_penalty=power, **options)
        decoder = Decoder(policy, prompts.repeat(len(everything)), 2, settings)
        first = decoder.next_log_probs()
        alone = first[0, toys.END] - decoder.coverage_penalty()[0]
        tokens = torch.tensor([[summary[0], summary[-1]] for summary in everything])
        decoder.append(tokens[:, 0])
        totals = first.gather(1, tokens[:, :1]) + decoder.next_log_probs().gather(1, tokens[:, 1:])
        scores = totals[:, 0] / (7 / 6) ** power - decoder.coverage_penalty()
        scores[0] = alone
        assert beam_search(policy, prompts, 2, settings) == [everything[scores.argmax()]]
        winners.add(int(scores.argmax()))
    assert len(winners) > 1


def test_dropping_rows_less_often_changes_no_sample(monkeypatch):
    policy, found = toys.policy(ending_model(0), trained_signal=True), []
    for interval in ("1", "5"):
        monkeypatch.setenv("TETHER_DROP_EVERY", interval)
        torch.manual_seed(0)
        found.append(sample(policy, policy.prompts(toys.examples(6)).repeat(4), 30, 3.0))
    assert found[0] == found[1]
    assert len(set(map(len, found[0]))) > 5

    monkeypatch.setenv("TETHER_DROP_EVERY", "0")
    with pytest.raises(TetherError, match="TETHER_DROP_EVERY"):
        sample(policy, policy.prompts(toys.examples(1)), 3)


def test_between_drops_no_value_is_read_back_from_the_device(monkeypatch):
    monkeypatch.setenv("TETHER_DROP_EVERY", "99")
    policy = toys.policy()
    prompts = policy.prompts(toys.examples(3)).repeat(2)

    def waits(tokens):
        with torch.profiler.profile() as profile:
            sample(policy, prompts, tokens)
        names = ("aten::_local_scalar_dense", "aten::nonzero", "aten::equal", "aten::bincount")
        return sum(event.name in names for event in profile.events())

    assert waits(2) == waits(6) > 0
