import pytest

from tether.summarization.model.storage import load_tokenizer


@pytest.fixture(scope="session")
def t5_tokenizer():
    return load_tokenizer("google-t5/t5-small")
