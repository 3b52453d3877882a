"""Build the bundled Open Bandit extract from obp's source package.

pip download --no-deps --ignore-requires-python obp==0.5.7
python scripts/build_sample.py obp-0.5.7.tar.gz
"""

import argparse
import hashlib
import io
import json
import tarfile
import zipfile
from pathlib import Path

import pandas as pd
from cgope.experiments.environments import open_bandit_files as files
from omegaconf import OmegaConf

SHA256 = "3060d67fedfcfadf1e7a6f2608987f74412b5eb74d2c567edeb147595c68f2a0"


def extract(package: Path) -> dict[str, bytes]:
    """The release's layout with the needed columns alone, their text unchanged, and the prior."""
    with tarfile.open(package) as archive:

        def read(name: str) -> bytes:
            member = archive.extractfile(f"obp-0.5.7/{name}")
            assert member is not None
            return member.read()

        prior = OmegaConf.to_container(
            OmegaConf.create(read("obp/policy/conf/prior_bts.yaml").decode())
        )
        contents = {"prior.json": json.dumps(prior).encode(), "LICENSE-obp": read("LICENSE")}
        for campaign in ("all", "men", "women"):
            for name, columns in {
                f"random/{campaign}/{campaign}.csv": files.RANDOM_COLUMNS,
                f"random/{campaign}/item_context.csv": files.ITEM_COLUMNS,
                f"bts/{campaign}/{campaign}.csv": files.TS_COLUMNS,
                f"bts/{campaign}/item_context.csv": files.ITEM_COLUMNS,
            }.items():
                table = pd.read_csv(io.BytesIO(read(f"obp/dataset/obd/{name}")), dtype=str)
                contents[name] = table[columns].to_csv(index=False, lineterminator="\n").encode()
    return contents


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("package", type=Path)
    package = parser.parse_args().package
    if not package.is_file() or hashlib.sha256(package.read_bytes()).hexdigest() != SHA256:
        parser.error(f"{package} is not obp-0.5.7.tar.gz")
    with zipfile.ZipFile(files.SAMPLE, "w") as archive:
        for name, content in extract(package).items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 9)
    print(f"Wrote {files.SAMPLE}")


if __name__ == "__main__":
    main()
