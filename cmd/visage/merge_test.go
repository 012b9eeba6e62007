package main

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func onlyMatch(t *testing.T, pattern string) string {
	t.Helper()
	paths, _ := filepath.Glob(pattern)
	if len(paths) != 1 {
		t.Fatalf("%s matches %v", pattern, paths)
	}
	return paths[0]
}

func TestShardsOfSamplesMergeToTheWhole(t *testing.T) {
	inFolderWithGalaxy(t, "g.uvfits")
	shard := func(which string, more ...string) error {
		return execute(t, imageArgs("g.uvfits", "split", smallSamples, append(more, "--shard", which)...)...)
	}
	succeed(t, execute(t, imageArgs("g.uvfits", "whole", smallSamples)...))
	wantFailure(t, execute(t, "merge", "split"), "holds no job")
	wantFailure(t, shard("0/3"), "from 1 to n")
	wantFailure(t, shard("1/3", "--method=hogbom"), "does not split")
	succeed(t, shard("3/3"), shard("1/3"))
	wantFailure(t, execute(t, "merge", "split"), "lacks 1 of 4 samples (sample 3): run shard 2 of 3")
	wantFailure(t, shard("2/3", "--seed=2"), `seed was "1", not "2"`)
	wantFailure(t, shard("2/3", "--channels=0"), "selection.Channels")
	succeed(t, shard("2/2")) // the count may change

	succeed(t, os.Truncate(onlyMatch(t, "split-parts/*/sample-0001"), 100))
	wantFailure(t, execute(t, "merge", "split"), "(sample 1): run shard 1 of 2")
	succeed(t, shard("1/2"))

	succeed(t, os.Rename("g.uvfits", "kept"), os.WriteFile("g.uvfits", []byte("other data"), 0o600))
	wantFailure(t, execute(t, "merge", "split"), "has changed since the shards")
	wantFailure(t, shard("1/2"), "input 1 was")
	succeed(t, os.Rename("kept", "g.uvfits"), os.Mkdir("elsewhere", 0o700), os.Chdir("elsewhere")) //nolint:usetesting // merge goes back
	succeed(t, execute(t, "merge", "../split"))
	wantSameImages(t, "whole", "split")
}

func TestShardsOfPlanesMergeToTheWhole(t *testing.T) {
	inFolderWithGalaxy(t, "g.uvfits")
	cube := slices.Concat(smallGrid, []string{"--method=multiscale", "--channels-out=all"})
	succeed(t, execute(t, imageArgs("g.uvfits", "whole", cube, "--checkpoint-after=never")...))
	succeed(t, execute(t, imageArgs("g.uvfits", "split", cube, "--shard=2/2", "--checkpoint-after=0s")...))
	wantFailure(t, execute(t, "merge", "split"), "lacks 2 of 3 planes (channel 0, channel 1): run shard 1 of 2")
	last := onlyMatch(t, "split-parts/*/planes/*")
	before, errBefore := os.Stat(last)
	succeed(t, execute(t, imageArgs("g.uvfits", "split", cube, "--shard=1/1")...))
	if after, err := os.Stat(last); errors.Join(errBefore, err) != nil || !os.SameFile(before, after) {
		t.Error("a plane that was there was made again")
	}
	succeed(t, execute(t, "merge", "split"))
	wantSameImages(t, "whole", "split")
}

func TestSurveyGoesPastABadInputAndRepeatsNothing(t *testing.T) {
	inputs := []string{"bad.uvfits", "a/obs.uvfits", "b/obs.uvfits", awkward + ".uvf"}
	inFolderWithGalaxy(t, inputs...)
	flags := slices.Concat(smallGrid, []string{"--method=hogbom"})
	survey := func(inputs []string, more ...string) error {
		return execute(t, slices.Concat([]string{"image", "--each", "-o", "out/s"}, inputs, flags, more)...)
	}
	here, err := os.Getwd()
	succeed(t, err, os.Truncate(inputs[0], 3000), execute(t, imageArgs(inputs[1], "alone", flags)...))
	wantFailure(t, survey([]string{inputs[1], "./" + inputs[1]}), "would have the same products")
	wantFailure(t, survey(inputs, "--shard=1/2"), "1 of the inputs failed")
	succeed(t, survey(inputs, "--shard=2/2"))
	wantFailure(t, execute(t, "merge", "out/s"), "lacks 1 of 4 inputs (bad.uvfits): run shard 1 of 2")
	// Without --overwrite, imaging any of the others again would be an error.
	succeed(t, survey(inputs[1:], "--shard=1/2"), execute(t, "merge", "out/s"))

	var index struct {
		Images []struct {
			Input, Name string
			Summary     struct{ Inputs []string }
		}
	}
	text, err := os.ReadFile("out/s-survey.json")
	succeed(t, err, json.Unmarshal(text, &index))
	for i, name := range []string{"a-obs", "b-obs", filepath.Base(here) + "-" + awkward} {
		if got := index.Images[i]; got.Name != name || got.Input != inputs[i+1] || !slices.Equal(got.Summary.Inputs, inputs[i+1:i+2]) {
			t.Errorf("entry %d is %+v, want %s", i, got, name)
		}
		wantSameImages(t, "alone", filepath.Join("out/s", name, name))
	}
}

func TestTooLittleMemoryCostsNoShardsTheirSamples(t *testing.T) {
	inFolderWithGalaxy(t, "g.uvfits")
	flags := strings.Fields("--cell=3arcsec --uv-range=<4km --samples=2 --steps=2 --device=cpu -q")
	const enoughForCLEAN = "--memory=74MB"
	wantFailure(t, execute(t, imageArgs("g.uvfits", "saved", flags, enoughForCLEAN, "--save-samples")...), "too little memory")
	succeed(t, execute(t, imageArgs("g.uvfits", "clean", flags, enoughForCLEAN)...), execute(t, imageArgs("g.uvfits", "split", flags, "--shard=1/1")...))
	wantFailure(t, execute(t, "merge", "split", enoughForCLEAN), "too little memory")
	wantFailure(t, execute(t, imageArgs("g.uvfits", "split", flags, enoughForCLEAN)...), "too little memory")
	succeed(t, execute(t, "merge", "split", "--memory=1GB", "-q"))
	onlyMatch(t, "split-image-std.fits")
}
