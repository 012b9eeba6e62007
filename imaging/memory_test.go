package imaging

import (
	"errors"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/visage/visage/internal/memory"
	"github.com/visage/visage/uvdata"
	_ "github.com/visage/visage/uvdata/all"
)

var galaxyFile = []string{"../testdata/galaxy.uvfits"}

func TestCachedDataGiveTheSameImages(t *testing.T) {
	s, folder := DefaultSettings(), t.TempDir()
	s.Method, s.Size = "multiscale", 96
	var results []*Result
	for _, where := range []uvdata.Memory{{}, {Allowance: 1, TempDir: folder}} {
		data, err := uvdata.LoadAll(t.Context(), galaxyFile, uvdata.Selection{Memory: where}, nil)
		if err != nil && strings.Contains(err.Error(), "itself in memory") {
			t.Skip(err)
		} else if err != nil {
			t.Fatal(err)
		}
		defer data.Close()
		if _, cached := data.Footprint(); cached != (where.Allowance == 1) {
			t.Fatalf("with %+v, cached is %v", where, cached)
		}
		result, err := Run(t.Context(), data, s, nil)
		if err != nil {
			t.Fatal(err)
		}
		results = append(results, result)
	}
	held, cached := results[0].Final(), results[1].Final()
	if held.MajorCycles == 0 || !slices.Equal(held.Image.Pix, cached.Image.Pix) || held.ChiSquared != cached.ChiSquared {
		t.Errorf("χ² is %v in memory and %v from the cache, or the images differ", held.ChiSquared, cached.ChiSquared)
	}
	if entries, _ := os.ReadDir(folder); len(entries) > 0 && runtime.GOOS != "windows" {
		t.Errorf("a kill would leave %v", entries)
	}
}

func TestAnImageThatCannotFitIsRefusedWithOneThatCan(t *testing.T) {
	for _, method := range []string{"dirty", "hogbom", "multiscale", "ddrm"} {
		s := DefaultSettings()
		s.Method, s.Size, s.Memory, s.Device = method, 16384, 500*memory.MB, "cpu"
		_, err := Load(t.Context(), []string{"not even read"}, uvdata.Selection{}, s, nil)
		if !errors.Is(err, ErrTooLarge) {
			t.Fatalf("%s: got %v", method, err)
		}
		advice := regexp.MustCompile(`--size (\d+) would fit.*--memory (\S+)$`).FindStringSubmatch(err.Error())
		if advice == nil {
			t.Fatalf("%s: no advice in %v", method, err)
		}
		smaller, larger, roomier := s, s, s
		smaller.Size, _ = strconv.Atoi(advice[1])
		larger.Size = 2 * smaller.Size
		if err := roomier.Memory.UnmarshalText([]byte(advice[2])); err != nil {
			t.Fatal(err)
		}
		for name, c := range map[string]struct {
			Settings
			fits bool
		}{"the advised size": {smaller, true}, "twice that": {larger, false}, "the advised memory": {roomier, true}} {
			if _, err := Load(t.Context(), galaxyFile, uvdata.Selection{}, c.Settings, nil); (err == nil) != c.fits {
				t.Errorf("%s with %s: got %v", method, name, err)
			}
		}
	}
}

func TestAnAutomaticSizeFallsBackOnCLEAN(t *testing.T) {
	s := DefaultSettings()
	s.Device, s.Samples, s.Memory = "cpu", maxSamples, 120*memory.MB
	data, err := Load(t.Context(), galaxyFile, uvdata.Selection{}, s, nil)
	if err != nil {
		t.Fatal(err)
	}
	result, err := Run(t.Context(), data, s, nil)
	if err != nil {
		t.Fatal(err)
	}
	if result.Final().Method != "multiscale" || !strings.Contains(strings.Join(result.Warnings, " "), "too little memory") {
		t.Errorf("the image is by %s, with warnings %q", result.Final().Method, result.Warnings)
	}
}

func TestJoiningAllChannelsCountsEach(t *testing.T) {
	data, s := wideBand(t, toyFile{freq: evenly(1.4e9, 1e6, 32)}, uvdata.Selection{}), joinedSettings("dirty")
	s.Size, s.Memory = 256, 100*memory.MB
	for _, s.ChannelsOut = range []PlaneCount{32, AllChannels} {
		if _, err := Run(t.Context(), data, s, nil); !errors.Is(err, ErrTooLarge) {
			t.Errorf("with channels-out %d: %v", s.ChannelsOut, err)
		}
	}
}
