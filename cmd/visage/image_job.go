package main

import (
	"errors"
	"fmt"
	"io"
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

func (j imageJob) checkOutputs(cmd *cobra.Command) error {
	config, _ := cmd.Flags().GetString("config")
	return j.CheckOutputs(j.prefix, overwriteFlag(cmd), config)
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

// finish makes the parts that are missing, writes the products, and reports.
func (j imageJob) finish(cmd *cobra.Command, parts *imaging.Parts) error {
	if j.Each {
		return j.survey(cmd, parts)
	}
	progress, finish := newProgress(cmd)
	outcome, err := parts.Finish(cmd.Context(), j.prefix, overwriteFlag(cmd), progress)
	if finish(); err != nil {
		return err
	}
	defer outcome.Close()
	printWarnings(cmd, outcome.Warnings)
	t := newTable(cmd.OutOrStdout())
	if outcome.Cube != nil {
		t.cube(outcome.Cube, outcome.CubeSummary)
	} else {
		t.products(*outcome.Products)
	}
	t.wrote(j.prefix, outcome.Paths)
	return t.Flush()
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
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "Wrote %s, with the summaries of %d inputs.\n", imaging.SurveyPath(j.prefix), len(j.Inputs))
	return parts.Remove()
}
