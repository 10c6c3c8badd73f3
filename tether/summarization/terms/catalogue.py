"""The built-in terms: a few functions, under names that fix some of their options."""

from math import inf

from tether.summarization.copying import MEASURES
from tether.summarization.settings import CORRUPTION_MODEL
from tether.summarization.terms import content, form, judged, overlap, reading
from tether.summarization.terms.term import Term

BIN_SCALES = {
    "distance": "Bins away from the requested {}, over the number of bins",
    "steps": "Bins away from the requested {}",
    "miss": "1 outside the requested {}",
    "hit": "1 inside the requested {}",
}


def _rouge(description: str, *variants: str) -> Term:
    return Term(overlap.rouge, description, {"variants": list(variants)})


def _bin_terms(control: str) -> dict[str, Term]:
    is_length = control == "length_bin"
    return {
        f"{control}_{scale}": Term(
            form.bins_off,
            description.format(control.replace("_", " ")),
            {"control": control, "scale": scale},
            highest=inf if scale == "steps" else 1,
            blame=form.words_out_of_range if is_length and scale != "hit" else None,
            needs="words" if is_length else control,
        )
        for scale, description in BIN_SCALES.items()
    }


def _length_error(description: str, relative: bool) -> Term:
    options, blame = {"relative": relative}, form.words_out_of_range
    return Term(form.length_error, description, options, highest=inf, blame=blame, needs="words")


def _repeats(description: str, share: bool) -> Term:
    return Term(form.repeats, description, {"n": 3, "share": share}, blame=form.repeating_words)


def _unbounded(term: Term) -> Term:
    return Term(term.function, term.description, term.options, lowest=-inf, highest=inf)


TERMS = {
    "rouge_1": _rouge("ROUGE-1", "rouge1"),
    "rouge_2": _rouge("ROUGE-2", "rouge2"),
    "rouge_l": _rouge("ROUGE-L", "rougeL"),
    "rouge_lsum": _rouge("ROUGE-Lsum", "rougeLsum"),
    "rouge_mean": _rouge("Mean of ROUGE-1, -2 and -L", "rouge1", "rouge2", "rougeL"),
    "bertscore": Term(overlap.bertscore, "BERTScore F1", {"rescale": False}, lowest=-1),
    "bertscore_rescaled": Term(
        overlap.bertscore, "BERTScore F1, with unrelated texts near 0", {"rescale": True}, -inf
    ),
    "length_capped_recall": Term(
        overlap.length_capped_recall,
        "ROUGE-L recall within the reference's length, less the words past it",
        lowest=-inf,
    ),
    "entity_rouge_lsum": Term(
        overlap.mention_rouge_lsum, "ROUGE-Lsum, weighted to requested phrases", needs="mention"
    ),
    **_bin_terms("length_bin"),
    "length_error": _length_error("Words away from the requested length", relative=False),
    "length_error_relative": _length_error("The same, over the requested length", relative=True),
    "length": Term(form.length, "Words", highest=inf),
    "too_short": Term(form.too_short, "1 for fewer than `words` words"),
    "trigram_repeat_share": _repeats("Share of trigrams that are repeats", share=True),
    "trigram_repeat_any": _repeats("1 if a trigram repeats", share=False),
    "bad_ending": Term(
        form.bad_ending, "1 if unfinished or with a broken sentence", blame=form.bad_endings
    ),
    "novel_bigrams": Term(form.novel_ngrams, "Share of bigrams not in the document", {"n": 2}),
    "novel_trigrams": Term(form.novel_ngrams, "Share of trigrams not in the document", {"n": 3}),
    "density": Term(form.density, "Mean length of the copied run that a word is in", highest=inf),
    "fusion": Term(form.fusion, "Source sentences per summary sentence", highest=3),
    **{name: term for control in MEASURES for name, term in _bin_terms(control).items()},
    "appear": Term(
        content.mentioned,
        "Share of requested phrases that appear",
        {"missing": False},
        needs="mention",
    ),
    "missing_mentions": Term(
        content.mentioned,
        "Share of requested phrases that are missing",
        {"missing": True},
        needs="mention",
    ),
    "entity_repeat": Term(
        content.mention_repeat, "Share of sentences with a requested phrase twice", needs="mention"
    ),
    "entity_f2": Term(judged.entity_f2, "F2 of names against those requested", needs="mention"),
    "qa_f1": Term(
        judged.cloze, "F1 of answers to cloze questions", {"measure": "f1"}, needs="mention"
    ),
    "cloze_confidence": Term(
        judged.cloze,
        "Probability of the right answers to cloze questions",
        {"measure": "confidence"},
        needs="mention",
    ),
    "new_numbers": Term(
        content.new_numbers,
        "1 if a number is not in the document",
        blame=content.words_after_new_numbers,
    ),
    "abrupt_ending": Term(
        judged.abrupt_ending,
        "1 if a language model would not stop there",
        blame=judged.at_the_end,
    ),
    "new_names": Term(judged.new_names, "1 if a name is not in the document"),
    "entailment": Term(judged.entailment, "Probability that the document entails a sentence"),
    "banned_words": Term(content.banned_words, "1 if one of `words` appears"),
    "unsupported_but": Term(
        content.banned_words,
        '1 if "but" appears, and not in a reference',
        {"words": ["but"], "unless_in_reference": True},
    ),
    "style_classifier": Term(judged.classifier, "Probability of `label` under `model`"),
    "corruption_classifier": Term(
        judged.classifier,
        "Probability of being corrupted text",
        {"model": CORRUPTION_MODEL, "label": "corrupted"},
    ),
    "reading_ease": _unbounded(Term(reading.reading_ease, "Flesch reading ease")),
    "reading_grade": _unbounded(Term(reading.reading_grade, "Flesch-Kincaid grade")),
    "too_easy": Term(
        reading.reading_ease_past, "1 from a reading ease of 45", {"ease": 45.0, "easier": True}
    ),
    "too_hard": Term(
        reading.reading_ease_past, "1 under a reading ease of 55", {"ease": 55.0, "easier": False}
    ),
    "word_complexity": Term(reading.word_complexity, "Mean difficulty of words", highest=inf),
    "kl_to_start": _unbounded(Term(form.drift, "Log-probability per token, over the ml model's")),
}
