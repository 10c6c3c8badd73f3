from itertools import permutations, product

import numpy as np
import pytest
import torch
from scipy.stats import chisquare

from tests.routing import toys
from tether.errors import TetherError
from tether.rl.checkpoints import Checkpoints
from tether.rl.loop import Trainer
from tether.rl.settings import ComputeSettings
from tether.routing.attention import Rollouts, learned, symmetries
from tether.routing.environment import GrowingTour, step
from tether.routing.instances import uniform
from tether.routing.joint import JointTraining
from tether.routing.model import Router
from tether.routing.pomo import Pretraining
from tether.routing.settings import DecodeSettings, JointSettings, PretrainSettings
from tether.routing.solvers import farthest_insertion, greedy, path_lengths

POINT = {"action": "point", "grid": 8, "node_width": 4, "channels": 4}


def joint_task(router, **changes):
    return JointTraining(
        router, JointSettings(**toys.SETTINGS["joint"] | changes), starts=4, seed=0
    )


def train(task, checkpoints=None):
    return Trainer(task, task.loop_settings, 0, checkpoints).run()


def test_a_cycle_is_cut_between_its_ends_and_read_from_the_first():
    entered = torch.tensor([[[2, 0, 1, 3], [2, 4, 1, 3], [0, 3, 1, 2], [1, 3, 2, 4]]])
    expected = [[0, 2, 3, 1, 4], [0, 1, 3, 2, 4], [0, 2, 1, 3, 4], [0, 1, 3, 2, 4]]
    assert Rollouts(entered).paths[0].tolist() == expected


def test_rollouts_are_drawn_with_the_probabilities_that_one_pass_gives_them():
    torch.manual_seed(0)
    network, points = toys.router().solver.eval(), torch.rand(1, 5, 2)
    every = [[2, *rest] for end in (0, 4) for rest in permutations([1, 3, end])]
    with torch.no_grad():
        chances = network.log_probs(network.encode(points), Rollouts(torch.tensor([every]))).exp()[
            0
        ]
        drawn = network.roll_out(network.encode(points.expand(6000, -1, -1)), 3, is_greedy=False)
    assert chances.sum().item() == pytest.approx(1)
    seen = [drawn.entered[:, 1].tolist().count(one) for one in every]
    assert chisquare(seen, 6000 * chances.double() / chances.double().sum()).pvalue > 0.01


def test_the_best_of_eight_symmetries_wins_whatever_else_is_in_the_batch():
    points, network = np.random.default_rng(0).random((3, 9, 2)), toys.router().solver
    views = symmetries(torch.tensor(points)).numpy()
    assert len(np.unique(views[0].round(6), axis=0)) == 8
    np.testing.assert_allclose(path_lengths(views), path_lengths(points)[:, None].repeat(8, 1))
    plain = learned(network, DecodeSettings(symmetries=1))
    expected = [path_lengths(own, plain(own)).min() for own in views]
    assert path_lengths(points, learned(network, DecodeSettings())(points)) == pytest.approx(
        expected
    )


def test_pomo_learns_to_beat_the_nearest_neighbour():
    network = toys.router(solver={"width": 16, "layers": 1, "heads": 2}).solver
    points = uniform("test", 256, 7)
    solver = learned(network, DecodeSettings(symmetries=1))
    rival, before = (path_lengths(points, solve(points)).mean() for solve in (greedy, solver))
    settings = PretrainSettings(
        steps=100, cities=7, batch_size=32, learning_rate=1e-2, validate_every=100
    )
    Trainer(Pretraining(network, settings, 0), settings, 0).run()
    assert path_lengths(points, solver(points)).mean() < 0.97 * rival < before


def test_each_cell_has_the_greatest_of_its_cities_even_on_the_border():
    torch.manual_seed(0)
    encoder, features = toys.router(policy=POINT).policy.encoder, torch.rand(2, 90, 8)
    features[:, 0, :2], features[:, 1, :2] = 1, 0
    image = encoder.pooled(features)[0]
    for own, found in zip(features, image, strict=True):
        points = own[:, :2]
        cells = (points * 8).floor().clamp(max=7)
        together = (cells[:, None] == cells).all(-1).float()
        offsets = points - (cells + 0.5) / 8, points - together @ points / together.sum(1, True)
        cities = torch.cat([own, *offsets], 1) @ encoder.embedding.weight.T
        cities = ((cities - cities.mean(0)) / (cities.var(0, correction=0) + 1e-3).sqrt()).relu()
        for x, y in product(range(8), repeat=2):
            inside = (cells == torch.tensor([x, y])).all(1)
            torch.testing.assert_close(found[:, x, y], (cities * inside[:, None]).amax(0))


