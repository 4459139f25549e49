"""Lets a link to the README or the changelog lead to the page of the site that includes it."""

from sphinx.application import Sphinx

PAGES = {"../README.md": "index.md", "../CHANGELOG.md": "changelog.md"}


def redirect_links(app: Sphinx, name: str, source: list[str]) -> None:
    for file, page in PAGES.items():
        source[0] = source[0].replace(f"]({file}", f"]({page}")


def redirect_included_links(app: Sphinx, path: object, parent: str, source: list[str]) -> None:
    """An included file's links start from the root of the repository."""
    source[0] = source[0].replace("](", "](../").replace("](../docs/", "](")
    source[0] = source[0].replace("](../#", "](#").replace("](../http", "](http")
    redirect_links(app, parent, source)


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("source-read", redirect_links)
    app.connect("include-read", redirect_included_links)
    return {"parallel_read_safe": True}
