"""Answers to questions about a text, by an extractive model."""

from collections.abc import Sequence

import regex
import torch
from transformers import AutoModelForQuestionAnswering

from tether.summarization.experts.loading import load_expert

MAX_ANSWER_TOKENS = 16


def answer(model: str, asked: Sequence[tuple[str, str, str]]) -> list[tuple[str, float]]:
    """For each question, text and right answer: the model's answer, and P(right answer)."""
    expert = load_expert(AutoModelForQuestionAnswering, model)
    work = list(dict.fromkeys(asked))
    questions, texts = [expert.shortened(q) for q, _, _ in work], [text for _, text, _ in work]
    best, confidence = [(0.0, "")] * len(work), [0.0] * len(work)
    for number, tokens, logits in expert.read(questions, texts, cut="only_second"):
        inside = [place for place, side in enumerate(tokens.sequence_ids) if side == 1]
        if not inside:
            continue
        _, text, right = work[number]
        starts, ends = zip(*tokens.offsets[inside[0] : inside[-1] + 1], strict=True)
        spans = torch.outer(*(side[inside].softmax(0) for side in logits))
        spans = spans.triu().tril(MAX_ANSWER_TOKENS)
        first, last = divmod(int(spans.argmax()), len(inside))
        best[number] = max(best[number], (spans.max().item(), text[starts[first] : ends[last]]))
        share = sum(
            spans[starts.index(found.start()), ends.index(found.end())].item()
            for found in regex.finditer(regex.escape(right), text, regex.IGNORECASE)
            if found.start() in starts and found.end() in ends
        )
        confidence[number] = max(confidence[number], share)
    answers = {key: (best[number][1], confidence[number]) for number, key in enumerate(work)}
    return [answers[key] for key in asked]
