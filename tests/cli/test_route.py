import gzip
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from tests.routing import toys

# A rectangle's corners, crosswise: the shortest tour is 140.
CORNERS = [(0, 0), (30, 40), (30, 0), (0, 40)]
TSP = (
    "NAME : four\nTYPE : TSP\nDIMENSION : 4\nEDGE_WEIGHT_TYPE : EUC_2D\nNODE_COORD_SECTION\n"
    "1 0 0\n2 30 40\n3 30 0\n4 0 40\nEOF\n"
)


def written(text, name="cities.csv", encoding="utf-8"):
    Path(name).write_text(text, encoding)
    return name


def tours_in(name="out.tour"):
    *tours, end = Path(name).read_text().split("TOUR_SECTION")[1].split("-1")
    assert end == "\nEOF\n"
    return [list(map(int, tour.split())) for tour in tours]


def scattered(count):
    points = np.random.default_rng(0).integers(0, 30, (count, 2))
    return written("x,y\n" + "".join(f"{x},{y}\n" for x, y in points)), points


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.tsp", TSP),
        ("a.txt", "My cities\n" + TSP.lower().replace(" : ", ":").replace("eof\n", "\n\n")),
        ("a.tsp", TSP.replace("2 30 40", " 002\t3.0e+01  40").replace("\n", "\r\n")),
        ("a.csv", "x,y\n0,0\n30,40\n30,0\n0,40\n"),
        ("a.csv", "Depots\n\nName;Y (km);X (km)\na;0;0,5\nb;40;30,5\n;;\nc;0;30,5\nd;40;0,5\n"),
        ("a.csv", "0,0\n30,40\n\n30,0\n0,40"),
        ("a.csv", 'a,0,0\n"b, c",30,40\nd,30,0\ne,0,40'),
        ("a.txt", "# id x y\n1 0 0\n2  30 40\n# far\n3 30 0\n4 0 40\n"),
        ("a.txt", "Four depots\n4\n001 0 0\n002 30 40\n003 30 0\n004 0 40\n"),
        ("a.txt", "Depots\nname YCOORD. XCOORD.\na 0 0\nb 40 30\nc 0 30\nd 40 0\n"),
        ("a.csv", '#1,0,0\n"",""\n#2,30,40\n|\n\xa0\nDepot,30,0\nB,0,40'),
        ("a.csv", "Dimension: metres\n,x,y\n,0,0\n,30,40\n,30,0\n,0,40\n"),
        ("a.tsp", TSP.replace(" : ", " ")),
        ("a.csv", "name,x,y\na,0,0\nb,30,40\nc,30,0\nd,0,40\nTotal,60,80\n"),
        ("a.csv", 'x,y\n"1,000.5",0\n"1,030.5",40\n1030.5,0\n1000.5,40\n'),
        ("a.csv", "1.000,5;;0\n1 030,5;;40\n1030,5;;0\n1000,5;;40\n"),
        ("a.txt", "x y\n0 0\n30 40\n30 0\n0 40\n"),
        ("a.txt", "0 0 30 40 30 0 0 40"),
        ("a.json", '[{"x": 0, "y": 0}, {"x": 30, "y": 40}, {"x": 30, "y": 0}, {"x": 0, "y": 40}]'),
    ],
)
def test_each_way_to_write_cities_gives_the_same_tour(tether, name, text):
    assert tether("route", written(text, name), "-o", "out.tour").stdout == "Length 140\n"
    assert tours_in() == [[1, 3, 2, 4]]


def test_gzip_workbooks_utf_16_and_pipes_are_read(tether):
    Path("a.tsp.gz").write_bytes(gzip.compress(TSP.encode()))
    book = openpyxl.Workbook()
    for row in [("X", "Y"), *CORNERS]:
        book.active.append(row)
    book.save("a.xlsx")
    for name in ("a.tsp.gz", "a.xlsx", written(TSP, "a.tsp", "utf-16"), "-"):
        assert tether("route", name, stdin=TSP).stdout == "Length 140\n"


