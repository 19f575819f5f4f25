"""PHP."""

import posixpath
from collections.abc import Iterator

from tree_sitter import Node

from reviewers.graph.file_index import FileIndex
from reviewers.graph.languages.language import Language, field_text, import_from_path, text_of
from reviewers.graph.symbols import Import

_QUERY = """
(function_definition name: (_) @name) @function
(method_declaration name: (_) @name) @function
(class_declaration name: (_) @name) @type
(interface_declaration name: (_) @name) @type
(trait_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(const_element . (name) @name) @value
(enum_case name: (_) @name) @value
(property_declaration (property_element (variable_name (name) @name))) @value
(namespace_use_declaration) @import
"""


def _read_import(node: Node) -> Iterator[Import]:
    group = node.child_by_field_name("body")  # the braces of `use A\{B, C}`
    prefix = f"{text_of(node.named_children[0])}\\" if group else ""
    for clause in (group or node).named_children:
        if clause.type == "namespace_use_clause":
            path = prefix + text_of(clause.named_children[0])
            yield import_from_path(path.lstrip("\\"), "\\", field_text(clause, "alias"))


def _locate(files: FileIndex, importer: str, module: str) -> list[str]:
    """Find a namespace's files.

    Autoloading maps a namespace's first parts to any folder. So the folder is a guess, which one of its
    files must confirm by declaring the namespace.
    """
    parts = module.split("\\")
    tails = ["/".join(parts[skipped:]) for skipped in range(len(parts))]
    declaration = f"namespace {module};"
    for tail in (*tails, "src", "app", "lib"):
        paths = files.in_folders_ending_in(tail, (".php",), importer)
        sample_by_folder = {posixpath.dirname(path): path for path in paths}
        confirmed = {folder for folder, path in sample_by_folder.items() if declaration in files.text(path)}
        if confirmed:
            return [path for path in paths if posixpath.dirname(path) in confirmed]
    return []


PHP = Language(
    family="php",
    extensions=(".php",),
    grammar="tree_sitter_php.language_php",
    query=_QUERY,
    read_import=_read_import,
    locate=_locate,
    scope="program",
    separators=("\\", "->", "?->", "::"),
    defines_anything=r"\b(__call|__callStatic|__get|class_alias)\(",
    arity="at least",
    trusted_grammar=True,
)
