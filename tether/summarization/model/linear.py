"""Linear layers for the few rows of a decoding step, which PyTorch's CPU default serves badly."""

import torch
from torch import Tensor, nn

FEW_ROWS = 48
MANY_OUTPUTS = 8192


def project(rows: Tensor, weight: Tensor) -> Tensor:
    """Return rows @ weightᵀ, by the route that is fastest for this many rows."""
    if rows.is_cpu and not (torch.is_grad_enabled() or torch.is_autocast_enabled("cpu")):
        if len(rows) <= FEW_ROWS:
            return (weight @ rows.T).T.contiguous()
        if len(weight) >= MANY_OUTPUTS and torch.backends.mkldnn.is_available():
            return nn.functional.linear(rows.to_mkldnn(), weight).to_dense()
    return nn.functional.linear(rows, weight)


class FewRowsLinear(nn.Linear):
    """A linear layer that goes through `project`."""

    def forward(self, input: Tensor) -> Tensor:  # noqa: A002 - nn.Linear's name
        """Apply the layer."""
        output = project(input.flatten(0, -2), self.weight).view(*input.shape[:-1], -1)
        return output if self.bias is None else output + self.bias.to(output.dtype)


def speed_up_linear_layers(model: nn.Module) -> None:
    """Switch the layers over in place, which keeps tied weights tied."""
    for module in model.modules():
        if type(module) is nn.Linear:
            module.__class__ = FewRowsLinear