@pytest.mark.parametrize(
    ("kind", "length"), [("EUC_2D", 2 * 4), ("CEIL_2D", 2 * 5), ("ATT", 2 * 2), ("GEO", 2 * 472)]
)
def test_each_type_rounds_by_its_own_rule(tether, kind, length):
    text = f"EDGE_WEIGHT_TYPE: {kind}\nNODE_COORD_SECTION\n7 0 0\n9 0 -4.14\n"
    assert tether("route", written(text), "-o", "out.tour").stdout == f"Length {length}\n"
    assert tours_in() == [[7, 9]]


@pytest.mark.parametrize("text", ["ID,x,y\n10,0,0\n0,3,4\n7,3,0\n", "id x y\n10 0 0\n0 3 4\n7 3 0"])
def test_a_tables_own_ids_are_kept_and_a_link_is_written_through(tether, text):
    Path("link.tour").symlink_to("out.tour")
    tether("route", written(text), "-o", "link.tour")
    assert tours_in() == [[10, 0, 7]]


@pytest.mark.parametrize(
    "text", ["city,Longitude,Latitude\nA,0,0\nB,90,0\nC,0,90\n", "# lat,lon_deg\n0,0\n0,90\n90,0"]
)
def test_latitude_and_longitude_give_kilometres_on_the_globe(tether, text):
    assert float(tether("route", written(text)).stdout.split()[1]) == pytest.approx(
        30022.7, abs=0.1
    )


def test_a_test_set_gets_a_tour_for_each_line_and_its_gap(tether):
    name = written(
        "0 0 3 4 3 0 0 4 output 1 2 3 4 1\n0 0 1 1 1 0 0 1 output 1 3 2 4 1\n", "set.txt"
    )
    assert tether("route", name, "-o", "out.tour").stdout.splitlines() == [
        "Length 14 (-22.22% on the file's tour)",
        "Length 4 (+0.00% on the file's tour)",
        "Mean length 9",
    ]
    assert tours_in() == [[1, 3, 2, 4]] * 2
    assert tether("route", name, "--instance", "2").stdout.startswith("Length 4 ")


@pytest.mark.parametrize("count", [1, 2, 3, 5, 9, 120])
@pytest.mark.parametrize(
    "options", ["", "--seconds 0", "--solver insertion", "--model m --seconds 0"]
)
def test_every_way_to_build_visits_each_city_and_prints_its_length(tether, count, options):
    name, points = scattered(count)
    toys.router().save(Path("m"))
    shown = tether("route", name, "-o", "out.tour", *options.split()).stdout
    [tour] = np.array(tours_in()) - 1
    assert sorted(tour) == list(range(count))
    length = np.linalg.norm(points[tour] - np.roll(points[tour], 1, 0), axis=1).sum()
    assert float(shown.split()[1]) == pytest.approx(length)


