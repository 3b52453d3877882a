"""Write a small random table of user, item and reward, on which to try the generators study."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the CSV file to write")
    rng = np.random.default_rng(0)
    affinity = rng.normal(size=(150, 3)) @ rng.normal(size=(3, 300)) + rng.normal(-2, 1, 300)
    users, items = np.indices(affinity.shape).reshape(2, -1)
    rewards = (affinity.ravel() > rng.logistic(size=affinity.size)).astype(int)
    table = pd.DataFrame({"user_id": users, "item_id": items, "reward": rewards})
    table.to_csv(parser.parse_args().out, index=False)


if __name__ == "__main__":
    main()
