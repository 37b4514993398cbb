#!/usr/bin/env bash
# Splits a sweep over a job array. Each task saves its share, and a requeued task goes on from it.
#
#   sbatch --gpus=1 sweep.sbatch bench.yaml --set dtype=f16,bf16
#   opseq report shard-JOB-*.jsonl
#
#SBATCH --job-name=opseq
#SBATCH --array=0-3
#SBATCH --time=1:00:00
#SBATCH --output=shard-%A-%a.log
# Neighbours on the node would disturb the times.
#SBATCH --exclusive

exec opseq run "$@" --shard auto --resume \
    --out "shard-$SLURM_ARRAY_JOB_ID-$SLURM_ARRAY_TASK_ID.jsonl"