def test_a_cell_is_chosen_next_to_the_tour_and_else_anywhere_open():
    router = toys.router()
    points = np.array([[0.1, 0.1], [0.1, 0.15], [0.3, 0.1], *[[0.9, 0.6]] * 13])
    tour = GrowingTour(points, router.design.fragment)
    assert router.policy.choose([tour]).tolist() == [[0.375, 0.125]]
    tour.replace(np.array([1, 2, 0]), np.arange(3))
    assert router.policy.choose([tour]).tolist() == [[0.875, 0.625]]


@pytest.mark.parametrize("policy", [POINT, toys.SETTINGS["policy"]], ids=["point", "cell"])
def test_ppo_learns_to_aim_where_it_is_paid(policy, monkeypatch):
    router = toys.router(policy=policy, fragment={"size": 5, "new": 3, "neighbours": 6})
    changes = {"solver": "greedy", "steps": 8, "episodes": 16, "passes": 4, "batch_size": 64}
    task = joint_task(router, learning_rate=3e-3, discount=0.0, anchor_weight=0.0, **changes)

    def paid_for_height(moves, _):
        return np.array([move.anchor[1] for move in moves])

    def first_heights():
        tours = [GrowingTour(p, router.design.fragment) for p in uniform("test", 128, 30)]
        for _ in range(4):
            moves = step(tours, router.policy.choose(tours), farthest_insertion)
        return np.mean([move.anchor[1] for move in moves])

    monkeypatch.setattr(task, "_rewards", paid_for_height)
    before, trainer = first_heights(), Trainer(task, task.loop_settings, 0)
    for number in range(1, 9):
        trainer.step(number)
    assert first_heights() > before + 0.1


def test_rewards_rank_episodes_by_length_and_old_probabilities_are_those_of_acting():
    router, points = toys.router(), uniform("test", 1, 30)[0]
    tours = [GrowingTour(points, router.design.fragment) for _ in range(5)]
    torch.manual_seed(0)
    rollout = joint_task(router, solver="insertion").roll_out(tours)
    lengths, firsts = np.array([t.length for t in tours]), np.cumsum([0, *(t.steps for t in tours)])
    assert lengths.std() > 0.01
    returns = rollout.targets.returns[firsts[:-1]]
    np.testing.assert_allclose(returns - returns.mean(), lengths.mean() - lengths, atol=1e-5)
    log_probs = router.policy(rollout.features).actions.log_prob(rollout.actions)
    torch.testing.assert_close(log_probs, rollout.targets.log_probs)


def test_the_greedy_solver_earns_nothing_over_itself():
    router = toys.router()
    task = joint_task(router, solver="greedy", reward="over_greedy", per_new_city=True)
    rollout = task.roll_out([GrowingTour(uniform("test", 1, 30)[0], router.design.fragment)])
    assert rollout.targets.returns.abs().max() < 1e-9


@pytest.mark.parametrize("policy", [POINT, toys.SETTINGS["policy"]], ids=["point", "cell"])
def test_joint_training_moves_both_networks_and_resumes_to_the_same_state(policy, tmp_path):
    def state(folder, *lengths):
        (tmp_path / folder).mkdir()
        checkpoints = Checkpoints(tmp_path / folder, ComputeSettings())
        for steps in lengths:
            train(joint_task(toys.router(policy=policy), steps=steps), checkpoints)
        return checkpoints.latest()

    whole, resumed, start = state("whole", 3), state("resumed", 1, 3), toys.router(policy=policy)
    torch.testing.assert_close(resumed["weights"], whole["weights"], rtol=0, atol=0)
    torch.testing.assert_close(resumed["task"], whole["task"], rtol=0, atol=0)
    pairs = zip(start.named_parameters(), whole["weights"], strict=False)
    assert {name.split(".")[0] for (name, a), b in pairs if not a.equal(b)} == {"solver", "policy"}
    assert whole["task"]["fragments"].shape[1:] == (12, 2)


def test_validation_leaves_the_buffer_alone():
    task = joint_task(toys.router())
    assert (task.validate().rewards < 0).all()
    assert not task.fragments


def test_a_model_comes_back_whole_or_is_refused(tmp_path):
    router, folder = Router(toys.router().design, seed=5), tmp_path / "model"
    router.save(folder)
    torch.testing.assert_close(Router.load(folder).state_dict(), router.state_dict())
    manifest = folder / "routing.json"
    for old, new in [
        ('"width": 16', '"width": 32'),
        ('"format_version": 1', '"format_version": 2'),
    ]:
        manifest.write_text(manifest.read_text().replace(old, new))
        with pytest.raises(TetherError, match="damaged, or from a newer"):
            Router.load(folder)
