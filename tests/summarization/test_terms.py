import numpy as np
import pytest
import torch
import transformers

from tests import toys
from tether.errors import TetherError
from tether.summarization.answers import Scores
from tether.summarization.control_settings import ControlSettings
from tether.summarization.endings import as_one_line
from tether.summarization.scoring import headline
from tether.summarization.terms.lookup import Terms
from tether.summarization.terms.term import Attempt


def value(term, summary, reference="Cats sleep.", words=(4, 6), finished=True):
    attempt = Attempt("", [reference], {"words": list(words)}, summary, finished)
    return Terms().measure([term], [attempt], toys.controls())[term][0]


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("rouge_1", 1.0),
        ("rouge_2", 2 / 3),
        ("rouge_l", 0.5),
        ("rouge_lsum", 1.0),
        ("rouge_mean", (1 + 2 / 3 + 0.5) / 3),
    ],
)
def test_rouge_rewards(term, expected):
    assert value(term, "Dogs bark. Cats sleep.", "Cats sleep. Dogs bark.") == pytest.approx(
        expected
    )


@pytest.mark.parametrize(
    ("length", "words", "bins"),
    [
        (4, (4, 6), 0),
        (6, (4, 6), 0),
        (7, (4, 6), 1),
        (50, (1, 3), 2),
        (500, (7, None), 0),
        (0, (1, 3), 1),
        (6, (4, 5), 1),
        (2, (None, 5), 0),
    ],
)
def test_length_bin_distance(length, words, bins):
    assert value("length_bin_distance", "word " * length, words=words) == pytest.approx(bins / 3)


@pytest.mark.parametrize(
    ("summary", "share"),
    [("", 0), ("a a", 0), ("a b c d", 0), ("a a a a a", 2 / 3), ("A b, c . a b c.", 1 / 4)],
)
def test_repeated_trigrams(summary, share):
    assert value("trigram_repeat_share", summary) == pytest.approx(share)


@pytest.mark.parametrize(
    "summary",
    ["", ".", "Cats sleep", "Cats sleep on the.", "Cats and . Dogs bark.", "Cats sleep,."],
)
def test_broken_endings(summary):
    assert value("bad_ending", summary) == 1


@pytest.mark.parametrize(
    "summary",
    ["Cats sleep.", 'He said "go."', "Take plan A.", "They bathe .", "猫睡。", "Is it in?"],
)
def test_sound_endings(summary):
    assert value("bad_ending", summary) == 0
    assert value("bad_ending", summary, finished=False) == 1


def test_what_people_wrote_sets_the_standard():
    long = "The new mayor took her oath."
    assert value("bad_ending", "She was then sworn in.", reference=long) == 1
    assert value("bad_ending", "She was then sworn in.", reference="They swore her in.") == 0
    assert value("bad_ending", f"{long} The result.", reference=long) == 1
    assert value("bad_ending", f"{long} Crowds cheered.", reference=f"{long} It rained.") == 0


@pytest.mark.parametrize("end", ["Mr.", "Sen.", "the U."])
def test_a_summary_may_not_stop_within_a_name(end):
    summary = f"They will talk about it with {end}"
    assert value("bad_ending", summary, reference="They will talk to Mr. Li.") == 1
    assert value("bad_ending", summary, reference=summary) == 0
    assert value("bad_ending", "The U.S. model answers in 5 ms.") == 0


@pytest.mark.parametrize(
    ("written", "taught"),
    [
        (
            "It rains .\nRoads are 'shut'\n\nNo one is hurt",
            "It rains. Roads are 'shut'. No one is hurt.",
        ),
        ("It rains on\nthe roads,\nAnna says.", "It rains on the roads, Anna says."),
        ("A title\nIts subtitle", "A title Its subtitle"),
        ("Wait . . . it is .5 , non ?", "Wait . . . it is .5 , non ?"),
    ],
)
def test_a_target_is_one_line_whose_sentences_have_their_stops(written, taught):
    assert as_one_line(written) == taught


def test_titles_need_no_full_stop():
    assert value("bad_ending", "Sleeping cats", reference="On cats") == 0
    assert value("bad_ending", "Sleeping cats of the", reference="On cats") == 1


@pytest.mark.parametrize(
    ("reward", "constraints", "message"),
    [
        ({"rogue": 1}, {}, "rl.reward.rogue: no such term"),
        (
            {"rouge_1": 1},
            {"lenght": 0.1},
            "rl.constraints.lenght: no such term. Did you mean length",
        ),
        ({"rouge_1": 1}, {"trigram_repeat_share": -0.9}, "trigram_repeat_share: .* impossible"),
        ({"rouge_1": 1}, {"bad_ending": 2}, "bad_ending: .* from 0 to 1"),
    ],
)
def test_a_wrong_objective_is_named(reward, constraints, message):
    with pytest.raises(TetherError, match=message):
        Terms().check(reward, constraints, ControlSettings())


