"""What supervised and constrained training share."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from torch import Tensor, nn

from tether.rl.batches import batch_indices
from tether.rl.loop import Batch, Task, trainable
from tether.rl.validation import Validation
from tether.summarization.controls import Controls
from tether.summarization.examples import Example
from tether.summarization.generation.writing import Output, write_summaries
from tether.summarization.model.encoder import Prompts
from tether.summarization.model.policy import Policy
from tether.summarization.settings import TrainingSettings
from tether.summarization.terms.lookup import Terms
from tether.summarization.terms.term import Attempt
from tether.summarization.training.judge import Judge, attempts_of

SettingsType = TypeVar("SettingsType", bound=TrainingSettings)


@dataclass(frozen=True)
class Lessons:
    """What a policy learns from and is judged on."""

    train: Sequence[Example]
    validation: Sequence[Example]
    terms: Terms
    max_tokens: int
    seed: int


class SummarizationTask(Task[Batch], Generic[Batch, SettingsType]):
    """Trains whatever is not frozen of a policy that has controls."""

    def __init__(self, policy: Policy, lessons: Lessons, settings: SettingsType) -> None:
        if policy.controls is None:
            raise ValueError("Call add_controls on the policy before training it.")
        self.model = self.policy = policy
        self.controls: Controls = policy.controls
        self.lessons = lessons
        self.settings = settings

    @property
    @abstractmethod
    def judge(self) -> Judge:
        """The reward and the limits that outputs are held to."""

    def examples(self, number: int) -> list[Example]:
        """Return a batch of the shuffled stream."""
        train = self.lessons.train
        indices = batch_indices(len(train), self.settings.batch_size, number, self.lessons.seed)
        return [train[index] for index in indices]

    def parameter_groups(self) -> list[dict[str, Any]]:
        """Let the signals, which start from nothing, learn faster than the pretrained model."""
        return [
            {"params": trainable(self.policy.model)},
            {"params": trainable(self.policy.signals), "lr": self.settings.signal_learning_rate},
        ]

    def validate(self) -> Validation:
        """Judge the real greedy decoder, unaided."""
        examples = self.lessons.validation
        outputs = write_summaries(self.policy, examples, self.lessons.max_tokens)
        return self.judge(self.attempts(examples, outputs))

    def attempts(self, examples: Sequence[Example], outputs: Sequence[Output]) -> list[Attempt]:
        """Return all that the judge needs to know of some outputs."""
        return attempts_of(examples, outputs)

    def reference_loss(self, prompts: Prompts, batch: Sequence[Example]) -> tuple[Tensor, int]:
        """Return the summed negative log-likelihood of the references, and their token count."""
        policy = self.policy

        def as_answered(example: Example) -> Example:
            # A target may have been cut, so the request is taken from what is really trained on.
            text = policy.codec.decode(example.target.tolist(), example.context)
            exact = self.controls.exact_request(example.request, example.document, text)
            return replace(example, request=exact)

        summaries = list(map(policy.target, batch))
        tokens, queries = policy.pack(summaries), list(map(as_answered, batch))
        predictions = policy.teacher_force(replace(prompts, queries=queries), summaries)

        def loss_of(logits: Tensor, chunk: slice) -> Tensor:
            return nn.functional.cross_entropy(logits, tokens[chunk], reduction="sum")

        return predictions.total(loss_of) + predictions.penalty, len(tokens)
