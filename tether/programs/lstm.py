"""A small stacked LSTM that writes its own input, and its gradient.

At 35 units PyTorch would spend its time calling operations, two dozen for each token. Here a whole
batch is one call. It keeps what the backward pass needs, so samples are not scored a second time.
Arrays are [time, features, batch], which makes each gate one stretch of memory.
"""

from collections.abc import Sequence

import numpy as np
from numba import float32, njit

Arrays = tuple[np.ndarray, ...]
_ONE, _HALF = np.float32(1), np.float32(0.5)
# The convergent of Lambert's continued fraction for tanh that is within 1e-5 of it up to here.
_SATURATED = np.float32(6.29)
_ABOVE = tuple(map(np.float32, (34459425, 4729725, 135135, 990, 1)))
_BELOW = tuple(map(np.float32, (34459425, 16216200, 945945, 13860, 45)))
_vectorised = njit(error_model="numpy", fastmath={"contract", "nnan", "nsz"})


class Unrolling:
    """One pass of a network over a batch. Its memory serves again for the next.

    The weights are an embedding [tokens, width], the layers and a head [outputs, units]. A layer is
    [4 units, below + units + 1]: its rows are the input, forget and output gates and the candidate,
    and its last column is the bias. They are read anew in each pass.
    """

    def __init__(self, weights: Sequence[np.ndarray], length: int, rows: int) -> None:
        embedding, *layers, head = weights
        self._weights = embedding, tuple(layers), head
        units = [len(layer) // 4 for layer in layers]

        def per_layer(heights: list[int], fill: float) -> Arrays:
            return tuple(
                np.full((length + 1, height, rows), fill, np.float32) for height in heights
            )

        inputs = per_layer([layer.shape[1] for layer in layers], 0)
        for own in inputs:
            own[:, -1] = 1
        self._memory = inputs, per_layer([4 * size for size in units], 0), per_layer(units, 0)

    def forward(self, tokens: np.ndarray, chances: np.ndarray) -> np.ndarray:
        """Return the outputs before each of `tokens`, [time, batch]. Token 0 comes before all.

        As many columns as `chances` has are drawn on the way, in place. The outputs are then the
        logits of the last tokens of the embedding.
        """
        self._tokens = tokens
        return _forward(*self._weights, *self._memory, tokens, chances)

    def backward(self, of_outputs: np.ndarray) -> list[np.ndarray]:
        """Turn the gradient of the last outputs into that of each weight. It works once."""
        embedding, layers, head = self._weights
        gradients = np.zeros_like(embedding), tuple(map(np.zeros_like, layers)), np.zeros_like(head)
        # Without policy gradient or entropy, only the program from the queue has any.
        first = of_outputs.any((0, 1)).argmax()

        def cut(arrays: Arrays) -> Arrays:
            return tuple(np.ascontiguousarray(array[..., first:]) for array in arrays)

        inputs, gates, states = map(cut, self._memory)
        tokens, of_outputs = cut((self._tokens, of_outputs))
        _backward(layers, head, inputs, gates, states, tokens, of_outputs, *gradients)
        return [gradients[0], *gradients[1], gradients[2]]


@njit(inline="always")
def _tanh(x: np.float32) -> np.float32:
    """Unlike the C library's, this runs on many values at once."""
    x = min(max(x, -_SATURATED), _SATURATED)
    s, a, b = x * x, _ABOVE, _BELOW
    above = a[0] + s * (a[1] + s * (a[2] + s * (a[3] + s * a[4])))
    return x * above / (b[0] + s * (b[1] + s * (b[2] + s * (b[3] + s * b[4]))))


@_vectorised
def _cell(gates: np.ndarray, before: np.ndarray, state: np.ndarray, hidden: np.ndarray) -> None:
    size = len(state)
    sigmoids, candidate = gates[: 3 * size], gates[3 * size :]
    for n in range(3 * size):
        sigmoids[n] = _HALF + _HALF * _tanh(_HALF * sigmoids[n])
    for n in range(size):
        candidate[n] = _tanh(candidate[n])
    enter, keep, show = gates[:size], gates[size : 2 * size], gates[2 * size : 3 * size]
    for n in range(size):
        state[n] = keep[n] * before[n] + enter[n] * candidate[n]
    for n in range(size):
        hidden[n] = show[n] * _tanh(state[n])


@_vectorised
def _cell_backward(
    gates: np.ndarray,
    before: np.ndarray,
    state: np.ndarray,
    of_hidden: np.ndarray,
    of_state: np.ndarray,
) -> None:
    """Turn the gates into their gradient, and that of the state into that of the one before."""
    size = len(state)
    enter, keep = gates[:size], gates[size : 2 * size]
    show, candidate = gates[2 * size : 3 * size], gates[3 * size :]
    for n in range(size):
        squashed, shown = _tanh(state[n]), of_hidden[n] * show[n]
        of_state[n] += shown * (_ONE - squashed * squashed)
        show[n] = shown * squashed * (_ONE - show[n])
    for n in range(size):
        entered, value = of_state[n] * enter[n], candidate[n]
        enter[n] = entered * value * (_ONE - enter[n])
        candidate[n] = entered * (_ONE - value * value)
    for n in range(size):
        of_state[n] *= keep[n]
        keep[n] = of_state[n] * before[n] * (_ONE - keep[n])


@_vectorised
def _add(total: np.ndarray, part: np.ndarray) -> None:
    flat, other = total.ravel(), part.ravel()
    for n in range(len(flat)):
        flat[n] += other[n]


@njit(error_model="numpy")
def _draw(logits: np.ndarray, chances: np.ndarray, tokens: np.ndarray, first: int) -> None:
    """Invert each column's cumulative distribution."""
    sums = np.empty(len(logits), np.float32)
    for column, chance in enumerate(chances):
        top, total = logits[0, column], float32(0)
        for choice in range(len(logits)):
            top = max(top, logits[choice, column])
        for choice in range(len(logits)):
            sums[choice] = total = total + np.exp(logits[choice, column] - top)
        tokens[column] = first
        for choice in range(len(logits) - 1):
            tokens[column] += sums[choice] <= chance * total


@njit(cache=True, nogil=True)
def _forward(
    embedding: np.ndarray,
    layers: Arrays,
    head: np.ndarray,
    inputs: Arrays,
    gates: Arrays,
    states: Arrays,
    tokens: np.ndarray,
    chances: np.ndarray,
) -> np.ndarray:
    length, rows = tokens.shape
    outputs = np.empty((length, len(head), rows), np.float32)
    embedded = np.empty((embedding.shape[1], rows), np.float32)
    for time in range(length):
        for row in range(rows):
            token = tokens[time - 1, row] if time else 0
            for feature in range(len(embedded)):
                embedded[feature, row] = embedding[token, feature]
        below = embedded
        for level, layer in enumerate(layers):
            own, state = inputs[level], states[level]
            copy, source = own[time].ravel(), below.ravel()
            for n in range(len(source)):
                copy[n] = source[n]
            below = own[time + 1][len(below) : -1]
            found = np.dot(layer, own[time], gates[level][time])
            _cell(found.ravel(), state[time].ravel(), state[time + 1].ravel(), below.ravel())
        np.dot(head, below, outputs[time])
        _draw(outputs[time], chances[time], tokens[time], len(embedding) - len(head))
    return outputs


@njit(cache=True, nogil=True)
def _backward(
    layers: Arrays,
    head: np.ndarray,
    inputs: Arrays,
    gates: Arrays,
    states: Arrays,
    tokens: np.ndarray,
    of_outputs: np.ndarray,
    of_embedding: np.ndarray,
    of_layers: Arrays,
    of_head: np.ndarray,
) -> None:
    length, rows = tokens.shape
    of_states = [np.zeros_like(state[0]) for state in states]
    of_inputs = [np.zeros_like(own[0]) for own in inputs]
    for time in range(length - 1, -1, -1):
        _add(of_head, of_outputs[time] @ inputs[-1][time + 1][-1 - head.shape[1] : -1].T)
        above = head.T @ of_outputs[time]
        for level in range(len(layers) - 1, -1, -1):
            state, own, below = states[level], gates[level][time], -1 - len(above)
            _add(above, of_inputs[level][below:-1])
            before, now = state[time].ravel(), state[time + 1].ravel()
            _cell_backward(own.ravel(), before, now, above.ravel(), of_states[level].ravel())
            _add(of_layers[level], own @ inputs[level][time].T)
            above = np.dot(layers[level].T, own, of_inputs[level])[:below]
        for row in range(rows):
            token = tokens[time - 1, row] if time else 0
            for feature in range(len(above)):
                of_embedding[token, feature] += above[feature, row]
