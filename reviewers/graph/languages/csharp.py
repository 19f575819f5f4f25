"""C#."""

from reviewers.graph.languages.language import Language

_QUERY = """
(method_declaration name: (_) @name) @function
(constructor_declaration name: (_) @name) @function
(local_function_statement name: (_) @name) @function
(class_declaration name: (_) @name) @type
(struct_declaration name: (_) @name) @type
(interface_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(record_declaration name: (_) @name) @type
(delegate_declaration name: (_) @name) @type
(property_declaration name: (_) @name) @value
(field_declaration (variable_declaration (variable_declarator name: (_) @name))) @value
(enum_member_declaration name: (_) @name) @value
"""

# Imports are not read: `using` names a namespace, which says nothing of files.
CSHARP = Language(
    family="csharp",
    extensions=(".cs",),
    grammar="tree_sitter_c_sharp.language",
    query=_QUERY,
    scope="program",
    implicit_self=True,
)
