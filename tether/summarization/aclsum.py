"""ACLSum (Takeshita et al., 2024), the default corpus, from its makers' PyPI package.

Each paper has three one-sentence summaries. Their seven non-empty subsets give one abstract
references of many lengths. Each subset is a record of its own, and is scored alone.
"""

from collections.abc import Iterator
from itertools import combinations

from aclsum import ACLSum

from tether.summarization.corpus import Record

ASPECTS = ("challenge", "approach", "outcome")
SUBSETS = [subset for size in (1, 2, 3) for subset in combinations(ASPECTS, size)]


def aclsum_records(split: str) -> Iterator[Record]:
    """Yield seven records for each paper of a split."""
    for paper in ACLSum("val" if split == "validation" else split):
        abstract = " ".join(paper.get_all_sentences(["abstract"]))
        for subset in SUBSETS:
            summary = " ".join(paper.summaries[aspect].strip() for aspect in subset)
            yield Record(
                id=f"{paper.id}:{'+'.join(subset)}", document=abstract, summaries=[summary]
            )
