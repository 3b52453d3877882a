"""The commands cgope-sweep and cgope-reproduce."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import experiments

if TYPE_CHECKING:
    from .plan.jobs import Job

EXAMPLES = """\
overrides:
  experiment=NAME           {experiments}
  repetitions=20 n=500      set a key; one that the experiment sweeps is held at that value
  'proxy.k=[5,10,20]'       sweep a key within one table
  -m proxy.k=5,10,20        sweep a key with a job and a subfolder for each value
  reward_model=boosted      choose an option of a group
  output_dir=DIR            {output}

A stopped run resumes when the same command is given again."""
RESUMES = "Finished repetitions are saved: the same command resumes."


def sweep(arguments: Sequence[str] | None = None) -> int:
    output = "default: a folder under outputs/ named after the overrides"
    return _main(_parser("cgope-sweep", "Run one experiment.", output), arguments, everything=False)


def reproduce(arguments: Sequence[str] | None = None) -> int:
    about = "Run every experiment, and check the papers' claims against the tables."
    output = "default: results/, or under outputs/ if a setting is changed"
    return _main(_parser("cgope-reproduce", about, output), arguments, everything=True)


def _parser(name: str, about: str, output: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        name,
        description=about,
        epilog=EXAMPLES.format(experiments=", ".join(experiments()), output=output),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="Hydra overrides")
    parser.add_argument("-m", "--multirun", action="store_true", help="a job per swept value")
    parser.add_argument(
        "--config-dir",
        "-cd",
        action="append",
        type=Path,
        default=[],
        metavar="DIR",
        help="a folder of your own config groups; modules in it can be imported",
    )
    parser.add_argument(
        "--cfg", "-c", nargs="?", const="job", choices=["job"], help="print the settings and stop"
    )
    add = parser.add_argument
    add("--package", "-p", metavar="KEY", help="with --cfg, print only what is under this key")
    add("--resolve", action="store_true", help="accepted with --cfg, which always resolves")
    add("--rerun", type=Path, metavar="F", help="run a results folder's config.yaml again")
    add("--redraw", type=Path, metavar="DIR", help="redo the figures and verdicts from the tables")
    return parser


def _main(
    parser: argparse.ArgumentParser, arguments: Sequence[str] | None, everything: bool
) -> int:
    options = parser.parse_intermixed_args(arguments)
    for folder in options.config_dir:
        if not folder.is_dir():
            parser.error(f"--config-dir {folder} is not a folder")
    if (options.package or options.resolve) and not options.cfg:
        parser.error("--package and --resolve go with --cfg job")
    if options.redraw and (options.overrides or options.rerun):
        parser.error("--redraw takes its settings from the folder, and no others")
    sys.path.extend(str(folder.resolve()) for folder in (*options.config_dir, Path.cwd()))
    try:
        return _run(parser.prog, options, everything)
    except KeyboardInterrupt:
        print(f"\nStopped. {RESUMES}", file=sys.stderr)
        return 130


def _run(command: str, options: argparse.Namespace, everything: bool) -> int:
    # These take seconds to import, which --help should not pay.
    from cgope import InputError

    from .claims.ledger import write_ledger
    from .pipeline import run
    from .presenting import check_presentation, redraw
    from .run.worker import RunError

    try:
        if options.redraw:
            redraw(options.redraw.expanduser())
            return 0
        jobs = _jobs(options, everything)
        for job in jobs:
            check_presentation(job.config)
        if options.cfg:
            print("---\n".join(_settings(job, options.package) for job in jobs))
            return 0
        run(jobs)
        for root, subfolder in dict.fromkeys((j.root, j.subfolder) for j in jobs if everything):
            print(f"Wrote {write_ledger(root, subfolder)}")
    except InputError as error:
        print(f"{command}: {error}", file=sys.stderr)
        return 2
    except (RunError, OSError) as error:
        print(f"\n{command}: {error}. {RESUMES}", file=sys.stderr)
        return 1
    return 0


def _jobs(options: argparse.Namespace, everything: bool) -> list["Job"]:
    from .plan.jobs import plan
    from .plan.overrides import changes_results
    from .plan.rerun import check_unchanged, saved_config, saved_overrides

    texts, saved = options.overrides, None
    if options.rerun:
        saved = saved_config(options.rerun.expanduser())
        texts = [*saved_overrides(saved, everything), *texts]
    jobs = plan(
        texts, multirun=options.multirun, config_dirs=options.config_dir, everything=everything
    )
    if saved and not any(map(changes_results, options.overrides)):
        check_unchanged(saved, jobs[0].config)
    return jobs


def _settings(job: "Job", package: str | None) -> str:
    from omegaconf import OmegaConf

    from cgope import InputError

    node: Any = job.config
    for key in package.split(".") if package else ():
        if not (isinstance(node, dict) and key in node):
            raise InputError(f"--package {package} is no key; --cfg job alone prints them all")
        node = node[key]
    return (
        f"# {job.folder}\n{OmegaConf.to_yaml(node if isinstance(node, dict) else {package: node})}"
    )
