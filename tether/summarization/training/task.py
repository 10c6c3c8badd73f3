"""What supervised and constrained training share."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Generic, TypeVar

from torch import Tensor, nn

from tether.rl.batches import batch_indices
from tether.rl.loop import Task, trainable
from tether.rl.validation import Validation
from tether.summarization.controls import Controls
from tether.summarization.examples import Example
from tether.summarization.generation.writing import write_summaries
from tether.summarization.model.chunked import chunked_loss
from tether.summarization.model.encoder import Prompts
from tether.summarization.model.policy import Policy
from tether.summarization.settings import TrainingSettings
from tether.summarization.tokens import detokenize
from tether.summarization.training.judge import Judge, attempts_of

SettingsType = TypeVar("SettingsType", bound=TrainingSettings)


class SummarizationTask(Task[list[Example]], Generic[SettingsType]):
    """Trains a policy that has controls on shuffled batches of examples."""

    def __init__(
        self,
        policy: Policy,
        train: Sequence[Example],
        validation: Sequence[Example],
        settings: SettingsType,
        max_tokens: int,
        seed: int,
    ) -> None:
        if policy.controls is None:
            raise ValueError("Call add_controls on the policy before training it.")
        policy.encoder.freeze(settings.freeze_encoder)
        self.model = self.policy = policy
        self.controls: Controls = policy.controls
        self.train = train
        self.validation = validation
        self.settings = settings
        self.max_tokens = max_tokens
        self.seed = seed

    @property
    @abstractmethod
    def judge(self) -> Judge:
        """The reward and the limits that outputs are held to."""

    def batch(self, number: int) -> list[Example]:
        """Return the next examples of the shuffled stream."""
        indices = batch_indices(len(self.train), self.settings.batch_size, number, self.seed)
        return [self.train[index] for index in indices]

    def parameter_groups(self) -> list[dict[str, Any]]:
        """Let the signals, which start from nothing, learn faster than the pretrained model."""
        return [
            {"params": trainable(self.policy.model)},
            {"params": trainable(self.policy.signals), "lr": self.settings.signal_learning_rate},
        ]

    def validate(self) -> Validation:
        """Judge the real greedy decoder, unaided."""
        outputs = write_summaries(self.policy, self.validation, self.max_tokens)
        return self.judge(attempts_of(self.validation, outputs))

    def reference_loss(self, prompts: Prompts, batch: Sequence[Example]) -> tuple[Tensor, int]:
        """Return the summed negative log-likelihood of the references, and their token count."""
        summaries = [example.target.tolist() for example in batch]
        # A target may have been cut, so the request is taken from what is really trained on.
        texts = detokenize(self.policy.tokenizer, summaries)
        requests = [
            self.controls.exact_request(example.document, text)
            for example, text in zip(batch, texts, strict=True)
        ]
        hidden = self.policy.teacher_force(replace(prompts, requests=requests), summaries)
        tokens = self.policy.pack(summaries)

        def loss_of(logits: Tensor, chunk: slice) -> Tensor:
            return nn.functional.cross_entropy(logits, tokens[chunk], reduction="sum")

        return chunked_loss(hidden, self.policy.output_weight, loss_of), len(tokens)
