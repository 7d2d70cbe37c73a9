# Everything that Gatekeeper needs, Pango and fonts included, without root. See docs/installing.md.
name: gatekeeper
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pango
  - harfbuzz
  - fontconfig
  - fonts-conda-forge
  - lightgbm  # brings the OpenMP library of each system
