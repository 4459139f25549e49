"""A function as a graph of hashes, and how a large one is cut down to a size that a store keeps."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass, field

from .code import digest

#: The most nodes that are kept below one function.
_BUDGET = 600


@dataclass(eq=False)
class Node:
    """A function, or something that it reads."""

    #: What a message calls it. It is not stored, since it may show a key of a dictionary.
    label: str = "something that it reads"
    #: It does not cover the links. That of a number is the number, and that of code its outline.
    hash: str = ""
    #: For code, the better hashes that two nodes are compared by if they have one in common.
    exact: dict[str, str] = field(default_factory=dict)
    links: dict[str, Node] = field(default_factory=dict, repr=False)
    is_number: bool = False
    #: Whether the calls themselves change it, so that it does not count.
    is_state: bool = False

    def become_state(self) -> None:
        self.is_state, self.hash, self.exact, self.links = True, "", {}, {}

    def matches(self, other: Node) -> bool:
        """Whether they are the same, apart from their links."""
        common = self.exact.keys() & other.exact.keys()
        if common:
            return any(self.exact[form] == other.exact[form] for form in common)
        return self.hash == other.hash


def reachable(root: Node) -> list[Node]:
    """Each node once, nearest first."""
    found, seen = [root], {root}
    for node in found:
        for part in node.links.values():
            if part not in seen:
                seen.add(part)
                found.append(part)
    return found


def prune(root: Node) -> None:
    """Replaces each part that is too wide or too deep with one hash of all that is in it.

    A node's parts share its budget. Each piece of code has a full one, the first time it is met.
    """
    kept, too_large, codes = {root}, [], set()
    queue = deque([(root, _BUDGET)])
    while queue:
        node, budget = queue.popleft()
        if node.exact and node.hash not in codes:
            codes.add(node.hash)
            budget = max(_BUDGET, len(node.links))
        parts = dict.fromkeys(_counted(node).values())
        if len(parts) > budget:
            too_large.append(node)
            continue
        branches = sum(bool(part.links) for part in parts)
        share = (budget - len(parts)) // max(1, branches)
        queue.extend((part, share) for part in parts if part not in kept)
        kept.update(parts)
    # Each node goes into one hash only, which keeps the work linear.
    numbers = dict.fromkeys(kept, -1)
    for node in too_large:
        _fold(node, numbers)


def _counted(node: Node) -> dict[str, Node]:
    return {name: part for name, part in node.links.items() if not part.is_state}


def _fold(top: Node, numbers: dict[Node, int]) -> None:
    """Makes the hashes of `top` cover the nodes below it that have no number yet."""
    inside, links = [top], []
    for node in inside:
        for part in _counted(node).values():
            if part not in numbers:
                numbers[part] = len(inside)
                inside.append(part)
        links.append([(name, numbers[part]) for name, part in _counted(node).items()])
    shape = digest(links)
    codes = [set(node.exact) for node in inside if node.exact]
    top.exact = {
        form: digest(shape, [node.exact.get(form, node.hash) for node in inside])
        for form in (set.intersection(*codes) if codes else ())
    }
    top.hash = digest(shape, [node.hash for node in inside])
    top.label = top.label.removeprefix("the code of ")
    top.links = {}
