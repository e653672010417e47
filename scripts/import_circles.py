"""Prints the Rust files that import each other in a circle, and fails if there are any.

A name counts for the file that defines it, whichever modules pass it on. Tests are left out.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

Name = tuple[str, ...]

COMMENT_OR_TEXT = re.compile(r"""//[^\n]*|r#".*?"#|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'""", re.DOTALL)
TEST = re.compile(r"^#\[(?:cfg\(test\)|test)\]\n[^\n]*\{\n.*?^\}", re.DOTALL | re.MULTILINE)
USE = re.compile(r"\buse ([^;]+);")
QUALIFIED = re.compile(r"(?<![\w:.])\w+(?:::\w+)*")


@dataclass
class Module:
    path: Path
    # The file without its comments, texts, tests and `use` lines.
    code: str
    # What each imported name stands for, and the modules of which all names are imported.
    imports: dict[str, Name] = field(default_factory=dict)
    globs: list[Name] = field(default_factory=list)


def expand(tree: str) -> Iterator[str]:
    """The paths of a `use` line, without its braces."""
    inner = re.search(r"([\w:]*)\{([^{}]*)\}", tree)
    if inner is None:
        yield from (path.strip().removesuffix("::self") for path in tree.split(",") if path.strip())
    else:
        paths = ",".join(inner[1] + item.strip() for item in inner[2].split(",") if item.strip())
        yield from expand(tree[: inner.start()] + paths + tree[inner.end() :])


def read(path: Path) -> Module:
    code = TEST.sub("", COMMENT_OR_TEXT.sub("", path.read_text()))
    module = Module(path, USE.sub("", code))
    for tree in USE.findall(code):
        for imported in expand(tree):
            original, _, alias = imported.partition(" as ")
            name = tuple(original.split("::"))
            if name[-1] == "*":
                module.globs.append(name[:-1])
            else:
                module.imports[alias or name[-1]] = name
    return module


class Crate:
    def __init__(self, source: Path) -> None:
        self.modules: dict[Name, Module] = {}
        for path in sorted(source.rglob("*.rs")):
            parts = path.relative_to(source).with_suffix("").parts
            if parts[-1] not in ("main", "tests"):
                self.modules[parts[:-1] if parts[-1] in ("lib", "mod") else parts] = read(path)

    def defines(self, place: Name, item: str) -> bool:
        pattern = rf"\b(?:struct|enum|trait|type|fn|const|static|macro_rules!) {item}\b"
        return re.search(pattern, self.modules[place].code) is not None

    def resolve(self, place: Name, name: Name) -> Name | None:
        """The module that defines `name` as it is written in the module at `place`, or that is so named."""
        if not name:
            return place
        first, rest = name[0], name[1:]
        module = self.modules[place]
        if first == "super" and not place:
            return None
        if first in ("crate", "super", "self"):
            return self.resolve({"crate": (), "super": place[:-1], "self": place}[first], rest)
        if (*place, first) in self.modules and (rest or first not in module.imports):
            return self.resolve((*place, first), rest)
        if first in module.imports:
            imported = module.imports[first]
            is_own = imported[0] in ("crate", "super", "self") or (*place, imported[0]) in self.modules
            return self.resolve(place, imported + rest) if is_own else None
        if self.defines(place, first):
            return place
        for glob in module.globs:
            is_own = glob[0] == "crate" or (*place, glob[0]) in self.modules
            if is_own and (found := self.resolve(place, (*glob, *name))) is not None:
                return found
        return None

    def imported_by(self, place: Name) -> set[Name]:
        module = self.modules[place]
        names = {tuple(name.split("::")) for name in QUALIFIED.findall(module.code)}
        # A bare word in lower case that names a module is a variable.
        used = [name for name in names if len(name) > 1 or self.is_item(place, name[0])]
        return {found for name in used if (found := self.resolve(place, name)) is not None} - {place}

    def is_item(self, place: Name, word: str) -> bool:
        found = self.resolve(place, (word,)) if word in self.modules[place].imports else None
        return found is not None and self.defines(found, self.modules[place].imports[word][-1])

    def circles(self) -> Iterator[list[str]]:
        imports = {place: self.imported_by(place) for place in self.modules}
        reached = {place: set(imported) for place, imported in imports.items()}
        for middle in reached:
            for beyond in reached.values():
                if middle in beyond:
                    beyond |= reached[middle]
        groups = {frozenset(other for other in reached[place] if place in reached[other]) for place in reached}
        for group in sorted(filter(None, groups), key=min):
            lines = []
            for place in sorted(group):
                names = sorted("::".join(imported) for imported in imports[place] & group)
                lines.append(f"{self.modules[place].path} imports {', '.join(names)}")
            yield lines


def main() -> int:
    circles = [circle for source in sorted(Path("crates").glob("*/src")) for circle in Crate(source).circles()]
    for circle in circles:
        print("\n".join(circle), end="\n\n")
    return 1 if circles else 0


if __name__ == "__main__":
    sys.exit(main())
