//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/visage/visage/internal/parts"
)

func printed(t *testing.T, program string, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s", program, args, err, out)
	}
	return string(out)
}

func TestPrintedScriptRunsShardsAndMerge(t *testing.T) {
	inFolderWithGalaxy(t, "-"+awkward)
	flags := slices.Concat(smallGrid, []string{"--method=hogbom", "--channels-out=all", "--uv-range=<20km"})
	succeed(t, execute(t, imageArgs("./-"+awkward, "whole", flags)...))
	script := printed(t, "visage", slices.Concat([]string{"submit", "--shards=5", "--print", "-o", awkward}, flags, []string{"--", "-" + awkward})...)
	if files := contents(t, "."); slices.ContainsFunc([]string{"-parts", "-logs"}, func(s string) bool { _, ok := files[awkward+s]; return ok }) {
		t.Error("--print wrote files")
	}
	succeed(t, os.WriteFile("job.sh", []byte(script), 0o600))
	printed(t, "sh", "-c", `here=$PWD; cd / && for i in 1 2 3 4; do SLURM_ARRAY_TASK_ID=$i sh "$here/job.sh" shard || exit; done; sh "$here/job.sh" merge`)
	wantSameImages(t, "whole", awkward)
}

// It submits only to the cluster of .ci/slurm, and never to one that the user has.
func TestSlurmFinishesAJobAfterATaskIsKilled(t *testing.T) {
	if os.Getenv("VISAGE_TEST_SLURM") == "" {
		if os.Getenv("VISAGE_TEST_ALL") != "" {
			t.Fatal("Slurm is missing: run the tests under .ci/slurm")
		}
		t.Skip("Slurm is missing")
	}
	inFolderWithGalaxy(t, awkward)
	succeed(t, execute(t, imageArgs(awkward, "whole", smallSamples)...))
	prefix := filepath.Join(awkward+" out", awkward)
	submit := slices.Concat([]string{"submit", awkward, "-o", prefix, "--shards=2", "--threads=1"}, smallSamples)
	finish := func() (mergeLog string) {
		for end := time.Now().Add(time.Minute); printed(t, "squeue", "-h") != ""; time.Sleep(200 * time.Millisecond) {
			if time.Now().After(end) {
				t.Fatal(printed(t, "squeue"))
			}
		}
		return contents(t, prefix+"-logs")["merge.log"]
	}
	if exec.CommandContext(t.Context(), "visage", append(submit, "--seed=2", "--sbatch=--partition=none")...).Run() == nil {
		t.Error("a job for an unknown partition passed as submitted")
	}

	said := printed(t, "visage", append(submit, "--sbatch=--hold")...)
	jobs := regexp.MustCompile(`shards 1-2 of 2 as job (\d+), and the merge as job (\d+)`).FindStringSubmatch(said)
	manifest, err := parts.ReadManifest(prefix + "-parts")
	if succeed(t, err); jobs == nil {
		t.Fatal(said)
	}
	// A pipe in the place of a sample stalls shard 2 in the midst of its work.
	trap := filepath.Join(prefix+"-parts", manifest.ID, "sample-0004")
	succeed(t, os.Mkdir(filepath.Dir(trap), 0o700), syscall.Mkfifo(trap, 0o600))
	printed(t, "scontrol", "release", jobs[1]+","+jobs[2])
	var pipe *os.File
	for end := time.Now().Add(time.Minute); pipe == nil && time.Now().Before(end); time.Sleep(50 * time.Millisecond) {
		pipe, err = os.OpenFile(trap, os.O_WRONLY|syscall.O_NONBLOCK, 0)
	}
	succeed(t, err, os.Remove(trap))
	defer pipe.Close()
	printed(t, "scancel", "--signal=KILL", "--full", jobs[1]+"_2")
	if log := finish(); !strings.Contains(log, "lacks 2 of 4 samples (sample 3, sample 4): run shard 2 of 2") {
		t.Fatalf("the merge's log is %q", log)
	}

	if said := printed(t, "visage", submit...); !strings.Contains(said, "shards 2 of 2") {
		t.Errorf("the second submission said %q", said)
	}
	if log := finish(); !strings.Contains(log, "4 samples in 2 shards") {
		t.Fatalf("the merge's log is %q", log)
	}
	wantSameImages(t, "whole", prefix)
}
