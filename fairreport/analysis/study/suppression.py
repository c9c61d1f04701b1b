"""Which cells of a cross table must be hidden, so that no small one can be had by subtraction.

Take each published margin as a node, and each hidden cell as an edge between its row and its column. Adding and
subtracting the margins of any set of nodes gives the total of the hidden cells that leave that set. So no hidden cell
may leave a set alone, and the cells that leave one may not hold just a few people.
"""

from collections.abc import Iterator

import numpy as np

from fairreport.stats import Array

Cell = tuple[int, int]
Links = dict[int, list[tuple[int, Cell]]]


def hidden_cells(sizes: Array, min_group: int, hidden_rows: Array, hidden_columns: Array) -> Array:
    """A mask over `sizes`, a rows × columns table of people whose margins are published unless hidden."""
    hidden = (sizes > 0) & ((sizes < min_group) | hidden_rows[:, None] | hidden_columns)
    # Hidden margins are known only as a sum, so they share one node.
    rows = np.where(hidden_rows, -1, np.arange(len(hidden_rows)))
    columns = np.where(hidden_columns, -2, np.arange(len(hidden_columns)) + len(hidden_rows))
    # The smallest cell loses least. An empty one serves only as a last resort, since it hides nobody.
    cost = np.where(sizes > 0, sizes, 4 * sizes.max(initial=0)).astype(float)
    while hidden.any():
        before = np.count_nonzero(hidden)
        for side, lone in _exposed_sets(sizes, hidden, min_group, rows, columns):
            leaving = np.isin(rows, side)[:, None] != np.isin(columns, side)
            people, cells = sizes[leaving & hidden].sum(), np.count_nonzero(leaving & hidden)
            # Empty cells can mask a lone cell, but add nobody to a small total.
            partners = leaving & ~hidden & ((sizes > 0) | lone)
            if (cells == 1 if lone else 0 < people < min_group) and people and partners.any():
                # One whose row and column both hold hidden cells closes a cycle, and needs no partner of its own.
                fresh_lines = np.add.outer(hidden.sum(axis=1) == 0, hidden.sum(axis=0) == 0, dtype=int)
                hidden.flat[np.argmin(np.where(partners, cost * (1 + fresh_lines), np.inf))] = True
        if np.count_nonzero(hidden) == before:
            break
    return hidden


def _exposed_sets(
    sizes: Array, hidden: Array, min_group: int, rows: Array, columns: Array
) -> Iterator[tuple[list[int], bool]]:
    """Sets of nodes whose hidden cells could be worked out, and whether it is because one cell leaves alone."""
    links: Links = {}
    for row, column in np.argwhere(hidden).tolist():
        links.setdefault(int(rows[row]), []).append((int(columns[column]), (row, column)))
        links.setdefault(int(columns[column]), []).append((int(rows[row]), (row, column)))
    yield from ((side, True) for side in _bridged_sets(links))
    # A set with a small total cannot split a large cell's row from its column.
    unvisited = set(links)
    for start in links:
        if start in unvisited:
            unvisited.remove(start)
            joined = [start]
            for node in joined:
                reached = {other for other, cell in links[node] if sizes[cell] >= min_group} & unvisited
                unvisited -= reached
                joined += sorted(reached)
            if sum(sizes[cell] for node in joined for other, cell in links[node] if other not in joined) < min_group:
                yield joined, False


def _bridged_sets(links: Links) -> list[list[int]]:
    """For each edge on no cycle, the nodes on one side of it (Tarjan's method)."""
    entered: dict[int, int] = {}
    found = []

    def earliest_reached(node: int, came_by: Cell | None) -> int:
        earliest = entered[node] = len(entered)
        for neighbour, cell in links[node]:
            if neighbour not in entered:
                reached = earliest_reached(neighbour, cell)
                if reached > entered[node]:
                    found.append(list(entered)[entered[neighbour] :])
                earliest = min(earliest, reached)
            elif cell != came_by:
                earliest = min(earliest, entered[neighbour])
        return earliest

    for start in links:
        if start not in entered:
            earliest_reached(start, None)
    return found
