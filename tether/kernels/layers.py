"""Layers that go through our kernels, with the weights and the results of PyTorch's."""

from torch import Tensor, nn
from transformers.activations import NewGELUActivation
from transformers.models.t5.modeling_t5 import T5LayerNorm
from transformers.pytorch_utils import Conv1D

from tether.kernels.dropout import dropout
from tether.kernels.products import project


class FastLinear(nn.Linear):
    """A linear layer."""

    def forward(self, input: Tensor) -> Tensor:  # noqa: A002 - nn.Linear's name
        """Apply the layer."""
        found = project(input.flatten(0, -2), self.weight, self.bias)
        return found.view(*input.shape[:-1], self.out_features)


class FastConv1D(Conv1D):
    """GPT-2's linear layer, which keeps its weights transposed."""

    def forward(self, x: Tensor) -> Tensor:
        """Apply the layer."""
        found = project(x.flatten(0, -2), self.weight, self.bias, transposed=True)
        return found.view(*x.shape[:-1], self.nf)


class FastDropout(nn.Dropout):
    """Dropout."""

    def forward(self, input: Tensor) -> Tensor:  # noqa: A002 - nn.Dropout's name
        """Apply the layer."""
        return dropout(input, self.p) if self.training else input


class FastGELU(NewGELUActivation):
    """The activation of GPT-2 and FLAN-T5, in one pass over the values instead of eight."""

    def forward(self, input: Tensor) -> Tensor:  # noqa: A002 - the base class's name
        """Apply the layer."""
        return nn.functional.gelu(input, approximate="tanh")


class FastRMSNorm(T5LayerNorm):
    """T5's normalisation, in one call."""

    def forward(self, hidden_states: Tensor) -> Tensor:
        """Apply the layer."""
        weight = self.weight
        return nn.functional.rms_norm(hidden_states, weight.shape, weight, self.variance_epsilon)


_FASTER: dict[type, type] = {
    nn.Linear: FastLinear,
    Conv1D: FastConv1D,
    nn.Dropout: FastDropout,
    NewGELUActivation: FastGELU,
    T5LayerNorm: FastRMSNorm,
}


def speed_up_layers(model: nn.Module) -> None:
    """Switch the layers over in place, which keeps tied weights tied."""
    for module in model.modules():
        if type(module) in _FASTER:
            module.__class__ = _FASTER[type(module)]
