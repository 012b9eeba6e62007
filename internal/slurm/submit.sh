#!/bin/sh
# Save this as a file and run it with sh. It submits itself to Slurm: as an array
# of shards, and as the merge that waits for them.
set -eu
case ${1-} in
shard)
  cd {{quote .Folder}}
  exec{{words .Shard}} --threads="${SLURM_CPUS_PER_TASK:-0}" --shard="$SLURM_ARRAY_TASK_ID/{{.Shards}}"
  ;;
merge)
  cd {{quote .Folder}}
  exec{{words .Merge}} --threads="${SLURM_CPUS_PER_TASK:-0}"
  ;;
esac

case $0 in /*) script=$0 ;; *) script=./$0 ;; esac
mkdir -p {{quote .Logs}}
submit() { sbatch --parsable --job-name={{quote .Name}} --open-mode=append{{words .Options}} "$@"; }
{{- if .Tasks}}
array=$(submit --array={{ranges .Tasks}} --output={{quote (.Log "shard-%a.log")}} "$script" shard)
array=${array%%;*}
merge=$(submit --dependency="afterany:$array" --output={{quote (.Log "merge.log")}} "$script" merge) || { scancel "$array"; exit 1; }
echo "Submitted shards {{ranges .Tasks}} of {{.Shards}} as job $array, and the merge as job ${merge%%;*}"
{{- else}}
merge=$(submit --output={{quote (.Log "merge.log")}} "$script" merge)
echo "Every shard is done; submitted the merge as job ${merge%%;*}"
{{- end}}
