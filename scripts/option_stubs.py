"""Prints python/regweave/_options.pyi from the registry of the installed package."""

import regweave

TYPES = {
    "flag": ["bool"],
    "int": ["int"],
    "float": ["float"],
    "floats": ["float", "Iterable[float]"],
    "texts": ["str", "Iterable[str]"],
    "text": ["str"],
    "file": ["object"],
}
# These are parameters of `infer` itself.
OWN = {"regulators", "edges"}


def stub() -> str:
    types: dict[str, dict[str, None]] = {}
    for method in regweave.methods().index:
        for name, kind in regweave.options(method)["kind"].items():
            types.setdefault(str(name), {}).update(dict.fromkeys(TYPES[kind]))
    lines = [
        "# Written by scripts/option_stubs.py.",
        "from collections.abc import Iterable",
        "from typing import Literal, TypeAlias, TypedDict",
        "",
        "Method: TypeAlias = Literal[",
        *(f'    "{method}",' for method in regweave.methods().index),
        "]",
        "",
        "class Options(TypedDict, total=False):",
        *(f"    {name}: {' | '.join(kinds)} | None" for name, kinds in sorted(types.items()) if name not in OWN),
    ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(stub(), end="")
