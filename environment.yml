# conda env create -f environment.yml && conda activate kernelscope && kernelscope setup
# Setup then finds the compilers here, and adds libclc, which conda-forge lacks.
name: kernelscope
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - clang-22
  - llvm-tools-22
  - rocm-device-libs
  - pip
  - pip:
      - --editable .[lab]
