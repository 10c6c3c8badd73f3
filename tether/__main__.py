"""`python -m tether`, the same as `tether`."""

from tether.cli.main import main

main(prog_name="tether")
