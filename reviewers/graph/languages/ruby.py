"""Ruby."""

import posixpath
import re
from collections.abc import Iterator

from tree_sitter import Node

from reviewers.graph.file_index import FileIndex, join
from reviewers.graph.languages.language import Language, text_of
from reviewers.graph.symbols import Import

_QUERY = """
(method name: (_) @name) @function
(singleton_method name: (_) @name) @function
(class name: (_) @name) @type
(module name: (_) @name) @type
(assignment left: (constant) @name) @value
((call method: (identifier) @_f) @import (#any-of? @_f "require" "require_relative"))
"""


def _read_import(node: Node) -> Iterator[Import]:
    call = re.fullmatch(r"""require(_relative)?[ (]+['"]([\w./-]+)['"]\)?""", text_of(node))
    if call:
        relative, path = call.groups()
        module = path.removesuffix(".rb")
        yield Import(f"./{module}" if relative else module)


def _locate(files: FileIndex, importer: str, module: str) -> list[str]:
    if module.startswith("."):
        return files.existing(join(posixpath.dirname(importer), f"{module}.rb"))
    return files.ending_in(f"lib/{module}.rb", importer)[:1]


RUBY = Language(
    family="ruby",
    extensions=(".rb", ".rake"),
    grammar="tree_sitter_ruby.language",
    query=_QUERY,
    read_import=_read_import,
    locate=_locate,
    scope="program",
    separators=("::", ".", "&."),
    implicit_self=True,
    defines_anything=r"\b(define_method|method_missing|const_set|const_missing|class_eval)\b",
    arity="exact",
    trusted_grammar=True,
)
