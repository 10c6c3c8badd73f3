"""Program synthesis as one would first write it: the peers of `benchmarks.programs`."""

import random

import torch
from torch import nn

from tests.programs import oracle
from tether.programs.genetic import LEAST_WEIGHT
from tether.programs.language import SYMBOLS
from tether.programs.policy import EMBEDDING, UNITS
from tether.programs.reward import Scorer
from tether.programs.settings import ELITES, SearchSettings
from tether.programs.tasks import Problem
from tether.rl.queue import PriorityQueue

TOKENS = SYMBOLS[1:]


def random_search(problem: Problem, settings: SearchSettings, seed: int) -> float:
    """Return the best reward."""
    dice, cases = random.Random(seed), problem.training()
    programs = ("".join(dice.choices(TOKENS, k=settings.length)) for _ in range(settings.budget))
    return max(oracle.reward(program, cases, problem.base)[0] for program in programs)


def genetic_search(problem: Problem, settings: SearchSettings, seed: int) -> float:
    """Return the best reward. No program is scored twice."""
    dice, cases, size = random.Random(seed), problem.training(), settings.population
    programs = ["".join(dice.choices(TOKENS, k=settings.length)) for _ in range(size)]
    known: dict[str, float] = {}
    for _ in range(settings.budget // size):
        for program in set(programs) - known.keys():
            known[program] = oracle.reward(program, cases, problem.base)[0]
        elites = sorted(set(programs), key=known.__getitem__)[-ELITES:]
        weights = [max(known[program], 0) + LEAST_WEIGHT for program in programs]
        children = dice.choices(programs, weights, k=size - ELITES)
        for n in range(0, len(children) - 1, 2):
            if dice.random() < settings.crossover:
                cut, (a, b) = dice.randrange(settings.length), children[n : n + 2]
                children[n : n + 2] = a[:cut] + b[cut:], b[:cut] + a[cut:]
        programs = elites + [_mutated(child, settings.mutation, dice) for child in children]
    return max(known.values())


def _mutated(text: str, rate: float, dice: random.Random) -> str:
    for n in range(len(text)):
        if dice.random() < rate:
            kind, back, new = dice.randrange(4), dice.random() < 0.5, dice.choice(TOKENS)
            if kind == 0 and 0 < n < len(text) - 1:
                text = text[:n] + new + text[n:-1] if back else text[1:n] + new + text[n:]
            elif kind <= 1:
                text = text[:n] + text[n + 1 :] + new if back else new + text[:n] + text[n + 1 :]
            elif kind == 2:
                text = text[-1] + text[:-1] if back else text[1:] + text[0]
            else:
                text = text[:n] + new + text[n + 1 :]
    return text


def neural_search(scorer: Scorer, settings: SearchSettings, seed: int) -> float:
    """Return the best reward. One pass, a token at a time, both draws and keeps the graph."""
    torch.manual_seed(seed)
    size, best = settings.batch_size, -torch.inf
    embedding = nn.Embedding(len(SYMBOLS), EMBEDDING)
    cells = nn.ModuleList(map(nn.LSTMCell, (EMBEDDING, *UNITS), UNITS))
    head = nn.Linear(UNITS[-1], len(TOKENS), bias=False)
    weights = list(nn.ModuleList([embedding, cells, head]).parameters())
    optimizer = torch.optim.RMSprop(weights, settings.learning_rate)
    queue, baseline = PriorityQueue(settings.queue_size), 0.0
    for _ in range(settings.budget // size):
        queued = random.choice(queue.episodes) if queue.entries else [1] * settings.length
        tokens, states = torch.zeros(size + 1, dtype=torch.long), [None] * len(cells)
        written, distributions = [], []
        for forced in queued:
            below = embedding(tokens)
            for level, cell in enumerate(cells):
                states[level] = state = cell(below, states[level])
                below = state[0]
            distributions.append(head(below).log_softmax(-1))
            tokens = torch.multinomial(distributions[-1].detach().exp(), 1)[:, 0] + 1
            tokens[size] = forced
            written.append(tokens)
        programs, log_probs = torch.stack(written, 1), torch.stack(distributions, 1)
        rewards = scorer(programs[:size].byte().numpy()).rewards
        taken = log_probs.gather(-1, programs[..., None] - 1).sum((1, 2))
        loss = -settings.pg_weight * taken[:size] @ torch.tensor(rewards - baseline).float()
        loss += settings.entropy_weight * (log_probs.exp() * log_probs)[:size].sum()
        loss -= settings.queue_weight * bool(queue.entries) * taken[size]
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(weights, settings.clip_norm)
        optimizer.step()
        for reward in rewards.tolist():
            baseline = 0.99 * baseline + 0.01 * reward
        queue.offer(rewards.max(), programs[rewards.argmax()].tolist())
        best = max(best, rewards.max())
    return best
