"""Peers that own their loop: transformers' Seq2SeqTrainer and TRL's RLOOTrainer."""

from collections.abc import Iterator
from tempfile import TemporaryDirectory
from typing import Any

import torch
import transformers

from benchmarks.training import CONTROLS, Training
from benchmarks.workloads import peer_type
from tether.summarization.generation.writing import Output
from tether.summarization.terms.lookup import Terms
from tether.summarization.training.judge import Judge, attempts_of


class _Turns(transformers.TrainerCallback):
    """Holds a trainer between rounds."""

    def __init__(self, rounds: Iterator[int], steps_per_round: int) -> None:
        self._rounds, self._steps_per_round = rounds, steps_per_round

    def on_train_begin(self, *_: Any, **__: Any) -> None:
        next(self._rounds)

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if state.global_step % self._steps_per_round == 0:
            control.should_training_stop = next(self._rounds, None) is None


def run_seq2seq_trainer(training: Training, rounds: Iterator[int]) -> int:
    """Train on the examples in their order, once per round. Return the number of steps."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(training.model)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(training.model, dtype=torch.float32)
    rows: Any = [
        {"input_ids": e.source.tolist(), "labels": e.target.tolist()} for e in training.examples
    ]
    with TemporaryDirectory() as folder:
        arguments = transformers.Seq2SeqTrainingArguments(
            folder,
            per_device_train_batch_size=training.settings.batch_size,
            train_sampling_strategy="sequential",
            **_common(training),
        )
        trainer = transformers.Seq2SeqTrainer(
            model,
            arguments,
            data_collator=transformers.DataCollatorForSeq2Seq(tokenizer, model),
            train_dataset=rows,
            callbacks=[_Turns(rounds, training.steps_per_round)],
        )
        return trainer.train().global_step


def run_rloo_trainer(training: Training, rounds: Iterator[int]) -> set[int]:
    """Train with the same terms, at fixed weights. Return the lengths of all samples."""
    from datasets import Dataset
    from trl import RLOOConfig, RLOOTrainer

    settings, examples = training.settings, training.examples
    lengths: set[int] = set()
    tokenizer = transformers.AutoTokenizer.from_pretrained(training.model, padding_side="left")
    weights = settings.reward | dict.fromkeys(settings.constraints, -1.0)
    judge = Judge(Terms(), CONTROLS, weights, limits={})

    def reward(completions: list[str], completion_ids: Any, number: list[int], **_: Any) -> Any:
        lengths.update(map(len, completion_ids))
        outputs = [Output(text, finished=False) for text in completions]
        return judge(attempts_of([examples[n] for n in number], outputs)).rewards.tolist()

    with TemporaryDirectory() as folder:
        arguments = RLOOConfig(
            folder,
            per_device_train_batch_size=settings.batch_size * settings.samples,
            num_generations=settings.samples,
            max_completion_length=training.summary_tokens,
            generation_kwargs={"min_new_tokens": training.summary_tokens},
            temperature=settings.temperature,
            beta=settings.kl_weight,
            disable_dropout=True,
            activation_checkpointing=False,
            model_init_kwargs={"dtype": torch.float32},
            **_common(training),
        )
        rows = [{"prompt": e.document, "number": number} for number, e in enumerate(examples)]
        RLOOTrainer(
            training.model,
            reward,
            arguments,
            train_dataset=Dataset.from_list(rows),
            processing_class=tokenizer,
            callbacks=[_Turns(rounds, training.steps_per_round)],
        ).train()
    return lengths


def _common(training: Training) -> dict[str, Any]:
    """Return what matches Tether's work, and keeps out of the peer's time what is not training."""
    return {
        "learning_rate": training.settings.learning_rate,
        "max_steps": training.settings.steps,
        "bf16": peer_type() == torch.bfloat16,
        "use_cpu": not torch.cuda.is_available(),
        "save_strategy": "no",
        "logging_strategy": "no",
        "report_to": "none",
        "disable_tqdm": True,
    }
