"""Requests: what is asked of one summary."""

from typing import Any

from tether.summarization.ranges import describe_range

# Each control owns a key: {"words": [40, 50], "mention": ["Acme"], "density_bin": 2}. A spec may
# add "no_new_numbers". "aims" holds the exact values behind bins, where they are known.
Request = dict[str, Any]


def describe_request(request: Request) -> str:
    """Spell a request out, as in "40-50 words, mentioning Acme"."""
    parts = []
    for key, value in request.items():
        if key == "words":
            parts.append(f"{describe_range(value)} words")
        elif key == "mention":
            parts += [f"mentioning {'; '.join(value)}"] if value else []
        elif key == "no_new_numbers":
            parts.append("no new numbers")
        elif key != "aims":
            parts.append(f"{key} {value}")
    return ", ".join(parts) or "nothing"


def context_of(document: str, request: Request) -> str:
    """Return all the text that a summary may draw on: the document, then phrases to mention."""
    return " ".join([document, *phrases]) if (phrases := request.get("mention")) else document
