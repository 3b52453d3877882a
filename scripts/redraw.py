"""The same as cgope-sweep --redraw FOLDER."""

import sys

from cgope.experiments.cli import sweep

if __name__ == "__main__":
    sys.exit(sweep(["--redraw", *sys.argv[1:]]))
