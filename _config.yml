title: anomalybook
author: the anomalybook team
copyright: "2026"
only_build_toc_files: true
exclude_patterns: [.*, _build, build, dist, src, tests, benchmarks, "**/.ipynb_checkpoints", "**/notebook-results"]

# For plain `jupyter-book build .`; `anomalybook build` executes with papermill and turns this off.
execute:
  execute_notebooks: force
  timeout: -1
  stderr_output: remove

parse:
  myst_enable_extensions: [colon_fence, deflist, dollarmath]

html:
  home_page_in_navbar: true

sphinx:
  extra_extensions:
    - helpers.book.sphinx_extension
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
    - sphinx-mathjax-offline
  recursive_update: true
  config:
    html_theme_options:
      navbar_persistent: []
    html_context: {default_mode: auto}
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_js_files: [book.js]
    myst_heading_anchors: 3
    nb_render_markdown_format: myst
    nb_merge_streams: true
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    nb_execution_raise_on_error: true
    napoleon_use_ivar: true
    strip_signature_backslash: true
    autodoc_typehints: none
    default_role: code
