"""The models that judge text give on a GPU what they give on a CPU. Their weights are random."""

import pytest
import torch
import transformers

from tests import toys
from tether.summarization.experts import loading
from tether.summarization.experts.answers import answer
from tether.summarization.experts.labels import probabilities
from tether.summarization.experts.names import find_names
from tether.summarization.experts.stops import stop_probabilities

pytestmark = pytest.mark.cuda
TEXTS = [record.document for record in toys.records(6)]
USES = {
    "CausalLM": lambda model: stop_probabilities(model, TEXTS),
    "SequenceClassification": lambda model: probabilities(model, 1, TEXTS),
    "TokenClassification": lambda model: list(map(str, find_names(model, TEXTS))),
    "QuestionAnswering": lambda model: [
        found for found, _ in answer(model, [("cats", text, "dogs") for text in TEXTS])
    ],
}


@pytest.mark.parametrize("task", USES)
def test_an_expert_answers_the_same(tmp_path, task):
    torch.manual_seed(0)
    sizes = {"n_embd": 16, "n_head": 2, "n_layer": 2, "initializer_range": 0.3}
    config = transformers.GPT2Config(vocab_size=len(toys.tokenizer()), pad_token_id=0, **sizes)
    kind = getattr(transformers, f"AutoModelFor{task}")
    kind.from_config(config).save_pretrained(tmp_path)
    toys.tokenizer().save_pretrained(tmp_path)
    model = loading.load_expert(kind, str(tmp_path)).model
    assert model.device.type == "cuda"
    found = USES[task](str(tmp_path))
    model.cpu()
    assert found == pytest.approx(USES[task](str(tmp_path)), abs=1e-5)
