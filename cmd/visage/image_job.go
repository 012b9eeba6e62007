package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/visage/visage/imaging"
	"github.com/visage/visage/internal/slurm"
)

// imageJob is what image, submit and merge work on.
type imageJob struct {
	imaging.Order
	prefix          string
	checkpointAfter time.Duration
}

// readJob gathers a job from the command line, and checks that its outputs can be written.
func readJob(cmd *cobra.Command, inputs []string, flags imageFlags) (j imageJob, err error) {
	if len(inputs) == 0 {
		return j, usageError(cmd, "give at least one file of visibilities")
	}
	j = imageJob{Order: imaging.Order{Inputs: inputs, Selection: flags.selection, Each: flags.each}, checkpointAfter: flags.checkpointAfter}
	if j.prefix, err = prefixFlag(cmd); err != nil {
		return j, err
	}
	if j.Settings, err = resolve(cmd, imaging.Config.Settings); err != nil {
		return j, err
	}
	return j, j.checkOutputs(cmd)
}

// reads lists the files that the job reads.
func (j imageJob) reads() []string {
	named := slices.DeleteFunc([]string{j.Settings.Mask, j.Settings.Region, j.Settings.Prior}, func(path string) bool { return path == "" })
	return append(named, j.Inputs...)
}

func (j imageJob) checkOutputs(cmd *cobra.Command) error {
	inputs := j.reads()
	if !j.Each {
		written, stale := imaging.ProductPaths(j.prefix, j.Settings)
		return checkOutputs(cmd, append(written, stale...), inputs)
	}
	for _, input := range j.Inputs {
		if inside(j.prefix, input) {
			return fmt.Errorf("the products would go into the folder %s, among the input %s: choose another prefix", j.prefix, input)
		}
	}
	return checkOutputs(cmd, []string{imaging.SurveyPath(j.prefix)}, inputs)
}

// start runs the job, or a shard of it, from wherever an earlier run stopped.
func (j imageJob) start(cmd *cobra.Command, shard imaging.Shard) error {
	parts, err := imaging.OpenParts(j.prefix, j.Order, shard, overwriteFlag(cmd))
	if err != nil {
		return err
	}
	parts.CheckpointAfter = j.checkpointAfter
	if done, err := parts.ShardIsDone(j.prefix); err != nil {
		return err
	} else if done {
		return j.reportShard(cmd.OutOrStdout(), parts, shard, "had nothing left to do")
	}
	if parts.Resumed() && shard.Count == 0 {
		fmt.Fprintf(cmd.ErrOrStderr(), "resuming from %s\n", parts.Path())
	}
	switch err = j.finish(cmd, parts); {
	case errors.Is(err, imaging.ErrShardDone):
		return j.reportShard(cmd.OutOrStdout(), parts, shard, "is done")
	case err != nil && parts.Abandon():
		fmt.Fprintf(cmd.ErrOrStderr(), "%s holds the work so far: repeat the command to go on from there\n", parts.Path())
	}
	return err
}

func (j imageJob) reportShard(out io.Writer, parts *imaging.Parts, shard imaging.Shard, state string) error {
	if err := parts.Claim(); err != nil {
		return err
	}
	_, err := fmt.Fprintf(out, "Shard %v of the %ss %s. When all are, run: visage merge %s\n", shard, j.Unit(), state, slurm.Quote(j.prefix))
	return err
}

// finish makes the parts that are missing, writes the products, and removes the parts.
func (j imageJob) finish(cmd *cobra.Command, parts *imaging.Parts) (err error) {
	switch {
	case j.Each:
		err = j.survey(cmd, parts)
	case j.Settings.IsCube():
		err = j.cube(cmd, parts)
	default:
		err = j.single(cmd, parts)
	}
	if err != nil {
		return err
	}
	return parts.Remove()
}

func (j imageJob) survey(cmd *cobra.Command, parts *imaging.Parts) error {
	survey, err := parts.Survey(j.prefix)
	if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	err = survey.Run(cmd.Context(), func(order imaging.Order, prefix string) error {
		one := imageJob{order, prefix, j.checkpointAfter}
		if err := one.checkOutputs(cmd); err != nil {
			return err
		}
		defer fmt.Fprintln(out)
		return one.start(cmd, imaging.Shard{})
	})
	if err == nil {
		err = survey.Write(overwriteFlag(cmd))
	}
	if err == nil {
		fmt.Fprintf(out, "Wrote %s, with the summaries of %d inputs.\n", imaging.SurveyPath(j.prefix), len(j.Inputs))
	}
	return err
}
