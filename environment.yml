# micromamba create --file environment.yml   (or conda env create), from this folder.
# Snakemake is not on conda-forge, so only Python comes from there.
name: spectral-forgetting
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13  # the newest that CI tries; later ones lack wheels for some pins
  - pip
  - pip:
      - --requirement requirements.txt
      - --editable .
