import pytest

from tether.summarization.model.storage import load_tokenizer


@pytest.fixture(scope="session")
def t5_tokenizer():
    return load_tokenizer("google-t5/t5-small")


@pytest.fixture(params=["small", "large"])
def any_size(request, monkeypatch):
    """Runs a test again with a toy model on the routes that only large ones take."""
    if request.param == "large":
        monkeypatch.setattr("tether.kernels.products.FEW_WEIGHTS", 1)
        monkeypatch.setattr("tether.kernels.attention.LARGE_HEAD", 1)
        monkeypatch.setattr("tether.summarization.model.cache.FIRST_CAPACITY", 2)
        monkeypatch.setattr("tether.summarization.model.policy.Policy.tokens_read_at_once", 30)
