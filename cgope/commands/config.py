"""`--config`: a YAML file of options, turned into the words of a command line."""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

import yaml

from .arguments import OptionError

# The names in Python that are not those of the options.
SINGULAR = {"targets": "target", "columns": "column", "keys": "key", "metrics": "metric"}
FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
SAME_TABLE = "\0"  # joins the files of one target or logger, since no path can hold it
ADDED_UP = ("--require", "--require-any")  # so that no condition of a gate gets lost
BY_KEY = ("--column", "--key")  # the command line overrides these entry by entry


def with_config(command: argparse.ArgumentParser, words: Sequence[str]) -> list[str]:
    """A command's words, after those of the file's options that they do not give themselves."""
    given = [word.partition("=")[0] for word in words]
    if "--config" not in given or not (paths := list(_values(words, "--config"))):
        return list(words)
    actions = {flag: action for action in command._actions for flag in action.option_strings}
    try:
        entries = _entries(yaml.compose(Path(paths[0]).read_text(encoding="utf-8-sig")))
        found = []
        for name, node in entries.items():
            flag = "--" + SINGULAR.get(name, name).replace("_", "-")
            if flag not in actions or flag in ("--config", "--help"):
                raise ValueError(f"{name!r} is no option of this command; see --help")
            if flag in BY_KEY:
                taken = {value.partition("=")[0] for value in _values(words, flag)}
                found += [f"{flag}={t}" for t in _texts(node) if t.partition("=")[0] not in taken]
            elif flag not in given and flag in ("--target", "--logged") and "--target" in actions:
                found += [f"{flag}={text}" for text in _tables(node, several=flag == "--target")]
            elif flag not in given or flag in ADDED_UP:
                found += _words(flag, actions[flag], node)
    except RecursionError:
        raise OptionError(f"--config {paths[0]}: its brackets are nested too deeply") from None
    except (OSError, ValueError, yaml.YAMLError) as error:
        raise OptionError(f"--config {paths[0]}: {' '.join(str(error).split())}") from None
    return [*found, *words]


def _values(words: Sequence[str], flag: str) -> Iterator[str]:
    for before, word in zip(["", *words], words, strict=False):
        if before == flag or word.startswith(f"{flag}="):
            yield word.removeprefix(f"{flag}=")


def _entries(node: yaml.Node | None) -> dict[str, yaml.Node]:
    """Nodes keep their text, so that a column named `no` or `007` stays what it is."""
    if not isinstance(node, yaml.MappingNode):
        raise ValueError("it needs a line for each option, such as 'events: events.csv'")
    found: dict[str, yaml.Node] = {}
    for key, value in node.value:
        if found.setdefault(name := _text(key), value) is not value:
            raise ValueError(f"line {key.start_mark.line + 1} gives {name!r} again; keep one")
    # A gate must not vanish by a slip.
    for name in found.keys() & {"require", "require_any", "require-any"}:
        if not found[name].value or found[name].tag.endswith(":null"):
            raise ValueError(f"{name} is empty; give its conditions, or remove the line")
    return {name: value for name, value in found.items() if not value.tag.endswith(":null")}


def _text(node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise ValueError(f"line {node.start_mark.line + 1} needs a single value")
    return node.value


def _texts(node: yaml.Node) -> list[str]:
    if isinstance(node, yaml.MappingNode):
        return [f"{name}={_text(value)}" for name, value in _entries(node).items()]
    return list(map(_text, node.value if isinstance(node, yaml.SequenceNode) else [node]))


def _tables(node: yaml.Node, several: bool = False) -> list[str]:
    """As in Python, a list of files is one table, but a bare list of targets is `several`."""
    if isinstance(node, yaml.MappingNode):
        return [f"{name}={_files(value)}" for name, value in _entries(node).items()]
    is_list = several and isinstance(node, yaml.SequenceNode)
    return list(map(_files, node.value if is_list else [node]))


def _files(node: yaml.Node) -> str:
    return SAME_TABLE.join(
        map(_text, node.value if isinstance(node, yaml.SequenceNode) else [node])
    )


def _words(flag: str, action: argparse.Action, node: yaml.Node) -> list[str]:
    if action.nargs == 0 or (flag == "--require-any" and node.tag.endswith(":bool")):
        if (chosen := FLAGS.get(_text(node).lower())) is None:
            raise ValueError(f"line {node.start_mark.line + 1} needs true or false")
        return [flag] * chosen
    if action.nargs == 2:
        return [flag, *(f" {text}" for text in _texts(node))]  # so that -1e3 is no option
    if flag == "--position-weights":
        return [f"{flag}={','.join(_texts(node))}"]
    return [f"{flag}={text}" for text in _texts(node)]
