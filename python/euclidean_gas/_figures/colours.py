"""The colours that the figures and the report share."""

from __future__ import annotations

#: Colours that stay apart for most kinds of colour blindness, then four more.
PALETTE = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"),
    *("#6a3d9a", "#8c510a", "#7f9a1e", "#b2182b"),
)
BLUE, ORANGE, RED = PALETTE[0], PALETTE[1], PALETTE[9]
INK, GREY = "#1f2933", "#9aa5b1"
#: The part of the box that is outside the valid region.
OUTSIDE = "#f9ebe6"
