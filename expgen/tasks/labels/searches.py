"""The built-in labels that need a search. Each search counts its steps, so that it ends alike on every machine.

A set of nodes is a whole number with a bit for each node. `neighbours` has such a set for each node.
"""

from collections.abc import Iterator

STEPS = 20_000


class OutOfStepsError(Exception):
    pass


class Budget:
    def __init__(self) -> None:
        self._left = STEPS

    def spend(self) -> None:
        self._left -= 1
        if self._left < 0:
            raise OutOfStepsError


def members(nodes: int) -> Iterator[int]:
    while nodes:
        lowest = nodes & -nodes
        yield lowest.bit_length() - 1
        nodes ^= lowest


def is_hamiltonian(neighbours: list[int]) -> bool:
    """Extend a path from node 0, for as long as every node that is left can still be entered and left."""
    budget = Budget()

    def extends(end: int, left: int) -> bool:
        budget.spend()
        if not left:
            return bool(neighbours[end] & 1)
        usable = left | 1 | 1 << end
        ways = {node: (neighbours[node] & usable).bit_count() for node in members(left)}
        if min(ways.values()) < 2 or _reached(neighbours, end, left) != left:
            return False
        choices = sorted(members(neighbours[end] & left), key=ways.__getitem__)
        if end and choices and ways[choices[0]] == 2:  # that node needs the edge to the path's end
            choices = choices[:1]
        return any(extends(node, left ^ 1 << node) for node in choices)

    return len(neighbours) >= 3 and extends(0, (1 << len(neighbours)) - 2)


def _reached(neighbours: list[int], start: int, allowed: int) -> int:
    reached = frontier = neighbours[start] & allowed
    while frontier:
        beyond = 0
        for node in members(frontier):
            beyond |= neighbours[node]
        frontier = beyond & allowed & ~reached
        reached |= frontier
    return reached


def is_3_colourable(neighbours: list[int]) -> bool:
    """Colour the node with the fewest free colours first. Nodes of fewer than three neighbours can be left out."""
    budget = Budget()

    def completes(left: int, classes: tuple[int, ...]) -> bool:
        budget.spend()
        if not left:
            return True
        free = {
            node: [colour for colour in range(3) if not neighbours[node] & classes[colour]] for node in members(left)
        }
        node = min(free, key=lambda node: (len(free[node]), -(neighbours[node] & left).bit_count()))
        for colour in free[node]:
            coloured = (*classes[:colour], classes[colour] | 1 << node, *classes[colour + 1 :])
            if completes(left ^ 1 << node, coloured):
                return True
            if not classes[colour]:  # the unused colours are interchangeable
                break
        return False

    core = (1 << len(neighbours)) - 1
    while easy := [node for node in members(core) if (neighbours[node] & core).bit_count() < 3]:
        core -= sum(1 << node for node in easy)
    return completes(core, (0, 0, 0))


def has_perfect_matching(neighbours: list[int]) -> bool:
    """Match the node with the fewest free neighbours first, and remember the sets of nodes that failed."""
    budget = Budget()
    failed = set()

    def matches(left: int) -> bool:
        budget.spend()
        if not left:
            return True
        if left in failed:
            return False
        failed.add(left)
        node = min(members(left), key=lambda node: (neighbours[node] & left).bit_count())
        return any(matches(left ^ 1 << node ^ 1 << mate) for mate in members(neighbours[node] & left))

    return len(neighbours) % 2 == 0 and matches((1 << len(neighbours)) - 1)
