"""Every route of a linear layer against the plain product in double precision."""

import pytest
import torch

from tether.errors import TetherError
from tether.kernels.precision import Copies, computing
from tether.kernels.products import FEW_ROWS, add_weight_gradient, project

CPU = torch.device("cpu")
ERROR = {"fp32": 1e-6, "bf16": 6e-3, "int8": 3e-2}


def operands(rows, outputs, transposed=False):
    torch.manual_seed(0)
    weight = torch.randn(96, outputs) if transposed else torch.randn(outputs, 96)
    return torch.randn(rows, 192)[:, ::2], weight, torch.randn(outputs)


def plain(rows, weight, bias, transposed=False):
    return rows.double() @ (weight if transposed else weight.T).double() + bias


def error(found, expected):
    return ((found - expected).norm() / expected.norm()).item()


@pytest.mark.parametrize("precision", ERROR)
@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("outputs", [7, 301])
@pytest.mark.parametrize("rows", [1, FEW_ROWS, FEW_ROWS + 1])
def test_every_route_gives_the_product(rows, outputs, transposed, precision):
    given = (*operands(rows, outputs, transposed), transposed)
    with computing(CPU, precision):
        found = project(*given)
    assert found.dtype == torch.float32
    assert error(found, plain(*given)) < ERROR[precision]
    assert precision == "fp32" or error(found, plain(*given)) > ERROR["fp32"]


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("learners", [(0, 1, 2), (0,), (1,), (2,)])
def test_gradients_are_those_of_the_product(learners, transposed, precision):
    given, outer = operands(33, 301, transposed), torch.randn(33, 301)
    leaves = [given[index].requires_grad_() for index in learners]
    with computing(CPU, precision):
        found = project(*given, transposed)
    ours = torch.autograd.grad(found, leaves, outer)
    theirs = torch.autograd.grad(plain(*given, transposed), leaves, outer.double())
    assert max(map(error, ours, theirs)) < ERROR[precision]


def test_a_weight_gradient_adds_up_over_slabs():
    total, gradient, rows = torch.ones(2500, 200), torch.randn(90, 2500), torch.randn(90, 200)
    add_weight_gradient(total, gradient, rows)
    assert error(total, 1 + gradient.T.double() @ rows.double()) < ERROR["fp32"]


@pytest.mark.parametrize("precision", ERROR)
def test_a_new_block_sees_changed_weights(precision):
    rows, weight, bias = operands(4, 301)
    for _ in range(2):
        with computing(CPU, precision):
            assert error(project(rows, weight, bias), plain(rows, weight, bias)) < ERROR[precision]
        weight.data.neg_()


def test_in_int8_a_row_is_the_same_in_any_batch():
    rows, weight, bias = operands(4, 301)
    rows[1], rows[2] = 1000 * rows[1], 0
    with computing(CPU, "int8"):
        together = project(rows, weight, bias)
        assert torch.equal(together[:1], project(rows[:1], weight, bias))
    assert torch.equal(together[2], bias)


def test_int8_is_refused_on_a_gpu():
    with pytest.raises(TetherError, match="int8 is for the CPU"):
        computing(torch.device("cuda"), "int8").__enter__()


def test_copies_for_speed_keep_to_their_budget(monkeypatch):
    (rows, weight, bias), copies = operands(4, 301), Copies()
    monkeypatch.setattr("tether.kernels.precision.MAX_OPTIONAL_BYTES", weight.nbytes)
    other = -weight
    with computing(CPU, "fp32", copies):
        for one in (weight, other):
            assert error(project(rows, one, bias), plain(rows, one, bias)) < ERROR["fp32"]
    assert copies.has_room_for(weight)
    assert not copies.has_room_for(other)
