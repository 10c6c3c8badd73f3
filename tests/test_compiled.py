import subprocess
import sys

OUTER = """
from inner import number
from tether.compiled import kernel
print(kernel(lambda: number())())
"""


def test_a_kept_kernel_notices_an_edit_to_another_file(tmp_path):
    (tmp_path / "outer.py").write_text(OUTER)
    for number in ("1", "22"):
        inner = f"from tether.compiled import helper\nnumber = helper(lambda: {number})\n"
        (tmp_path / "inner.py").write_text(inner)
        assert (
            subprocess.check_output([sys.executable, tmp_path / "outer.py"], text=True)
            == f"{number}\n"
        )
    assert list(tmp_path.glob("__pycache__/*.nbi"))
