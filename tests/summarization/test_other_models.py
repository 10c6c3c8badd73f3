"""Every family of models through the engine and the trainer, against stock transformers."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers

from tests import toys
from tether.errors import TetherError
from tether.summarization.examples import Query
from tether.summarization.generation.decoder import Decoder
from tether.summarization.generation.writing import read_outputs, write_summaries
from tether.summarization.model.plain import PlainPolicy
from tether.summarization.model.storage import load_policy, save_policy, starting_policy
from tether.summarization.settings import LoraSettings, MLSettings, ModelSettings, RLSettings
from tether.summarization.training.constrained import ConstrainedTask
from tether.summarization.training.recipe import train_policy
from tether.summarization.training.supervised import SupervisedTask

LIKE_BART = {
    "d_model": 32,
    "init_std": 0.3,
    "max_position_embeddings": 64,
    **{f"{side}_layers": 2 for side in ("encoder", "decoder")},
    **{f"{side}_attention_heads": 4 for side in ("encoder", "decoder")},
    **{f"{side}_ffn_dim": 64 for side in ("encoder", "decoder")},
}
LIKE_T5 = {"d_model": 32, "d_kv": 8, "d_ff": 64, "num_layers": 2, "num_heads": 4}
LIKE_GPT = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "max_position_embeddings": 64,
    "initializer_range": 0.3,
}
LIKE_LLAMA = LIKE_GPT | {"intermediate_size": 64, "num_key_value_heads": 2, "head_dim": 8}
FAST = {
    **dict.fromkeys(("bart", "mbart", "pegasus"), LIKE_BART),
    "mt5": LIKE_T5,
    "gpt2": LIKE_GPT,
    **dict.fromkeys(("llama", "qwen2", "qwen3"), LIKE_LLAMA),
}
PLAIN = {
    "led": LIKE_BART | {"attention_window": 4},
    "longt5": LIKE_T5,
    "umt5": LIKE_T5,
    "gpt_neox": LIKE_GPT | {"intermediate_size": 64},
    "gemma2": LIKE_LLAMA | {"final_logit_softcapping": 5.0},
}
ARCHITECTURES = FAST | PLAIN
ADVICE = {"no_repeat_ngram_size": 2, "min_length": 5, "forced_bos_token_id": 3}


def saved_model(folder, kind, **advice):
    torch.manual_seed(0)
    ids = {"pad_token_id": 0, "eos_token_id": toys.END, "decoder_start_token_id": 0}
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=len(toys.tokenizer()), bos_token_id=0, **ids, **ARCHITECTURES[kind]
    )
    auto = "AutoModelForSeq2SeqLM" if config.is_encoder_decoder else "AutoModelForCausalLM"
    model = getattr(transformers, auto).from_config(config).eval()
    if hasattr(model, "final_logits_bias"):
        model.final_logits_bias[0, toys.END] = 2.5
    model.generation_config = transformers.GenerationConfig(**ids, **advice)
    deepcopy(model).save_pretrained(folder)
    toys.tokenizer().save_pretrained(folder)
    return model


def prompted(count):
    """Examples whose source ends on a full stop, as a decoder-only model's must not end at all."""
    return [replace(e, source=np.append(e.source[:-1], np.int64(4))) for e in toys.examples(count)]


def stock_output(model, example, summary, **options):
    source = torch.tensor(example.source).long()[None]
    if model.config.is_encoder_decoder:
        return model(source, decoder_input_ids=torch.tensor([[0, *summary[:-1]]]), **options)
    return model(torch.cat([source, torch.tensor([summary[:-1]]).long()], dim=1), **options)


def stock_summary(model, example, **options):
    source = torch.tensor(example.source).long()[None]
    [row] = model.generate(source, attention_mask=source * 0 + 1, max_new_tokens=12, **options)
    return row[1 if model.config.is_encoder_decoder else source.shape[1] :].tolist()


