// Command visage makes images from radio-interferometric visibilities.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/visage/visage"
)

// Exit codes. Shells report an interrupted program as 128 + SIGINT.
const (
	exitFailed      = 1
	exitInterrupted = 130
)

const maxThreads = 4096

// garbagePercent bounds garbage as a share of what is in use. The heap is mostly
// large arrays with no pointers, so collecting often costs little. The ballast,
// which is never touched and so takes no memory, keeps a small heap from
// collecting all the time.
const garbagePercent, ballastBytes = 6, 128 << 20

// commands make the subcommands. Each file registers its own.
var commands []func() *cobra.Command

func register(command func() *cobra.Command) { commands = append(commands, command) }

func main() { os.Exit(run()) }

func run() int {
	if os.Getenv("GOGC") == "" {
		defer runtime.KeepAlive(make([]byte, ballastBytes))
		debug.SetGCPercent(garbagePercent)
	}
	err := newRootCommand().ExecuteContext(interruptible())
	switch {
	case err == nil:
		return 0
	case errors.Is(err, context.Canceled):
		return reportInterruption()
	default:
		fmt.Fprintln(os.Stderr, "visage:", err)
		return exitFailed
	}
}

func newRootCommand() *cobra.Command {
	var threads int
	root := &cobra.Command{
		Use:   "visage",
		Short: "Image radio-interferometric data with CLEAN and a diffusion prior",
		Example: `  visage info obs.uvfits
  visage image obs.uvfits -o out/m87`,
		Version:       visage.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(*cobra.Command, []string) error {
			if threads < 0 || threads > maxThreads {
				return fmt.Errorf("--threads is %d, but must be from 1 to %d, or 0 for all cores", threads, maxThreads)
			}
			if threads > 0 {
				runtime.GOMAXPROCS(threads)
			}
			return nil
		},
	}
	root.PersistentFlags().IntVar(&threads, "threads", 0, "cores to use (default all)")
	root.PersistentFlags().String("config", "", "YAML file whose keys override the defaults and the preset")
	root.PersistentFlags().BoolP("quiet", "q", false, "show no progress")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return usageError(cmd, err.Error()) })
	for _, command := range commands {
		root.AddCommand(command())
	}
	return root
}

func usageError(cmd *cobra.Command, cause string) error {
	return fmt.Errorf("%s; see %s --help", cause, cmd.CommandPath())
}

// oneArgument accepts a single argument, and says what it should be.
func oneArgument(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return usageError(cmd, fmt.Sprintf("give %s, not %d arguments", what, len(args)))
		}
		return nil
	}
}
