import ast
import subprocess
import sys

from pages import ROOT

import cgope


def absolute_imports(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.level == 0:
                yield node.module


def test_imports_run_one_way_and_by_one_name():
    above = ("hydra", "omegaconf", "cgope.experiments", "cgope.conf", "experiments", "scripts")
    assert not [name for name in absolute_imports("cgope") if name.startswith(above)]
    beside = ("experiments", "conf", "scripts")
    assert not [name for name in absolute_imports("experiments") if name.startswith(beside)]


def test_every_public_name_loads_and_is_documented():
    assert all(getattr(cgope, name).__doc__ for name in cgope.__all__)


def test_help_loads_no_heavy_library():
    code = "import sys, cgope.cli, cgope.experiments.cli; print({'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
