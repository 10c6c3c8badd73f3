"""What supervised and constrained training share."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from torch import Tensor, nn

from tether.errors import TetherError
from tether.rl import team
from tether.rl.batches import batch_indices
from tether.rl.collapse import Symptom
from tether.rl.task import Task, trainable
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
from tether.summarization.windows import Windows


@dataclass(frozen=True)
class Lessons:
    """What a policy learns from and is judged on."""

    train: Sequence[Example]
    validation: Sequence[Example]
    terms: Terms
    max_tokens: int
    seed: int


class SummarizationTask[Batch, SettingsType: TrainingSettings](Task[Batch]):
    """Trains whatever is not frozen of a policy that has controls."""

    def __init__(self, policy: Policy, lessons: Lessons, settings: SettingsType) -> None:
        if policy.controls is None:
            raise ValueError("Call add_controls on the policy before training it.")
        self.model = self.policy = policy
        self.controls: Controls = policy.controls
        self.lessons = lessons
        self.settings = settings
        policy.recompute(settings.gradient_checkpointing)
        if team.size() > max(1, len(lessons.validation)):
            raise TetherError(
                f"compute: {team.size()} processes cannot share {len(lessons.validation)} "
                "validation records."
            )

    @property
    @abstractmethod
    def judge(self) -> Judge:
        """The reward and the limits that outputs are held to."""

    @property
    def symptoms(self) -> list[Symptom]:
        """Saying nothing, and never stopping."""
        cap = self.lessons.max_tokens
        return [
            Symptom(
                "empty",
                0.5,
                "of summaries are empty",
                f"Lower {self.name}.learning_rate, and see that no term is best met by silence.",
            ),
            Symptom(
                "unfinished",
                0.5,
                f"of summaries do not end within {cap} tokens",
                "Raise model.max_summary_tokens or ml.steps, or limit bad_ending.",
            ),
        ]

    @property
    def memory_advice(self) -> str:
        """The batch first, as that changes nothing else."""
        return (
            f"{super().memory_advice} Or set {self.name}.gradient_checkpointing, or lower "
            "model.max_document_tokens."
        )

    def examples(self, number: int) -> list[Example]:
        """Return a batch of the shuffled stream."""
        train = self.lessons.train
        indices = batch_indices(len(train), self.settings.batch_size, number, self.lessons.seed)
        return [train[index] for index in indices[team.share(len(indices))]]

    def parameter_groups(self) -> list[dict[str, Any]]:
        """Let the signals, which start from nothing, learn faster than the pretrained model."""
        signals, settings = self.policy.signals, self.settings
        return [
            {"params": trainable(self.policy.model)},
            {"params": signals.weights(are_boosts=False), "lr": settings.signal_learning_rate},
            {"params": signals.weights(are_boosts=True), "lr": settings.boost_learning_rate},
        ]

    def after_step(self, metrics: Mapping[str, float]) -> Mapping[str, float]:
        """Keep the boosts to their directions."""
        self.policy.signals.keep_signs()
        return {}

    def validate(self) -> Validation:
        """Judge the real greedy decoder, unaided."""
        examples = self.lessons.validation[team.share(len(self.lessons.validation))]
        outputs = write_summaries(self.policy, examples, self.lessons.max_tokens)
        return self.judge(self.attempts(examples, outputs))

    def attempts(self, examples: Sequence[Example], outputs: Sequence[Output]) -> list[Attempt]:
        """Return all that the judge needs to know of some outputs."""
        return attempts_of(examples, outputs)

    def reference_loss(
        self, batch: Sequence[Example], prompts: Prompts | None = None
    ) -> tuple[Tensor, int]:
        """Return the summed negative log-likelihood of the references, and their token count."""
        policy, answered = self.policy, list(map(self._as_answered, batch))
        if prompts is None or any(
            a.source is not b.source for a, b in zip(answered, batch, strict=True)
        ):
            prompts = policy.prompts(answered)
        summaries = list(map(policy.target, answered))
        tokens = policy.pack(summaries)
        predictions = policy.teacher_force(replace(prompts, queries=answered), summaries)

        def loss_of(piece: slice, logits: Tensor) -> Tensor:
            return nn.functional.cross_entropy(logits, tokens[piece], reduction="sum")

        return predictions.total(loss_of) + predictions.penalty, len(tokens)

    def _as_answered(self, example: Example) -> Example:
        """Ask for what the target really does: it may have been cut, or lack a phrase."""
        text = self.policy.codec.decode(example.target.tolist(), example.context)
        exact = self.controls.exact_request(example.request, example.document, text)
        if exact.get("mention") == example.request.get("mention"):
            return replace(example, request=exact)
        return example.refitted(exact, self._windows)

    @cached_property
    def _windows(self) -> Windows:
        return self.policy.fitter()