def test_a_headline_is_the_plain_mean():
    rows = [
        Scores(id="", document=0, words=1, metrics={"rouge1": score}, terms={})
        for score in (1, 0, 0)
    ]
    assert headline(rows) == {"rouge1": 33.33}


def values(term, summaries, document="", request=None, reference="", **options):
    attempts = [Attempt(document, [reference], request or {}, summary) for summary in summaries]
    return list(Terms({term: options}).measure([term], attempts)[term])


def test_banned_words_are_whole_words_in_any_case():
    texts = ["It is VERY good.", "Every one.", "We are so sorry."]
    assert values("banned_words", texts, words=["very", "so sorry"]) == [1, 0, 1]


def test_the_reading_formulas_give_their_textbook_values():
    assert values("reading_ease", ["The cat sat on the mat."]) == pytest.approx([116.145])
    assert values("reading_grade", ["The cat sat on the mat."]) == pytest.approx([-1.45])


def test_names_and_numbers_may_come_from_the_document_or_the_request():
    document, request = "Maria Lopez sold 12 boats in Lisbon.", {"mention": ["Boeing 747"]}
    texts = [
        "Lopez sold twelve boats.",
        "Lopez sold 13 boats in Madrid.",
        "It is a Boeing 747.",
        "",
    ]
    for term in ("new_names", "new_numbers"):
        assert values(term, texts, document, request) == [0, 1, 0, 0]


def test_entailment_finds_its_evidence_anywhere_in_a_long_document(tmp_path):
    """A tiny random model stands in for the NLI model, whose own windows are the truth."""
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = transformers.BertConfig(
        **sizes, initializer_range=1.0, id2label={0: "neutral", 1: "ENTAILMENT"}
    )
    model = transformers.BertForSequenceClassification(config).eval()
    name = "distilbert/distilbert-base-uncased"
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, model_max_length=32)
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    document, claims = " ".join(r.document for r in toys.records(4)), ["Cats sing.", "It rains."]

    def best(claim):
        cut = {"truncation": "only_first", "stride": 4, "return_overflowing_tokens": True}
        windows = tokenizer(document, claim, padding=True, return_tensors="pt", **cut)
        assert len(windows.pop("overflow_to_sample_mapping")) > 2
        return model(**windows).logits.softmax(1)[:, 1].max().item()

    found = values("entailment", [" ".join(claims), ""], document, model=str(tmp_path))
    assert found == pytest.approx([sum(map(best, claims)) / 2, 0], abs=1e-4)
    with pytest.raises(TetherError, match="has no label 'yes', only neutral, ENTAILMENT"):
        values("entailment", claims, document, model=str(tmp_path), label="yes")


def test_an_ending_is_abrupt_where_the_stock_language_model_would_not_stop():
    from transformers import AutoModelForCausalLM, AutoTokenizer

    from tether.summarization.experts.stops import stop_probabilities
    from tether.summarization.terms.judged import LANGUAGE_MODEL, abrupt_ending

    texts = ["The city is one of the eight municipal", "It rained on Monday", "He is"]
    model = AutoModelForCausalLM.from_pretrained(LANGUAGE_MODEL)
    tokenizer = AutoTokenizer.from_pretrained(LANGUAGE_MODEL)
    for text, found in zip(texts, stop_probabilities(LANGUAGE_MODEL, texts), strict=True):
        shares = model(**tokenizer(f"\n{text}", return_tensors="pt")).logits[0, -1].softmax(-1)
        usual = shares[tokenizer.convert_tokens_to_ids([".", "!", "?", '."', "Ġ.", "..."])].sum()
        assert found == pytest.approx(usual.item(), abs=0.01)

    attempts = [Attempt("", ["A sentence."], {}, f"So it is. {text} .", True) for text in texts]
    title = Attempt("", ["A title"], {}, texts[0], True)
    assert abrupt_ending([*attempts, title]) == [True, False, True, False]
    marked = ["Last year, sales fell by 50%.", "The minister called the plan 'a disaster'."]
    assert not any(abrupt_ending([Attempt("", [], {}, text, True) for text in marked]))


def test_a_model_without_the_right_head_is_refused():
    with pytest.raises(TetherError, match="has not been trained for SequenceClassification"):
        values("style_classifier", ["a"], model="distilbert/distilbert-base-uncased", label=1)


def test_a_pasted_list_of_names_appears_but_answers_little():
    reference = "Maria Lopez sued Acme. The court in Lisbon fined Globex."
    request = {"mention": ["Maria Lopez", "Acme", "Lisbon", "Globex"]}
    texts = [reference, "Globex, Lisbon, Acme, Maria Lopez.", ""]
    assert values("appear", texts, "", request) == [1, 1, 0]
    good, pasted, empty = values("qa_f1", texts, "", request, reference)
    assert good > pasted + 0.3
    assert empty == 0


@pytest.mark.parametrize("term", ["appear", "missing_mentions", "qa_f1", "cloze_confidence"])
def test_a_request_with_no_phrase_has_no_value(term):
    assert np.isnan(values(term, ["Cats sleep."], request={"mention": []})).all()
