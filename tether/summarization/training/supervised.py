"""The warm start: maximum likelihood of the references, each under its own request."""

from tether.rl.task import Loss
from tether.summarization.examples import Example
from tether.summarization.settings import MLSettings
from tether.summarization.training.judge import Judge
from tether.summarization.training.task import SummarizationTask

# Any miss costs what a miss by one of ten bins of length does.
MISS_WEIGHT = 0.1


class SupervisedTask(SummarizationTask[list[Example], MLSettings]):
    """Teaches the style of the references, and what the signals mean."""

    name = "ml"

    @property
    def judge(self) -> Judge:
        """Closeness to the references and to the request, whatever RL will ask later."""
        controls, reward = self.controls, {"rouge_mean": 1.0}
        reward |= {"length_bin_distance": -1.0} if controls.length_bin else {}
        reward |= {"missing_mentions": -MISS_WEIGHT} if controls.mentions else {}
        reward |= {f"{name}_steps": -MISS_WEIGHT for name in controls.bins}
        return Judge(self.lessons.terms, controls, reward, limits={})

    def batch(self, number: int) -> list[Example]:
        """Return the next examples."""
        return self.examples(number)

    def loss(self, batch: list[Example]) -> Loss:
        """Return the negative log-likelihood, with dropout."""
        self.policy.train()
        with self.policy.computing():
            return Loss(*self.reference_loss(batch))
