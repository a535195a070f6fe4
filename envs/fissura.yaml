# The Snakefile points FISSURA_REQUIREMENTS at requirements.txt, as Snakemake copies this file.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - -r ${FISSURA_REQUIREMENTS}
