# For `snakemake --sdm conda`. The package itself is found through PYTHONPATH.
channels:
  - conda-forge
dependencies:
  - python >=3.11
  - h5py >=3.11
  - jinja2 >=3.1
  - matplotlib-base >=3.9
  - numpy >=2.0
  - pandas >=3.0
  - pillow >=11.3
  - pyarrow >=17
  - pydantic >=2.8
  - pyyaml >=6
  - requests >=2.32
  - scikit-learn >=1.6
  - scipy >=1.13
  - tenacity >=9.0
  - pip
  - pip:
      - opencv-python-headless>=4.11
      - pi-heif>=1.0
      - python-calamine>=0.3
