project = "phstats"
extensions = ["sphinx.ext.autodoc", "numpydoc"]
default_role = "literal"
exclude_patterns = ["_build"]
autodoc_member_order = "groupwise"
autodoc_typehints = "none"
numpydoc_show_class_members = False
html_theme_options = {"page_width": "1150px", "body_max_width": "auto"}
