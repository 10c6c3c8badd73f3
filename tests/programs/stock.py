"""The network in PyTorch's own LSTM cells, a token at a time: the truth for the compiled one."""

import torch
from torch import nn


class StockNetwork(nn.Module):
    """Copies the weights of tether.programs.lstm, whose gates are in another order."""

    def __init__(self, weights):
        super().__init__()
        embedding, *layers, head = map(torch.tensor, weights)
        self.embedding, self.cells = nn.Parameter(embedding), nn.ModuleList()
        for layer in map(_swap_last_gates, layers):
            units = len(layer) // 4
            cell = nn.LSTMCell(layer.shape[1] - units - 1, units)
            below, own, bias = layer.split([cell.input_size, units, 1], dim=1)
            state = {"weight_ih": below, "weight_hh": own, "bias_ih": bias[:, 0]}
            cell.load_state_dict(state | {"bias_hh": torch.zeros(len(layer))})
            cell.bias_hh.requires_grad_(False)
            self.cells.append(cell)
        self.head = nn.Parameter(head)

    def step(self, tokens, states):
        """Return the outputs after these tokens. `states` starts as a None for each layer."""
        below = self.embedding[tokens]
        for level, cell in enumerate(self.cells):
            states[level] = cell(below, states[level])
            below = states[level][0]
        return below @ self.head.T

    def forward(self, programs):
        """Return the outputs before each token, [programs, time, outputs]."""
        before = nn.functional.pad(torch.tensor(programs).long(), (1, -1))
        states = [None] * len(self.cells)
        return torch.stack([self.step(tokens, states) for tokens in before.T], dim=1)

    def gradients(self):
        layers = [
            torch.hstack([cell.weight_ih.grad, cell.weight_hh.grad, cell.bias_ih.grad[:, None]])
            for cell in self.cells
        ]
        return [self.embedding.grad, *map(_swap_last_gates, layers), self.head.grad]


def _swap_last_gates(layer):
    return layer.unflatten(0, (4, -1))[[0, 1, 3, 2]].flatten(0, 1)
