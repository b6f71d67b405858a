# Snakemake's default scheduler solves an integer program for each decision, which is slow when
# hundreds of small jobs are ready.
scheduler: greedy
scheduler-subsample: 50
# Every output is renamed into place when whole, so a job that was cut off is safe to run again.
rerun-incomplete: true
# The plan has a lock of its own, which the system releases even when a run is killed.
nolock: true
