"""The pipeline's stages. dvc.yaml states the graph; DVC and Snakemake both run it."""

from tether.startup import relax_garbage_collection

relax_garbage_collection()
