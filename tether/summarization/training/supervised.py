"""The warm start: maximum likelihood of the references, each under its own request."""

from tether.rl.loop import Loss
from tether.runtime import autocast
from tether.summarization.examples import Example
from tether.summarization.generation.writing import encode
from tether.summarization.settings import MLSettings
from tether.summarization.training.judge import Judge
from tether.summarization.training.task import SummarizationTask


class SupervisedTask(SummarizationTask[MLSettings]):
    """Teaches the style of the references, and what the signals mean."""

    name = "ml"

    @property
    def judge(self) -> Judge:
        """Closeness to the references and to the request, whatever RL will ask later."""
        return Judge(self.controls, {"rouge_mean": 1.0, "length_bin_distance": -1.0}, limits={})

    def loss(self, batch: list[Example]) -> Loss:
        """Return the negative log-likelihood, with dropout."""
        self.policy.train()
        with autocast(self.policy.device):
            return Loss(*self.reference_loss(encode(self.policy, batch), batch))