@pytest.mark.parametrize("kind", ARCHITECTURES)
@pytest.mark.usefixtures("any_size")
def test_the_summaries_are_those_of_transformers(tmp_path, kind):
    has_encoder = "hidden_size" not in ARCHITECTURES[kind]
    for advice in [{}, *[ADVICE | {"num_beams": 2, "early_stopping": True}] * has_encoder]:
        stock, examples = saved_model(tmp_path, kind, **advice), prompted(6)
        model = load_policy(tmp_path)
        assert isinstance(model, PlainPolicy) == (kind in PLAIN)
        for beams in (1, 3):
            expected = [stock_summary(stock, example, num_beams=beams) for example in examples]
            found = write_summaries(model, examples, 12, toys.beam(beams))
            assert [list(output.tokens) for output in found] == expected


@pytest.mark.parametrize("kind", ARCHITECTURES)
@pytest.mark.usefixtures("any_size")
def test_shared_documents_give_the_stock_log_probs_and_gradients(tmp_path, kind):
    stock, examples = saved_model(tmp_path, kind), prompted(3)
    policy = load_policy(tmp_path)
    policy.add_controls(toys.controls())
    prompts = policy.prompts(examples).repeat(2)
    summaries = [torch.randint(3, 30, (length,)).tolist() for length in (5, 1, 9, 3, 7, 2)]
    tokens = policy.pack(summaries)
    loss = policy.teacher_force(prompts, summaries).total(
        lambda piece, logits: torch.nn.functional.cross_entropy(logits, tokens[piece])
    )
    rows = zip(prompts.queries, summaries, strict=True)
    logits = torch.cat([stock_output(stock, e, s).logits[0, -len(s) :] for e, s in rows])
    expected = torch.nn.functional.cross_entropy(logits, tokens)
    assert loss.item() == pytest.approx(expected.item(), abs=1e-4)
    (loss + expected).backward()
    for ours, (name, theirs) in zip(
        policy.model.parameters(), stock.named_parameters(), strict=True
    ):
        if theirs.grad is not None:
            torch.testing.assert_close(ours.grad, theirs.grad, atol=2e-4, rtol=1e-3, msg=name)


@pytest.mark.parametrize("kind", ARCHITECTURES)
@torch.no_grad()
def test_signals_reach_stepping_as_they_reach_teacher_forcing(tmp_path, kind):
    saved_model(tmp_path, kind)
    policy, examples = load_policy(tmp_path), prompted(4)
    policy.add_controls(toys.controls())
    without = Decoder(policy, policy.prompts(examples), 6).next_logits()
    torch.nn.init.normal_(policy.signals["length_bin"].weight)
    assert not torch.allclose(without, Decoder(policy, policy.prompts(examples), 6).next_logits())
    toys.assert_stepping_equals_forcing(policy, examples)


@pytest.mark.parametrize("kind", ["mt5", "bart", "gpt2", "llama"])
@pytest.mark.parametrize("form", ["wu", "summary"])
@torch.no_grad()
def test_the_coverage_penalty_follows_the_stock_attention(tmp_path, kind, form):
    stock, examples = saved_model(tmp_path, kind), prompted(3)
    stock = type(stock).from_pretrained(tmp_path, attn_implementation="eager")
    policy, summary = load_policy(tmp_path), list(range(8, 38))
    settings = toys.beam(2, coverage_penalty=0.5, coverage_form=form)
    decoder = Decoder(policy, policy.prompts(examples), len(summary), settings)
    for token in summary:
        decoder.next_logits()
        decoder.append(torch.full((3,), token))
    for example, found in zip(examples, decoder.coverage_penalty(), strict=True):
        output = stock_output(stock, example, summary, output_attentions=True)
        if stock.config.is_encoder_decoder:
            weights = torch.cat(output.cross_attentions)
        else:
            weights = torch.cat(output.attentions)[..., -len(summary) :, : len(example.source) - 1]
        coverage = (weights / weights.sum(-1, keepdim=True)).mean((0, 1)).sum(0)
        faults = -coverage.clamp(max=1).log() if form == "wu" else coverage.clamp(min=1) - 1
        assert found.item() == pytest.approx(0.5 * faults.sum().item(), abs=1e-3)


