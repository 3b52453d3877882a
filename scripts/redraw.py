"""Redo the figures, typeset tables and ledger under a folder, from its tables alone."""

import argparse
from pathlib import Path

from cgope.experiments.analysis.results import find
from cgope.experiments.claims.ledger import write_ledger
from cgope.experiments.presenting import present


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="an output_dir, or one experiment's folder")
    root = parser.parse_args().folder
    if not (folders := find(root)):
        parser.error(f"there is no summary.csv in or below {root}")
    for folder in folders:
        present(folder)
        print(f"Drew {folder}")
    for ledger in root.rglob("claims.csv"):
        if find(ledger.parent):
            print(f"Wrote {write_ledger(ledger.parent)}")


if __name__ == "__main__":
    main()
