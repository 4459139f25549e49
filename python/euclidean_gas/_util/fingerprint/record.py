"""Fingerprints: how they are taken, kept and compared."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from .graph import Node, prune, reachable
from .walk import Walk

_MOST_TOLD = 3


@dataclass(frozen=True, eq=False)
class Fingerprint:
    """The code of some named functions, and the plain values that they read, as hashes.

    >>> from euclidean_gas._util.fingerprint.record import Fingerprint
    >>> def beyond(cut):
    ...     return lambda x: x > cut
    >>> was = Fingerprint.of({"far": beyond(1.9)})
    >>> was.changes(Fingerprint.of({"far": beyond(1.2)}))
    {'far': 'cut was 1.9 and is 1.2'}
    """

    _roots: dict[str, Node]
    #: The modules that were taken for the user's own.
    _modules: frozenset[str]

    @classmethod
    def of(cls, functions: Mapping[str, object], like: Fingerprint | None = None) -> Self:
        """Takes a fingerprint, and calls nothing. `like` is the one that it will be compared with.

        Functions that run together are given together, since one may read what another counts.
        """
        walk = Walk(like._modules if like else frozenset())
        roots = walk.graphs(functions)
        for root in roots.values():
            prune(root)
        return cls(roots, frozenset(walk.modules))

    def without_functions(self) -> Fingerprint:
        """The part of it that `of` needs as `like`."""
        return Fingerprint({}, self._modules)

    def settled(self, later: Fingerprint) -> Fingerprint:
        """`later`, with all that differs from this one marked as the functions' own state.

        Nothing but calls of the functions may have come between the two. Code shows most of its
        state by writing to it, and this finds the rest, such as a list that a helper appends to.
        """
        copies = {name: _copy(root) for name, root in later._roots.items()}
        result = Fingerprint(copies, later._modules)
        for name in self._roots.keys() & result._roots.keys():
            for was, now in _pairs(self._roots[name], result._roots[name]):
                if was.is_state or not was.matches(now):
                    now.become_state()
                elif not now.exact:
                    for new in now.links.keys() - was.links.keys():
                        now.links[new] = Node(is_state=True)
        return result

    def changes(self, now: Fingerprint) -> dict[str, str]:
        """What changed, in words, for each function that both have. `now` is newly taken."""
        found = {}
        for name, root in self._roots.items():
            if name not in now._roots:
                continue
            pairs = _pairs(root, now._roots[name])
            told = list(dict.fromkeys(_in_words(*pair) for pair in pairs if _differ(*pair)))
            if len(told) > _MOST_TOLD:
                told[_MOST_TOLD:] = [f"{len(told) - _MOST_TOLD} more changed"]
            if told:
                found[name] = "; ".join(told)
        return found

    def to_json(self) -> dict[str, Any]:
        """Plain data, with numbers and the names in the code, but no other string and no array."""
        functions = {name: _rows(root) for name, root in self._roots.items()}
        return {"functions": functions, "modules": sorted(self._modules)}

    @classmethod
    def from_json(cls, data: Any) -> Self:
        """The reverse of `to_json`. Raises ValueError for anything else."""
        try:
            roots = {name: _graph(rows) for name, rows in data["functions"].items()}
            return cls(roots, frozenset(map(str, data["modules"])))
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise ValueError(f"the fingerprint is damaged ({error!r})") from error

    def __reduce__(self) -> tuple[object, ...]:
        # A graph may be too deep for pickle.
        return Fingerprint.from_json, (self.to_json(),)


def _pairs(first: Node, second: Node) -> Iterator[tuple[Node, Node]]:
    """The nodes that the same links lead to. Where a link matters, a hash covers its presence."""
    queue, seen = deque([(first, second)]), {(first, second)}
    while queue:
        was, now = queue.popleft()
        yield was, now
        for name, part in was.links.items():
            if name in now.links and (pair := (part, now.links[name])) not in seen:
                seen.add(pair)
                queue.append(pair)


def _differ(was: Node, now: Node) -> bool:
    return not (was.is_state or now.is_state or was.matches(now))


def _in_words(was: Node, now: Node) -> str:
    if was.is_number and now.is_number:
        return f"{now.label} was {was.hash} and is {now.hash}"
    return f"{now.label} changed"


def _rows(root: Node) -> list[dict[str, object]]:
    """The fields that are set in each node, with the numbers of rows for links."""
    numbers = {node: k for k, node in enumerate(reachable(root))}
    rows = []
    for node in numbers:
        links = {name: numbers[part] for name, part in node.links.items()}
        fields = vars(node) | {"links": links, "label": None}
        rows.append({name: value for name, value in fields.items() if value})
    return rows


def _graph(rows: list[dict[str, Any]]) -> Node:
    nodes = [Node(**row) for row in rows]
    for node, row in zip(nodes, rows, strict=True):
        node.links = {name: nodes[k] for name, k in row.get("links", {}).items()}
    return nodes[0]


def _copy(root: Node) -> Node:
    copies = {node: replace(node) for node in reachable(root)}
    for copy in copies.values():
        copy.links = {name: copies[part] for name, part in copy.links.items()}
    return copies[root]
