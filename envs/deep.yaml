# For the embedding jobs under `snakemake --sdm conda`.
channels:
  - conda-forge
dependencies:
  - python >=3.11
  - h5py >=3.11
  - matplotlib-base >=3.9
  - numpy >=2.0
  - pillow >=11.3
  - platformdirs >=4
  - pydantic >=2.8
  - scikit-learn >=1.6
  - pip
  - pip:
      - opencv-python-headless>=4.11,<5.1
      - openvino>=2025.1
      - pillow-heif>=1.9
      - xxhash>=3.5
      - protobuf>=5
      - sentencepiece>=0.2
      - torch>=2.6
      - transformers>=5.0
