"""Draws figures, and finds their parts."""

from matplotlib.figure import Figure


def draw(function, *arguments, **options):
    """Calls a function on axes of our own, and renders them."""
    ax = Figure().subplots()
    assert function(*arguments, ax=ax, **options) is ax
    ax.figure.draw_without_rendering()
    return ax


def part(ax, name):
    (found,) = [each for each in ax.get_children() if name in (each.get_gid(), each.get_label())]
    return found


def entries(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]
