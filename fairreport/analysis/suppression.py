"""Which cells of a cross table must be hidden, so that no small one can be had by subtraction."""

import numpy as np

from fairreport.inputs.tally import Array


def hidden_cells(sizes: Array, min_group: int, hidden_rows: Array, hidden_columns: Array) -> Array:
    """A mask over `sizes`, a rows × columns table of people whose margins are published unless hidden.

    Subtraction reveals a row's or a column's hidden total, so each must be nobody or at least `min_group` people.
    It also reveals any one hidden cell that lies on no cycle of hidden cells, so each small cell is put on one.
    """
    hidden = (sizes > 0) & ((sizes < min_group) | hidden_rows[:, None] | hidden_columns)
    small = (sizes > 0) & (sizes < min_group) & ~hidden_rows[:, None] & ~hidden_columns
    while hidden.any():
        partners = _beside_a_small_total(sizes, hidden, min_group, hidden_rows, hidden_columns)
        if partners is None:
            partners = _closing_a_cycle(hidden, small, hidden_rows, hidden_columns)
        if partners is None:
            break
        # The smallest cell loses least. An empty one serves only as a last resort, since it hides nobody.
        cost = np.where(partners, np.where(sizes > 0, sizes, sizes.max() + 1), np.inf)
        hidden.flat[np.argmin(cost)] = True
    return hidden


def _beside_a_small_total(sizes: Array, hidden: Array, min_group: int, rows: Array, columns: Array) -> Array | None:
    open_cells = ~hidden & (sizes > 0)
    for axis, unpublished in ((1, rows), (0, columns)):
        total = (sizes * hidden).sum(axis=axis)
        exposed = (total > 0) & (total < min_group) & ~unpublished & open_cells.any(axis=axis)
        if exposed.any():
            return open_cells & np.expand_dims(np.arange(len(total)) == np.argmax(exposed), axis)
    return None


def _closing_a_cycle(hidden: Array, small: Array, hidden_rows: Array, hidden_columns: Array) -> Array | None:
    """The open cells that would put a small cell on a cycle, in the graph whose nodes are margins."""
    # Hidden margins are known only as a sum, so they share one node.
    row_node = np.where(hidden_rows, -1, np.arange(len(hidden_rows)))
    column_node = np.where(hidden_columns, -2, np.arange(len(hidden_columns)) + len(hidden_rows))
    links: dict[int, list[tuple[int, tuple[int, int]]]] = {}
    for row, column in np.argwhere(hidden).tolist():
        links.setdefault(int(row_node[row]), []).append((int(column_node[column]), (row, column)))
        links.setdefault(int(column_node[column]), []).append((int(row_node[row]), (row, column)))
    for cell, side in _bridges(links):
        across = ~hidden & (np.isin(row_node, side)[:, None] != np.isin(column_node, side))
        if small[cell] and across.any():
            # A cell that joins the bridge's own row or column closes a cycle soonest.
            in_line = (np.arange(len(row_node)) == cell[0])[:, None] | (np.arange(len(column_node)) == cell[1])
            return across & in_line if (across & in_line).any() else across
    return None


def _bridges(links: dict[int, list[tuple[int, tuple[int, int]]]]) -> list[tuple[tuple[int, int], list[int]]]:
    """Each edge on no cycle, with the nodes on one side of it (Tarjan's method)."""
    entered: dict[int, int] = {}
    found = []

    def earliest_reached(node: int, came_by: tuple[int, int] | None) -> int:
        earliest = entered[node] = len(entered)
        for neighbour, cell in links[node]:
            if neighbour not in entered:
                reached = earliest_reached(neighbour, cell)
                if reached > entered[node]:
                    found.append((cell, list(entered)[entered[neighbour] :]))
                earliest = min(earliest, reached)
            elif cell != came_by:
                earliest = min(earliest, entered[neighbour])
        return earliest

    for start in links:
        if start not in entered:
            earliest_reached(start, None)
    return found
