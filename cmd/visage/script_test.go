package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
	"github.com/visage/visage/uvdata/uvfits"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"visage": main}) }

// TestScripts runs the command as a user would. $OBS and $SKY are the galaxy in testdata.
func TestScripts(t *testing.T) {
	samples, err := filepath.Abs("../../testdata")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("OBS", filepath.Join(samples, "galaxy.uvfits"))
			env.Setenv("SKY", filepath.Join(samples, "galaxy.fits.gz"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"files": filesCommand, "json": jsonCommand, "point": pointCommand, "peak": peakCommand,
			"settings": settingsCommand, "samejson": sameJSONCommand, "cut": cutCommand, "flagall": flagAllCommand,
		},
	})
}

func number(ts *testscript.TestScript, text string) float64 {
	value, err := strconv.ParseFloat(text, 64)
	ts.Check(err)
	return value
}

// files FOLDER NAME... asserts all that a folder holds, hidden files too.
func filesCommand(ts *testscript.TestScript, _ bool, args []string) {
	entries, _ := os.ReadDir(ts.MkAbs(args[0])) // one that is absent holds nothing
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if want := slices.Sorted(slices.Values(args[1:])); !slices.Equal(names, want) {
		ts.Fatalf("%s holds %v, want %v", args[0], names, want)
	}
}

// lookUp returns the value at a path such as methods.0.flux_jy.
func lookUp(ts *testscript.TestScript, file, path string) (value any) {
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(file)), &value))
	for key := range strings.SplitSeq(path, ".") {
		if list, ok := value.([]any); ok {
			value = list[int(number(ts, key))]
		} else {
			value = value.(map[string]any)[key]
		}
	}
	return value
}

// samejson FILE FILE PATH asserts that two files have the same value there.
func sameJSONCommand(ts *testscript.TestScript, _ bool, args []string) {
	jsonCommand(ts, false, []string{args[0], args[2], fmt.Sprint(lookUp(ts, args[1], args[2]))})
}

// settings SUMMARY FILE saves a summary's settings as a file of their own.
func settingsCommand(ts *testscript.TestScript, _ bool, args []string) {
	text, err := json.Marshal(lookUp(ts, args[0], "settings"))
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), text, 0o600))
}

// json FILE PATH WANT [TOLERANCE] asserts a value.
func jsonCommand(ts *testscript.TestScript, _ bool, args []string) {
	value := lookUp(ts, args[0], args[1])
	same := fmt.Sprint(value) == args[2]
	if len(args) > 3 {
		same = math.Abs(value.(float64)-number(ts, args[2])) <= number(ts, args[3])
	}
	if !same {
		ts.Fatalf("%s is %v, want %v", args[1], value, args[2:])
	}
}

// point FILE CELL DEC writes a sky at RA 150° with 2 Jy, 9 cells east and 4 north of its centre.
func pointCommand(ts *testscript.TestScript, _ bool, args []string) {
	cell, err := sky.ParseAngle(args[1])
	ts.Check(err)
	image := sky.NewImage(sky.Grid{Width: 32, Height: 32, Cell: cell})
	image.Row(16 + 4)[16-9] = 2
	file, err := os.Create(ts.MkAbs(args[0]))
	ts.Check(err)
	defer file.Close()
	ts.Check(fits.WriteImage(file, image, fits.Meta{Unit: fits.JyPerPixel, Centre: fits.NewDirection(150, number(ts, args[2]), "ICRS", 2000)}))
}

// peak FILE EAST NORTH DEC JY asserts the brightest pixel's value, to 1%, and
// its world position, as an offset from RA 150° and DEC, to a tenth of a cell.
func peakCommand(ts *testscript.TestScript, _ bool, args []string) {
	cube, err := fits.ReadImage(ts.MkAbs(args[0]))
	ts.Check(err)
	image := cube.Planes[0]
	i := slices.Index(image.Pix, float32(image.Peak()))
	found, _ := cube.Locate(float64(i%image.Width), float64(i/image.Width))
	dec := sky.Angle(number(ts, args[3])) * sky.Degree
	east, north := (found.RA-150*sky.Degree)*sky.Angle(math.Cos(float64(dec))), found.Dec-dec
	wantEast, _ := sky.ParseAngle(args[1])
	wantNorth, _ := sky.ParseAngle(args[2])
	miss := math.Hypot((east - wantEast).In(image.Cell), (north - wantNorth).In(image.Cell))
	if !(miss < 0.1) || math.Abs(image.Peak()/number(ts, args[4])-1) > 0.01 {
		ts.Fatalf("the peak is %g, %v east and %v north", image.Peak(), east, north)
	}
}

// cut FROM TO copies the first half of a file.
func cutCommand(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(text[:len(text)/2]), 0o600))
}

// flagall FROM TO copies an observation with no weight left.
func flagAllCommand(ts *testscript.TestScript, _ bool, args []string) {
	set, err := uvdata.Load(context.Background(), ts.MkAbs(args[0]), uvdata.Selection{}, nil)
	ts.Check(err)
	for _, band := range set.Bands {
		clear(band.Weight)
	}
	file, err := os.Create(ts.MkAbs(args[1]))
	ts.Check(err)
	defer file.Close()
	ts.Check(uvfits.Write(file, set))
}
