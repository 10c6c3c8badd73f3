"""BF's tokens. Programs are rows of them."""

import numpy as np

SYMBOLS = "_><+-[].,"
END, RIGHT, LEFT, PLUS, MINUS, OPEN, CLOSE, PRINT, READ = range(len(SYMBOLS))
MAX_BASE = 256
MAX_LENGTH = 1000
STEP_LIMIT = 5000
_TOKENS = np.array([max(SYMBOLS.find(chr(code)), END) for code in range(128)], np.uint8)


def tokens_of(text: str) -> np.ndarray:
    """Return a program's tokens. Any other character is inert, as the end token is."""
    return _TOKENS[np.frombuffer(text.encode("ascii", "replace"), np.uint8)]


def text_of(tokens: np.ndarray) -> str:
    """Return a program as it is written, without end tokens."""
    return "".join(SYMBOLS[token] for token in tokens.tolist() if token != END)


def lengths_of(programs: np.ndarray) -> np.ndarray:
    """Return each row's length up to its first end token, which counts."""
    ends = programs == END
    return np.where(ends.any(1), ends.argmax(1) + 1, programs.shape[1])


def random_programs(draws: np.random.Generator, count: int, length: int) -> np.ndarray:
    """Return uniform programs without an end token."""
    return draws.integers(RIGHT, READ + 1, (count, length), np.uint8)
