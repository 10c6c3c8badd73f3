"""The rules of decoding that a hub model's makers put in its generation_config.json."""

from transformers import (
    ForcedBOSTokenLogitsProcessor,
    LogitsProcessorList,
    MinLengthLogitsProcessor,
    NoRepeatNGramLogitsProcessor,
)

from tether.summarization.model.seq2seq import Seq2Seq


def advised_rules(model: Seq2Seq, with_min_length: bool = True) -> LogitsProcessorList:
    """Return those that shape the text. A forced end is left out: it would hide a cut."""
    advice, rules = model.advice, LogitsProcessorList()
    if advice.no_repeat_ngram_size:
        rules.append(NoRepeatNGramLogitsProcessor(advice.no_repeat_ngram_size))
    if advice.min_length and with_min_length:
        rules.append(
            MinLengthLogitsProcessor(advice.min_length, model.end_token, str(model.device))
        )
    if advice.forced_bos_token_id is not None:
        rules.append(ForcedBOSTokenLogitsProcessor(advice.forced_bos_token_id))
    return rules