def test_a_tour_can_be_scored_improved_and_drawn(tether):
    written(TSP, "$a_$.tsp")
    written("TYPE : TOUR\nTOUR_SECTION\n1 2\n3 4 -1\n", "out.tour")
    given = "route", "$a_$.tsp", "--start", "out.tour"
    assert tether(*given, "--seconds", "0").stdout == "Length 180\n"
    assert tether(*given, "-o", "out.tour", "--draw", "a.png").stdout == "Length 140\n"
    assert tours_in() == [[1, 3, 2, 4]]
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TSP.replace("EUC_2D", "EXPLICIT"), "EDGE_WEIGHT_TYPE EXPLICIT is not supported"),
        (TSP.replace(": TSP", ": CVRP"), "TYPE CVRP is not supported"),
        (TSP.replace("EOF", "FIXED_EDGES_SECTION\n1 2\n-1"), "FIXED_EDGES_SECTION is not"),
        (TSP.replace("EDGE_WEIGHT_TYPE : EUC_2D\n", ""), "EDGE_WEIGHT_TYPE is missing"),
        (TSP.replace(": 4", ": 5"), "DIMENSION is 5, but 4 cities"),
        (TSP.replace("3 30 0", "2 30 0"), "line 8: the id 2 comes twice"),
        (TSP.replace("3 30 0", "3 30"), "line 8: '3 30' should be"),
        (TSP.replace("3 30 0", "3 nan 0"), "line 8: 'nan' is no coordinate"),
        ("x,y\n1,2\n3,\n", "line 3: '' is no coordinate"),
        ("x,y\n1,2\n3,1e13\n", "is no coordinate"),
        ("x;y\n1,234;2\n3;4\n", "the comma in '1,234' is unclear"),
        ("x,y,lat,lon\n1,2,3,4\n", "which of"),
        ("lat,lon\n1,2\n120,3\n", "line 3: this is no latitude"),
        ("x,y,x\n1,2,3\n", "which of"),
        ("lat (rad),lon (rad)\n1,2\n", "is no coordinate"),
        ("0,1\n0.5,0.25\n", "pandas' header"),
        ("3\n1 2\n3 4\n", "3 is no city, nor the count of 2"),
        (",2.5\n1,2\n3,4\n", "line 1: 2.5 is no city"),
        ("#N/A,#N/A\n1,2\n", "line 1: '#N/A' is no coordinate"),
        ("1 45 68 10 9 9\n2 45 70 30 8 8\n", "seems to be a table"),
        (TSP + TSP, "NODE_COORD_SECTION comes twice"),
        (TSP.replace("DIMENSION : 4", "DIMENSION = 3"), "DIMENSION is 3, but 4"),
        (TSP.replace("EUC_2D", "GEO").replace("3 30 0", "3 500 0"), "from -90 to 90"),
        ("a,b\n1,2\n", "'a' is no coordinate"),
        ("5,2,3\n9,5,6\n", "line 1: '5 2 3' is not x and y"),
        ("0 0 1 1 2 2\n0 0 1 1 2\n", "line 2 has 5 numbers, but 3 cities need 6"),
        ("0 0 1 1 2 2 output 1 2 2 1\n", "the tour's '2' is no city, or comes twice"),
        ("", "has no cities"),
    ],
    ids=lambda value: value[-25:],
)
def test_a_wrong_file_is_named_and_nothing_is_written(tether, text, message):
    assert message in tether("route", written(text), "-o", "out.tour", fails=True).stderr
    assert not Path("out.tour").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o a.tsp", "is the input"),
        ("-o missing/out.tour", "no folder missing"),
        ("-o a.png --draw ./a.png", "named twice"),
        ("-o -", "no plain file"),
        ("--draw a.gif", "--draw writes"),
        ("--seconds nan", "seconds"),
        ("--model .", "no routing model"),
        ("--solver learned", "needs a model"),
        ("--instance 2", "no instance 2"),
        ("--start a.tsp", "no TOUR_SECTION"),
    ],
)
def test_a_wrong_option_is_named(tether, options, message):
    assert message in tether("route", written(TSP, "a.tsp"), *options.split(), fails=True).stderr
    assert Path("a.tsp").read_text() == TSP


def test_ctrl_c_keeps_the_tour_so_far_and_no_pytorch_is_needed(tether):
    code = (
        "import atexit, os, sys, tqdm; from tether.cli.main import main;"
        "tqdm.tqdm.set_postfix_str = lambda *_, **__: os.kill(os.getpid(), 2);"
        "atexit.register(lambda: print('torch' in sys.modules)); main()"
    )
    options = [scattered(50)[0], "--seconds", "9999", "-o", "out.tour"]
    ended = subprocess.run([sys.executable, "-c", code, "route", *options], capture_output=True)
    assert (ended.returncode, ended.stdout.split()[::2]) == (1, [b"Length", b"False"])
    assert sorted(tours_in()[0]) == list(range(1, 51))
