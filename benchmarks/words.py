"""A tokenizer for models with random weights."""

from transformers import T5Tokenizer


def word_tokenizer(size: int) -> T5Tokenizer:
    """Return one in which each id is a word of its own."""
    pieces = ["<pad>", "</s>", "<unk>", "▁w", *(f"▁w{index}" for index in range(4, size))]
    return T5Tokenizer(vocab=[(piece, 0.0) for piece in pieces], extra_ids=0)
