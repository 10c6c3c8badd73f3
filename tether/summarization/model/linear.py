"""A linear layer for the few rows of a decoding step."""

import torch
from torch import Tensor, nn

FEW_ROWS = range(2, 193)


class FewRowsLinear(nn.Linear):
    """Computes (W xᵀ)ᵀ for few rows on the CPU, where BLAS does that faster than x Wᵀ."""

    def forward(self, input: Tensor) -> Tensor:  # noqa: A002 - nn.Linear's name
        """Apply the layer."""
        rows = input.reshape(-1, self.in_features)
        if torch.is_grad_enabled() or not input.is_cpu or len(rows) not in FEW_ROWS:
            return super().forward(input)
        return (self.weight @ rows.T).T.contiguous().view(*input.shape[:-1], -1)


def speed_up_linear_layers(model: nn.Module) -> None:
    """Switch the layers without a bias over in place, which keeps tied weights tied."""
    for module in model.modules():
        if type(module) is nn.Linear and module.bias is None:
            module.__class__ = FewRowsLinear