@pytest.mark.parametrize("kind", ["mt5", "bart", "gpt2", "llama", "gpt_neox"])
def test_lora_trains_low_rank_changes_and_saves_a_plain_model(tmp_path, kind):
    before, examples = saved_model(tmp_path / "base", kind), prompted(32)
    policy, lessons = load_policy(tmp_path / "base"), toys.lessons(examples, examples)
    policy.advice = transformers.GenerationConfig()
    policy.add_controls(toys.controls())
    lora, settings = LoraSettings(rank=2), MLSettings(steps=40, learning_rate=1e-2)
    history = train_policy(SupervisedTask, policy, lessons, settings, lora)
    save_policy(policy, tmp_path / "ml")
    merged = load_policy(tmp_path / "ml")
    assert history.kept_step == 40
    reward = SupervisedTask(merged, lessons, settings).validate().rewards.mean()
    assert reward == pytest.approx(history.rows[-1]["validation/reward"], abs=0.02)

    after = type(before).from_pretrained(tmp_path / "ml")
    pairs = zip(after.named_parameters(), before.parameters(), strict=True)
    changes = {name: now - then for (name, now), then in pairs if not torch.equal(now, then)}
    assert {int(torch.linalg.matrix_rank(c, atol=1e-4)) for c in changes.values()} == {2}
    assert not any("encoder." in name or "embed" in name for name in changes)
    rows = train_policy(ConstrainedTask, merged, lessons, RLSettings(steps=2), lora).rows
    assert rows[1]["kl"] == pytest.approx(0, abs=1e-5)
    assert rows[2]["kl"] > 0


def test_the_lowest_blocks_and_the_embeddings_of_a_decoder_can_be_frozen(tmp_path):
    saved_model(tmp_path, "gpt2")
    policy = load_policy(tmp_path)
    policy.freeze(encoder=True, blocks=1)
    trained = {n.split(".")[2] for n, p in policy.model.named_parameters() if p.requires_grad}
    assert trained == {"1", "weight", "bias"}  # The last block, and the final norm.


def test_the_prefix_and_the_window_come_from_the_models_own_files(tmp_path):
    saved_model(tmp_path, "bart")
    windows = [load_policy(source).windows for source in (tmp_path, "google-t5/t5-small")]
    assert [(w.prefix, w.max_document_tokens) for w in windows] == [("", 64), ("summarize: ", 512)]


@pytest.mark.parametrize(("kind", "document", "key"), [("bart", 65, "doc"), ("gpt2", 50, "sum")])
def test_windows_past_a_models_positions_are_refused(tmp_path, kind, document, key):
    saved_model(tmp_path, kind)
    settings = ModelSettings(
        name=str(tmp_path), max_document_tokens=document, max_summary_tokens=16
    )
    with pytest.raises(TetherError, match=f"model.max_{key}.* has positions for only"):
        starting_policy(settings, [])


def test_real_distilgpt2_goes_on_from_its_cue_as_transformers_does():
    name = "distilbert/distilgpt2"
    policy = starting_policy(ModelSettings(name=name, max_document_tokens=24), [])
    texts = ["The cat sat on the mat. " * 9, "It rained <|endoftext|> all day."]
    fitted = list(policy.fitter().documents(texts))
    assert all(policy.tokenizer.decode(f.tokens).endswith("\nTL;DR:") for f in fitted)
    assert not any(policy.end_token in f.tokens for f in fitted)
    [target] = policy.fitter().summaries(["A cat sat."])
    assert policy.tokenizer.decode(target.tokens) == " A cat sat.<|endoftext|>"

    queries = [Query(text, f.tokens, {}) for text, f in zip(texts, fitted, strict=True)]
    stock = transformers.AutoModelForCausalLM.from_pretrained(name)
    expected = read_outputs(policy, queries, [stock_summary(stock, query) for query in queries])
    assert write_summaries(policy, queries, 12) == expected


@pytest.mark.parametrize("lengths", [(1,), (1, 1), (1, 5)])
def test_a_prompt_of_one_token_shares_nothing_and_still_works(tmp_path, lengths):
    stock = saved_model(tmp_path, "gpt2")
    examples = [replace(e, source=e.source[:n]) for e, n in zip(prompted(2), lengths, strict=False)]
    found = write_summaries(load_policy(tmp_path), examples, 12)
    assert [list(o.tokens) for o in found] == [stock_summary(stock, e) for e in examples]
