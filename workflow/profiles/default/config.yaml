# Snakemake loads this profile unasked, through the link `profiles` beside the Snakefile.
# A marker's name already changes with settings, code and data, so no other trigger is needed.
rerun-triggers: [mtime]
rerun-incomplete: true
# Snakemake's own lock would outlive a kill. Those of stages/locks.py take its place.
nolock: true
