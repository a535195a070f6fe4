# The Snakefile points the variables at the files beside this one, as Snakemake copies this file.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - -r ${FISSURA_REQUIREMENTS}
      - -r ${FISSURA_EXPORTS}
