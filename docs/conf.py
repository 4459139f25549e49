"""The documentation site: sphinx-build -W docs target/site"""

import sys
from pathlib import Path

import euclidean_gas

sys.path.insert(0, str(Path(__file__).parent / "site"))

project = "euclidean-gas"
release = euclidean_gas.__version__
extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.napoleon",
    "api_pages",
    "outside_pages",
]

myst_heading_anchors = 4

default_role = "py:obj"
add_module_names = False
autosummary_generate = False
autodoc_typehints = "none"
autodoc_member_order = "bysource"
napoleon_google_docstring = False
napoleon_custom_sections = [("Attributes", "params_style")]
napoleon_use_param = False
napoleon_use_rtype = False
python_maximum_signature_line_length = 88
python_use_unqualified_type_names = True

html_theme = "furo"
html_title = f"{project} {release}"
html_show_copyright = False
html_copy_source = False
html_static_path = ["site/style.css"]
html_css_files = ["style.css"]
