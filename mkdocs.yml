site_name: Tiebreak
strict: true
use_directory_urls: false
hooks: [scripts/site_hooks.py]
theme:
  name: material
  font: false
  features: [navigation.sections, content.code.copy]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default}
    - {media: "(prefers-color-scheme: dark)", scheme: slate}
plugins: [search]
markdown_extensions:
  - pymdownx.arithmatex: {generic: true}
  - pymdownx.superfences
  - toc: {permalink: true}
extra_css: [temml/Temml-Local.css]
extra_javascript: [temml/temml.min.js, maths.js]
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - README.md
  - Tutorial: tutorial.md
  - concepts.md
  - Guides:
      - guides/choose.md
      - guides/gate.md
      - guides/estimate.md
      - guides/threshold.md
      - guides/train.md
      - guides/llms.md
      - guides/labelling.md
      - guides/sheets.md
      - guides/team.md
      - guides/budget.md
      - guides/files.md
      - guides/databases.md
      - guides/share.md
      - guides/python.md
  - Reference:
      - reference/commands.md
      - reference/python.md
      - reference/results.md
      - reference/limits.md
  - Proofs:
      - proofs/index.md
      - proofs/models.md
      - proofs/gate.md
      - proofs/cuts.md
      - proofs/new-rows.md
  - The papers:
      - papers/algorithms.md
      - papers/theory.md
      - papers/functions.md
  - benchmarks.md
  - Contributing:
      - contributing.md
      - architecture.md
