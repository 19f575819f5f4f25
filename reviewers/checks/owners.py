"""`Type.member` in languages where a type needs no import."""

from reviewers.graph.facts import Symbol, Use, is_compound
from reviewers.graph.graph import Graph
from reviewers.graph.languages import kindred_extensions
from reviewers.graph.source import SourceFile


def names_sole_owner(graph: Graph, source: SourceFile, use: Use, member: Symbol) -> bool:
    """Whether a use spells out the member's type, and no other file declares a type of that name."""
    if source.language.scope != "program" or not member.owner or use.qualifier != member.owner:
        return False
    if source.imported_as(member.owner) or not is_compound(member.name):  # it may be a library's
        return False
    declarations = graph.words.find(member.owner, kindred_extensions(member.path), declared=True)
    return {match.path for match in declarations} == {member.path}
