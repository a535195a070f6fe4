"""Registers without a workflow behind them."""

import numpy as np

from fissura.decision import Anchor, Decision
from fissura.register import Entry

LINE = np.array([[-0.1, 0, 0], [0, 0, 0.02], [0.1, 0, 0]])


def entry(number=1, kind="crack", line=LINE, photo="a.jpg", **values):
    """On a wall that faces -y."""
    normals = [np.tile([0, -1.0, 0], (len(line), 1))]
    middle = line[len(line) // 2]
    return Entry(number, kind, 0.9, middle, [line], 3, photo, normals, 1e-3, np.arange(2), **values)


def decision(number=1, verdict="accepted", anchor=None, found_as="crack", **values):
    anchor = anchor or Anchor("a.jpg", "", 1, "LINESTRING (0 0, 9 9)")
    return Decision(number, found_as, verdict, anchor, "Ada", "2027-01-04", **values)
