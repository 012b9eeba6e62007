package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/visage/visage/imaging"
	"github.com/visage/visage/internal/atomicfile"
	"github.com/visage/visage/internal/parts"
	"github.com/visage/visage/internal/slurm"
)

func init() { register(newSubmitCommand) }

type submitFlags struct {
	imageFlags
	typed   []string // those of visage image, as the user gave them
	shards  int
	options []string
	print   bool
}

func newSubmitCommand() *cobra.Command {
	var flags submitFlags
	cmd := &cobra.Command{
		Use:   "submit INPUT... -o PREFIX --shards N",
		Short: "Run visage image on a Slurm cluster, as an array of shards and their merge",
		Long: `Submit visage image to Slurm, as a job array of shards and a merge that waits for it.

It takes the flags of visage image, and --threads sets each task's cores. Logs go
to PREFIX-logs/. After a failure, repeat the command: it submits only the shards
that have work left.`,
		Example: `  visage submit obs.uvfits -o out/m87 --samples 64 --shards 8 --threads 16 --sbatch=--time=1:00:00
  visage submit line.ms -o out/line --channels-out all --shards 32 --sbatch=--partition=long
  visage submit fields/*.ms --each -o out/survey --shards 100 --print > survey.sh`,
		RunE: func(cmd *cobra.Command, inputs []string) error { return runSubmit(cmd, inputs, flags) },
	}
	cmd.Flags().IntVar(&flags.shards, "shards", 0, "tasks to split the job into")
	cmd.Flags().StringArrayVar(&flags.options, "sbatch", nil, "an `option` for sbatch, such as --sbatch=--mem=32G; may be repeated")
	cmd.Flags().BoolVar(&flags.print, "print", false, "print the script, and submit nothing")
	addImageFlags(cmd, &flags.imageFlags)
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if !slices.Contains([]string{"shards", "sbatch", "print"}, flag.Name) {
			flag.Value = recordedFlag{flag.Value, flag.Name, &flags.typed}
		}
	})
	return cmd
}

// recordedFlag notes a flag as it was typed, to pass it on.
type recordedFlag struct {
	pflag.Value
	name  string
	typed *[]string
}

func (f recordedFlag) Set(text string) error {
	*f.typed = append(*f.typed, "--"+f.name+"="+text)
	return f.Value.Set(text)
}

func runSubmit(cmd *cobra.Command, inputs []string, flags submitFlags) error {
	if flags.shards < 1 || flags.shards > imaging.MaxShards {
		return usageError(cmd, fmt.Sprintf("give --shards, from 1 to %d", imaging.MaxShards))
	}
	j, err := readJob(cmd, inputs, flags.imageFlags)
	if err != nil {
		return err
	}
	for _, path := range j.Files() { // now, and not after a night in the queue
		if _, err := os.Stat(path); err != nil {
			return err
		}
	}
	stored, err := imaging.OpenParts(j.prefix, j.Order, imaging.Shard{Index: 1, Count: flags.shards}, overwriteFlag(cmd))
	if err != nil {
		return err
	}
	status, err := stored.Status(j.prefix)
	if err != nil {
		return err
	}
	job, err := slurmJob(cmd, j, flags)
	if err != nil {
		return err
	}
	if job.Tasks = status.Shards(flags.shards); flags.print {
		return job.WriteScript(cmd.OutOrStdout())
	}
	if _, err := exec.LookPath("sbatch"); err != nil {
		return errors.New("there is no sbatch on the PATH: run this on a Slurm cluster, or give --print to see the script")
	}
	script := filepath.Join(stored.Path(), parts.ScriptName)
	if err := stored.Claim(); err != nil {
		return err
	}
	if err := atomicfile.Write(script, true, job.WriteScript); err != nil {
		return err
	}
	shell := exec.CommandContext(cmd.Context(), "sh", "--", script)
	shell.Stdout, shell.Stderr = cmd.OutOrStdout(), cmd.ErrOrStderr()
	if shell.Run() != nil {
		if !stored.Resumed() {
			_ = stored.Remove() // so that a corrected command is not taken for another job
		}
		return errors.New("the job was not submitted, for the reason above: check the options of --sbatch")
	}
	fmt.Fprintln(cmd.OutOrStdout(), "Their logs go to", job.Logs)
	return nil
}

func slurmJob(cmd *cobra.Command, j imageJob, flags submitFlags) (slurm.Job, error) {
	program, errProgram := os.Executable()
	folder, errFolder := os.Getwd()
	logs, errLogs := filepath.Abs(j.prefix + "-logs")
	asPath := func(path string) string { // and not as a flag
		if strings.HasPrefix(path, "-") {
			return "./" + path
		}
		return path
	}
	job := slurm.Job{
		Name: "visage-" + filepath.Base(j.prefix), Folder: folder, Logs: logs, Shards: flags.shards, Options: flags.options,
		Shard: []string{program, "image"}, Merge: []string{program, "merge", asPath(j.prefix)},
	}
	for _, input := range j.Inputs {
		job.Shard = append(job.Shard, asPath(input))
	}
	job.Shard = append(job.Shard, flags.typed...)
	if config, _ := cmd.Flags().GetString("config"); config != "" {
		job.Shard = append(job.Shard, "--config="+config)
	}
	if overwriteFlag(cmd) {
		job.Merge = append(job.Merge, "--overwrite")
	}
	if threads, _ := cmd.Flags().GetInt("threads"); threads > 0 {
		job.Options = append([]string{fmt.Sprint("--cpus-per-task=", threads)}, job.Options...)
	}
	return job, errors.Join(errProgram, errFolder, errLogs)
}
