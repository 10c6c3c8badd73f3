"""The paper's methods by name, such as `topk-20M`, and the grids on which it tuned them."""

import re
from decimal import Decimal
from typing import Any

MAX_BUDGET = 10**12
# For a user's own examples.
USUAL_PRESET, USUAL_LENGTH = "ga-20M", 32
_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9}
_NAME = re.compile(r"(?P<method>.+?)(-(?P<count>\d{1,13}(\.\d{1,9})?)(?P<unit>[kmg]?))?")

METHODS: dict[str, dict[str, Any]] = {
    "pg": {"pg_weight": 1.0, "entropy_weight": 0.05},
    "pg-topk": {"pg_weight": 1.0, "queue_weight": 50.0, "entropy_weight": 0.01},
    "topk": {"queue_weight": 200.0, "entropy_weight": 0.01},
    "topk-0ent": {"queue_weight": 200.0},
    "simpl": {"pg_weight": 1.0, "queue_weight": 0.5, "entropy_weight": 0.05, "simplify": True},
    "ga": {},
    "rand": {},
}

_PG = {"learning_rate": [1e-5, 1e-4, 1e-3], "entropy_weight": [0.005, 0.01, 0.05, 0.1]}
_QUEUE = _PG | {"queue_weight": [1.0, 10.0, 50.0, 200.0]}
GRIDS: dict[str, dict[str, list[Any]]] = {
    "pg": _PG,
    "pg-topk": _QUEUE,
    "topk": _QUEUE | {"entropy_weight": [0.0, *_PG["entropy_weight"]]},
    "ga": {
        "population": [10, 25, 50, 100, 500],
        "crossover": [0.2, 0.5, 0.7, 0.9, 0.95],
        "mutation": [0.01, 0.03, 0.05, 0.1, 0.15],
    },
}
REPLAY_GRID = {"replay_temperature": [0.25, 0.5, 1.0, 2.0], "replay_share": [0.5, 0.75, 63 / 64]}


def parse_preset(name: str) -> tuple[str, int]:
    """Return a preset's method and its budget of programs, which is the paper's unless stated."""
    found = _NAME.fullmatch(name.strip().lower())
    if not found or (method := found["method"]) not in METHODS:
        raise ValueError(
            f"{name!r:.60} is no preset. One is a method ({', '.join(METHODS)}) and a budget of "
            "programs, as in topk-200K or ga-20M"
        )
    if not found["count"]:
        return method, (500 if method == "simpl" else 20) * _UNITS["m"]
    budget = Decimal(found["count"]) * _UNITS[found["unit"]]
    if budget % 1 or not 1 <= budget <= MAX_BUDGET:
        raise ValueError(f"the budget of {name} must be a whole number from 1 to {MAX_BUDGET:,}")
    return method, int(budget)
