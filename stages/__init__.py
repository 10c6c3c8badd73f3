"""The pipeline's stages. dvc.yaml states the graph; DVC and Snakemake both run it.

They import models lazily, so a job that is up to date, refused, or only starts a team is quick.
"""

from tether.startup import end_quietly_on_ctrl_c, relax_garbage_collection

relax_garbage_collection()
end_quietly_on_ctrl_c()
