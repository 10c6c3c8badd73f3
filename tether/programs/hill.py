"""A task that runs no BF: to climb a known path of token triples, past dead ends."""

import numpy as np

from tether.programs.language import END, READ
from tether.programs.reward import Scores

_TRIPLES = dict(
    zip("abcdefgh", ["123", "456", "787", "654", "321", "851", "642", "183"], strict=True)
)
_SOLUTION = "abcdefgh"
_PATHS = [
    [tuple(map(int, _TRIPLES[name])) for name in path]
    for path in ("abh", "abgh", "aefg", "abcdeba", _SOLUTION)
]
_FARTHEST = READ // 2
LENGTH = 3 * len(_SOLUTION)


def score_climbs(programs: np.ndarray, lengths: np.ndarray | None = None) -> Scores:
    """Score each row, as any scorer does. No bonus is needed, as there is one solution."""
    rows = (row[: row.index(END)] if END in row else row for row in programs.tolist())
    rewards = np.array(list(map(_height, rows)))
    return Scores(rewards, rewards == len(_SOLUTION))


def _height(tokens: list[int]) -> float:
    paths, height = _PATHS, 0
    while triple := tuple(tokens[3 * height : 3 * height + 3]):
        if not (paths := [path for path in paths if len(path) > height]):
            return height - len(triple) / 3
        if distance := min(_distance(triple, path[height]) for path in paths):
            return height + 1 - distance / (3 * _FARTHEST)
        paths = [path for path in paths if path[height] == triple]
        height += 1
    return height


def _distance(triple: tuple[int, ...], legal: tuple[int, ...]) -> int:
    gaps = (abs(a - b) for a, b in zip(triple, legal, strict=False))
    return sum(min(gap, READ - gap) for gap in gaps) + _FARTHEST * (3 - len(triple))
