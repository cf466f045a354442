"""The built-in labels that need a search. Each search counts its steps, so that it ends alike on every machine.

A set of nodes is a whole number with a bit for each node. `neighbours` has such a set for each node.
"""

from collections.abc import Iterator

STEPS_FOR_EACH_NODE = 8


class OutOfStepsError(Exception):
    pass


class Budget:
    def __init__(self, nodes: int) -> None:
        self._left = STEPS_FOR_EACH_NODE * max(nodes, 16)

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
    """Decide one edge after another. `allowed` has the edges that are still possible, and `chosen` the cycle's."""
    budget = Budget(len(neighbours))

    def completes(allowed: list[int], chosen: list[int]) -> bool:
        budget.spend()
        if not _force_edges(allowed, chosen) or not _is_connected(allowed):
            return False
        undecided = [node for node, edges in enumerate(allowed) if edges != chosen[node]]
        if not undecided:
            return True
        node = min(undecided, key=lambda node: (-chosen[node].bit_count(), allowed[node].bit_count()))
        other = min(members(allowed[node] ^ chosen[node]), key=lambda other: allowed[other].bit_count())
        return completes(list(allowed), _toggled(chosen, node, other)) or completes(
            _toggled(allowed, node, other), chosen
        )

    return len(neighbours) >= 3 and completes(list(neighbours), [0] * len(neighbours))


def _toggled(edges: list[int], one: int, other: int) -> list[int]:
    changed = list(edges)
    changed[one] ^= 1 << other
    changed[other] ^= 1 << one
    return changed


def _force_edges(allowed: list[int], chosen: list[int]) -> bool:
    """Draw the conclusions from every node's needing exactly two edges. Return False if some node cannot have them."""
    pending = list(range(len(allowed)))
    for node in pending:
        if allowed[node].bit_count() < 2 or chosen[node].bit_count() > 2:
            return False
        if allowed[node].bit_count() == 2:
            changed = chosen
        elif chosen[node].bit_count() == 2:
            changed = allowed
        else:
            continue
        for other in members(allowed[node] ^ chosen[node]):
            changed[node] ^= 1 << other
            changed[other] ^= 1 << node
            pending.append(other)
    return True


def _is_connected(neighbours: list[int]) -> bool:
    reached = frontier = 1
    while frontier:
        beyond = 0
        for node in members(frontier):
            beyond |= neighbours[node]
        frontier = beyond & ~reached
        reached |= frontier
    return reached.bit_count() == len(neighbours)


def is_3_colourable(neighbours: list[int]) -> bool:
    """Colour the node with the fewest free colours first. Nodes of fewer than three neighbours can be left out."""
    budget = Budget(len(neighbours))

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
    budget = Budget(len(neighbours))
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
