from tether.routing.model import Router
from tether.routing.settings import Design

SETTINGS = {
    "seed": 0,
    "fragment": {"size": 12, "new": 8, "neighbours": 6},
    "solver": {"width": 16, "layers": 1, "heads": 2, "sees_distances": True},
    "policy": {"action": "cell", "node_width": 4, "channels": 4},
    "pretrain": {"steps": 4, "cities": 12, "batch_size": 4},
    "joint": {
        "steps": 3,
        "cities": 30,
        "episodes": 3,
        "passes": 2,
        "batch_size": 8,
        "finetune": {"updates": 1, "batch_size": 2},
        "decode": {"starts": 2, "symmetries": 1},
        "validation_instances": 2,
    },
    "evaluate": {"sets": [{"cities": 30, "instances": 3}], "solvers": ["learned"], "fragments": 4},
}


def router(**changes):
    sections = {name: SETTINGS[name] for name in ("fragment", "solver", "policy")}
    return Router(Design(**sections | changes))
