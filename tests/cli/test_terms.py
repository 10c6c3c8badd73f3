import re

from tests.pipeline.imports import ROOT
from tether.summarization.terms.catalogue import TERMS


def test_every_term_is_listed_with_the_options_that_it_needs(tether):
    rows = {line.split()[0]: line for line in tether("terms").stdout.splitlines() if line.strip()}
    assert TERMS.keys() <= rows.keys()
    assert "model*, label*" in rows["style_classifier"]


def test_every_term_is_documented():
    documented = set(re.findall(r"`([\w<>]+)`", (ROOT / "docs/terms.md").read_text("utf-8")))
    assert {re.sub(r"\w+_bin_", "<control>_", name) for name in TERMS} <= documented
