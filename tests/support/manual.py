"""The manual's pages, and the examples in them."""

import re
import shlex
import textwrap
from typing import NamedTuple

from . import CHECKOUT

PAGES = [CHECKOUT / "README.md", CHECKOUT / "CONTRIBUTING.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)


class Example(NamedTuple):
    page: str
    line: int
    language: str
    text: str

    def __str__(self):
        return f"{self.page}:{self.line}"

    @property
    def kind(self):
        """Its language. Brains' code is coloured as Python, and some Python is for Blender."""
        if self.language != "python":
            return self.language
        if self.page == "language.md":
            return "brain code"
        return "blender script" if re.search(r"\b(api|bpy)\b", self.text) else "script"


def examples_in(page):
    text = page.read_text(encoding="utf-8")
    for fence in FENCE.finditer(text):
        yield Example(page.name, text.count("\n", 0, fence.start()) + 1, fence[1], textwrap.dedent(fence[2]))


EXAMPLES = [example for page in PAGES for example in examples_in(page)]


def examples(kind):
    return [example for example in EXAMPLES if example.kind == kind]


def first_example(page, language):
    return next(each.text for each in EXAMPLES if (each.page, each.language) == (page, language))


def commands():
    """Each line of each shell example, as words. A synopsis gets all its options, and 1 for N."""
    for example in examples("sh"):
        for line in example.text.replace("\\\n", " ").splitlines():
            words = shlex.split(re.sub(r"(?<= )\[(-[^\]]*)\]", r"\1", line), comments=True)
            if words:
                yield ["1" if word == "N" else word for word in words]


def undocumented(names):
    """Those that docs/api.md does not set as code, alone or as a call."""
    page = FENCE.sub("", (CHECKOUT / "docs" / "api.md").read_text(encoding="utf-8"))
    return [name for name in names if not re.search(rf"`{name}[`(]", page)]
