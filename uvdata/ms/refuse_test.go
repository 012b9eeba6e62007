package ms_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"maps"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/visage/visage/internal/casatable/tabletest"
	"github.com/visage/visage/internal/fitstest"
	"github.com/visage/visage/internal/testenv"
	"github.com/visage/visage/uvdata"
	"github.com/visage/visage/uvdata/ms"
)

func TestOtherFormsAreRefusedByNameWithTheWayOut(t *testing.T) {
	plainTar := testenv.Must(io.ReadAll(testenv.Must(gzip.NewReader(bytes.NewReader(testenv.Must(os.ReadFile(fixtures)))))))
	for path, words := range map[string][2]string{
		saved(t, "dysco.ms"):     {"Dysco compression", "DP3 msin=IN.ms msin.datacolumn=CORRECTED_DATA"},
		saved(t, "reference.ms"): {"reference table", "split"},
		saved(t, "multi.ms"):     {"multi-MS", "keepmms=False"},
		tabletest.Save(t, tabletest.With(files(t, "tiled.ms"), "table.mf", nil)): {"MultiFile", "split"},
		saved(t, "tiled.ms/FIELD"): {"no Measurement Set", "give the folder"},
		fixtures:                   {"tar archive", "tar -xf"},
		fitstest.Save(t, plainTar): {"tar archive", "tar -xf"},
	} {
		_, err := uvdata.Load(t.Context(), path, uvdata.Selection{}, nil)
		if !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), words[0]) || !strings.Contains(err.Error(), words[1]) {
			t.Errorf("%v, want %q", err, words)
		}
	}
}

func TestACompressedColumnThatIsNotWantedDoesNoHarm(t *testing.T) {
	checkSource(t, testenv.Must(uvdata.Load(t.Context(), saved(t, "dysco.ms"), uvdata.Selection{Options: uvdata.Options{Column: "DATA"}}, nil)), 2)
}

// read loads field 0, and fails the test if that takes more memory than a small file can justify.
func read(t *testing.T, folder fstest.MapFS) error {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	reader, err := ms.NewReader(t.Context(), folder, uvdata.Options{})
	if err == nil {
		_, err = uvdata.Read(t.Context(), reader, uvdata.Selection{Field: "0"}, nil)
		err = errors.Join(err, reader.Close())
	}
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 500<<20 {
		t.Errorf("%d bytes were allocated", after.TotalAlloc-before.TotalAlloc)
	}
	return err
}

// needed drops the files that are never opened.
func needed(folder fstest.MapFS) fstest.MapFS {
	maps.DeleteFunc(folder, func(name string, _ *fstest.MapFile) bool { return path.Base(name) == "table.info" })
	return folder
}

func TestTruncatedAndMissingFilesAreRefused(t *testing.T) {
	folder := needed(files(t, "big-endian.ms"))
	for name, file := range folder {
		if path.Base(name) == "table.lock" || name == "table.f3i" || name == "OBSERVATION/table.f0i" {
			continue // they hold nothing that is read
		}
		missing := maps.Clone(folder)
		delete(missing, name)
		for _, broken := range []fstest.MapFS{tabletest.With(folder, name, file.Data[:len(file.Data)/2]), tabletest.With(folder, name, nil), missing} {
			if broken[name] == nil && name == "OBSERVATION/table.dat" {
				continue
			}
			if err := read(t, broken); !errors.Is(err, ms.ErrMalformed) || !strings.Contains(err.Error(), name) {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

func TestHeadersThatClaimMoreThanTheFilesHoldAreRefused(t *testing.T) {
	folder := files(t, "big-endian.ms")
	forty, billion := []byte{0, 0, 0, 40}, []byte{0x40, 0, 0, 0}
	everywhere := maps.Clone(folder)
	for name, file := range folder {
		if !strings.Contains(name, "/") && !strings.Contains(name, "TSM") {
			everywhere = tabletest.With(everywhere, name, bytes.ReplaceAll(file.Data, forty, billion))
		}
	}
	claim := func(name string, offset int) fstest.MapFS {
		data := folder[name].Data
		return tabletest.With(folder, name, slices.Concat(data[:offset], billion, data[offset+4:]))
	}
	const lockRows, objectLength, firstAxis = 284, 4, 20
	for what, broken := range map[string]fstest.MapFS{
		"rows": claim("table.lock", lockRows), "rows in every header": everywhere, "stations": claim("ANTENNA/table.lock", lockRows),
		"description": claim("table.dat", objectLength), "channels": claim("SPECTRAL_WINDOW/table.f0i", firstAxis),
	} {
		if err := read(t, broken); !errors.Is(err, ms.ErrMalformed) {
			t.Errorf("%s: %v", what, err)
		}
	}
}

func FuzzMeasurementSet(f *testing.F) {
	var folders []fstest.MapFS
	for i, name := range []string{"calibrated.ms", "standard.ms", "big-endian.ms"} {
		folders = append(folders, needed(files(f, name)))
		for file := range byte(len(folders[i])) {
			f.Add(byte(i), []byte{file, 1, 31, 9, file, 2, 9, 1})
		}
	}
	f.Fuzz(func(t *testing.T, which byte, edits []byte) {
		if err := read(t, tabletest.Edit(folders[int(which)%len(folders)], edits)); err != nil && strings.Contains(err.Error(), "\n") {
			t.Errorf("more than one line: %v", err)
		}
	})
}
