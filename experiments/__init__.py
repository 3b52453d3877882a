"""The Monte Carlo studies: environments, one runner, and the tables, figures and claims."""

from importlib.resources import files


def experiments() -> list[str]:
    """The names of the experiments that the package ships."""
    names = (entry.name for entry in (files("cgope.conf") / "experiment").iterdir())
    return sorted(name.removesuffix(".yaml") for name in names if name.endswith(".yaml"))
