"""Linear layers for the few rows of a decoding step, which PyTorch's CPU default serves badly."""

import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

from tether.runtime import lowered

FEW_ROWS = 48
MANY_ROWS = 256
MANY_OUTPUTS = 8192


def project(rows: Tensor, weight: Tensor) -> Tensor:
    """Return rows @ weightᵀ, by the route that is fastest for this many rows."""
    if rows.is_cpu and not torch.is_grad_enabled():
        if len(rows) <= FEW_ROWS:
            return (weight @ rows.T).T.contiguous()
        is_fp32 = not torch.is_autocast_enabled("cpu")
        is_large = len(rows) >= MANY_ROWS or len(weight) >= MANY_OUTPUTS
        if is_fp32 and is_large and weight.is_contiguous() and torch.backends.mkldnn.is_available():
            return nn.functional.linear(rows.to_mkldnn(), weight).to_dense()
    return nn.functional.linear(rows, weight)


def _apply(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    output = project(inputs.flatten(0, -2), weight).view(*inputs.shape[:-1], -1)
    return output if bias is None else output + bias.to(output.dtype)


class FewRowsLinear(nn.Linear):
    """A linear layer that goes through `project`."""

    def forward(self, input: Tensor) -> Tensor:  # noqa: A002 - nn.Linear's name
        """Apply the layer."""
        return _apply(input, lowered(self.weight), self.bias)


class FewRowsConv1D(Conv1D):
    """The same for GPT-2's layers, which keep their weights transposed."""

    def forward(self, x: Tensor) -> Tensor:
        """Apply the layer."""
        return _apply(x, lowered(self.weight).T, self.bias)


def speed_up_linear_layers(model: nn.Module) -> None:
    """Switch the layers over in place, which keeps tied weights tied."""
    faster: dict[type, type] = {nn.Linear: FewRowsLinear, Conv1D: FewRowsConv1D}
    for module in model.modules():
        if type(module) in faster:
            module.__class__ = faster[type(module)]
