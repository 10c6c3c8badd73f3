"""The pipeline's stages. dvc.yaml states the graph; DVC and Snakemake both run it."""
