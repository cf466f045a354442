"""Exact colour refinement for large graphs: compiled smaller-half partition refinement, O(m log n)."""

from typing import Any

import numpy as np

from expgen.graphs.graph import Graph, adjacency_lists
from expgen.support.arrays import Array, first_of_runs
from expgen.support.compiled import compiled, compiled_helper


def refine_partition(graph: Graph, boundary: int = -1) -> tuple[Array, int | None]:
    """Return the stable colours, which are numbered independently of the order of the nodes.

    With a `boundary`, the graph is two graphs side by side, and the second starts at that node. Refinement then stops
    at the first round with a colour that is more common on one side, and also returns that round.
    """
    size = graph.num_nodes
    bounds, neighbours = adjacency_lists(graph)
    order = np.argsort(graph.colours, kind="stable")
    starts = np.flatnonzero(first_of_runs(graph.colours[order]))
    lengths = np.diff(starts, append=size)
    cell, place, ends, queue = np.zeros((4, size), np.int32)
    cell[order] = np.repeat(starts, lengths)
    place[order] = np.arange(size)
    ends[starts] = starts + lengths
    queue[: len(starts)] = starts
    queued = np.zeros(size, np.int32)
    queued[starts] = 1
    inputs = [array.astype(np.int32) for array in (bounds, neighbours, order)]
    workspace = [*np.zeros((3, size + 1), np.int32), *np.zeros((2, size), np.int64)]
    arguments: list[Any] = [*inputs, cell, place, ends, queue, queued, *workspace, len(starts), boundary]
    stopped = _refine(*arguments)
    return cell.astype(np.int64), None if stopped < 0 else int(stopped)


@compiled_helper
def _heapsort(values: Array, first: int, count: int) -> None:
    """Sort a run in place. Numba's own sort takes seconds to compile."""
    for step in range(count + count // 2 - 1, 0, -1):
        root, size = max(step - count, 0), min(step, count)
        if step < count:
            values[first], values[first + step] = values[first + step], values[first]
        while 2 * root + 1 < size:
            child = 2 * root + 1
            if child + 1 < size and values[first + child + 1] > values[first + child]:
                child += 1
            if values[first + child] <= values[first + root]:
                break
            values[first + child], values[first + root] = values[first + root], values[first + child]
            root = child


@compiled
def _refine(
    bounds: Array,
    neighbours: Array,
    order: Array,
    cell: Array,
    place: Array,
    ends: Array,
    queue: Array,
    queued: Array,
    hits: Array,
    touched: Array,
    splitters: Array,
    touched_cells: Array,
    scratch: Array,
    queue_size: int,
    boundary: int,
) -> int:
    """Refine the cells, in rounds that match naive refinement.

    A cell is a run of `order`, and is named by its start.
    """
    round_number = 0
    while queue_size:
        # Copy the splitters, since they may themselves split during the round. ~node ends each one.
        filled = 0
        for start in queue[:queue_size]:
            queued[start] = 0
            balance = 0
            for node in order[start : ends[start]]:
                splitters[filled] = node
                filled += 1
                balance += 1 if node < boundary else -1
            if boundary >= 0 and balance:
                return round_number
            splitters[filled - 1] = ~splitters[filled - 1]
        queue_size = cell_count = 0
        round_number += 1

        for entry in splitters[:filled]:
            member = ~entry if entry < 0 else entry
            for node in neighbours[bounds[member] : bounds[member + 1]]:
                start = cell[node]
                if ends[start] - start == 1:
                    continue
                hits[node] += 1
                if hits[node] == 1:  # gather the touched nodes at the end of their cell
                    if not touched[start]:
                        touched_cells[cell_count] = start
                        cell_count += 1
                    touched[start] += 1
                    target = ends[start] - touched[start]
                    displaced = order[target]
                    order[place[node]], place[displaced] = displaced, place[node]
                    order[target], place[node] = node, target
            if entry >= 0:
                continue

            _heapsort(touched_cells, 0, cell_count)
            for start in touched_cells[:cell_count]:
                end = ends[start]
                first = end - touched[start]
                touched[start] = 0
                uniform = True
                for at in range(first, end):
                    scratch[at] = np.int64(hits[order[at]]) << 32 | order[at]
                    uniform = uniform and hits[order[at]] == hits[order[first]]
                if not uniform:
                    _heapsort(scratch, first, end - first)
                part = start
                for at in range(first, end):
                    node = scratch[at] & 0xFFFFFFFF
                    if at > start and (at == first or scratch[at] >> 32 != scratch[at - 1] >> 32):
                        ends[part], part = at, at
                    order[at], place[node], cell[node], hits[node] = node, at, part, 0
                ends[part] = end

                # Counts into one part follow from the others, so the largest need not be a splitter.
                spared = part = start
                while part < end and not queued[start]:
                    if ends[part] - part > ends[spared] - spared:
                        spared = part
                    part = ends[part]
                part = start
                while part < end:
                    if part != spared:
                        queue[queue_size], queued[part] = part, 1
                        queue_size += 1
                    part = ends[part]
            cell_count = 0
    return -1
