"""TSPLIB's files of cities and of tours (Reinelt, 1991)."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from tether.errors import TetherError
from tether.routing.cities import Cities
from tether.routing.problem import Problem, check_count, coordinate
from tether.routing.search.distances import ATT, CEIL_2D, EUC_2D, GEO
from tether.tables.text import read_lines

METRICS = {"EUC_2D": EUC_2D, "CEIL_2D": CEIL_2D, "ATT": ATT, "GEO": GEO}
_KEYWORD = re.compile(
    r"\s*(NAME|TYPE|COMMENT|DIMENSION|\w+_(?:TYPE|FORMAT)|CAPACITY)(?:\s*[:=]|\s)(.*)"
    r"|\s*(\w+_SECTION|EOF)\s*:?\s*",
    re.IGNORECASE | re.DOTALL,
)
_PI = 3.141592  # As TSPLIB has it.

Line = tuple[str, list[str]]


def read_problem(path: Path) -> Problem:
    """Read a symmetric instance with coordinates."""
    header, sections = _parsed(path)
    if (kind := header.get("TYPE", "TSP")) != "TSP":
        raise TetherError(f"{path}: the TYPE {kind:.40} is not supported. Only TSP is.")
    if (metric := header.get("EDGE_WEIGHT_TYPE", "")) not in METRICS:
        found = (
            f"the EDGE_WEIGHT_TYPE {metric:.40} is not supported"
            if metric
            else "EDGE_WEIGHT_TYPE is missing"
        )
        raise TetherError(f"{path}: {found}. Tether reads {', '.join(METRICS)}.")
    if others := sections.keys() - {"NODE_COORD_SECTION", "DISPLAY_DATA_SECTION"}:
        raise TetherError(f"{path}: {min(others):.40} is not supported.")
    points: dict[int, list[float]] = {}
    for place, words in sections.get("NODE_COORD_SECTION", ()):
        if len(words) != 3 or not re.fullmatch(r"\d{1,18}", words[0]):
            raise TetherError(f"{place}: {' '.join(words)!r:.60} should be an id, x and y.")
        if (name := int(words[0])) in points:
            raise TetherError(f"{place}: the id {name} comes twice.")
        points[name] = [coordinate(word, place) for word in words[1:]]
    _check_dimension(header, len(points), path)
    found_points = np.array(list(points.values()))
    if metric == "GEO":  # Degrees, and minutes after the point.
        degrees = np.trunc(found_points)
        if (abs(degrees[:, 0]) > 90).any():
            raise TetherError(f"{path}: under GEO, x is a latitude, and so from -90 to 90.")
        found_points = _PI * (degrees + 5 * (found_points - degrees) / 3) / 180
    return Problem(Cities(found_points, METRICS[metric]), np.array(list(points)))


def read_tour(path: Path, ids: np.ndarray) -> np.ndarray:
    """Read a tour through the cities with these ids, and return their indices."""
    header, sections = _parsed(path)
    if "TOUR_SECTION" not in sections:
        raise TetherError(f"{path} is no TSPLIB tour, as it has no TOUR_SECTION.")
    words = [word for _, own in sections["TOUR_SECTION"] for word in own]
    while words[-1:] == ["-1"]:
        words.pop()
    if "-1" in words:
        raise TetherError(f"{path} holds several tours.")
    _check_dimension(header, len(words), path)
    return indices_of(words, ids, str(path))


def indices_of(words: Sequence[str], ids: np.ndarray, place: str) -> np.ndarray:
    """Turn a tour's ids into indices, or name a city that it does not visit just once."""
    left = {name: index for index, name in enumerate(ids.tolist())}
    tour = []
    for word in words:
        if not (re.fullmatch(r"\d{1,18}", word) and int(word) in left):
            raise TetherError(f"{place}: the tour's {word!r:.40} is no city, or comes twice.")
        tour.append(left.pop(int(word)))
    if left:
        raise TetherError(
            f"{place}: the tour leaves out {len(left):,} cities, such as {min(left)}."
        )
    return np.array(tour)


def tour_text(name: str, tours: Sequence[np.ndarray], comment: str) -> str:
    """Return the file of one or several tours, which are given by their cities' ids."""
    body = "".join("\n".join(map(str, tour.tolist())) + "\n-1\n" for tour in tours)
    return (
        f"NAME : {' '.join(name.split())}\nCOMMENT : {comment}\nTYPE : TOUR\n"
        f"DIMENSION : {len(tours[0])}\nTOUR_SECTION\n{body}EOF\n"
    )


def _parsed(path: Path) -> tuple[dict[str, str], dict[str, list[Line]]]:
    header: dict[str, str] = {}
    sections: dict[str, list[Line]] = {}
    section: list[Line] | None = None
    for place, line in _filled(read_lines(path), path):
        if not (keyword := _KEYWORD.fullmatch(line)):
            if section is not None:  # Else it is a title, or the rest of a comment.
                section.append((place, line.split()))
                check_count(len(section) - 1, path)
        elif keyword[1]:
            header[keyword[1].upper()] = next(iter(keyword[2].upper().split()), "")
        elif keyword[3].upper() == "EOF":
            section = None
        elif keyword[3].upper() in sections:
            raise TetherError(f"{place}: {keyword[3]:.40} comes twice. A file holds one instance.")
        else:
            section = sections[keyword[3].upper()] = []
    return header, sections


def _filled(lines: Iterable[str], path: Path) -> Iterator[tuple[str, str]]:
    return ((f"{path}, line {n}", line) for n, line in enumerate(lines, start=1) if line.strip())


def _check_dimension(header: dict[str, str], count: int, path: Path) -> None:
    if not count:
        raise TetherError(f"{path} has no cities.")
    if (stated := header.get("DIMENSION", str(count))).lstrip("0") != str(count):
        raise TetherError(f"{path}: DIMENSION is {stated:.40}, but {count} cities are listed.")
    check_count(count, path)
