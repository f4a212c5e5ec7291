# micromamba create --file environment.yml   (or conda env create), from this folder.
# Snakemake is not on conda-forge, so only Python comes from there.
name: spectral-forgetting
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - pip
  - pip:
      - --requirement requirements.txt
      - --editable .
