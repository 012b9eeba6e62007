// Package uvtest holds what the tests of several formats share.
package uvtest

import (
	"bytes"
	"context"
	"math"
	"slices"
	"testing"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/uvdata"
)

// CheckSet fails unless a set keeps the promises of package uvdata.
func CheckSet(t *testing.T, set *uvdata.Set) {
	t.Helper()
	for _, band := range set.Bands {
		if len(band.Vis) != len(band.Rows)*len(band.Freq) || !(slices.Min(band.Freq) > 0) || math.IsInf(slices.Max(band.Freq), 0) {
			t.Errorf("%d samples in %d rows at %v Hz", len(band.Vis), len(band.Rows), band.Freq)
		}
		for _, row := range band.Rows {
			if int(max(row.Station1, row.Station2)) >= len(set.Stations) || row.U*0*row.V*row.W*row.Time != 0 {
				t.Errorf("row %+v among %d stations", row, len(set.Stations))
			}
		}
		for i, weight := range band.Weight {
			if !(weight >= 0) || band.Vis[i]*0 != 0 || weight*0 != 0 {
				t.Errorf("sample %v has weight %v", band.Vis[i], weight)
			}
		}
	}
}

// FuzzFITS fuzzes a reader of FITS files. A seed is a file, a field and a list of windows and channels.
func FuzzFITS(f *testing.F, newReader func(context.Context, *fits.File) (uvdata.Reader, error)) {
	f.Helper()
	f.Fuzz(func(t *testing.T, data []byte, field, list string) {
		file, err := fits.NewFile(bytes.NewReader(data), int64(len(data)))
		if err != nil {
			return
		}
		reader, err := newReader(t.Context(), file)
		if err != nil {
			return
		}
		if set, err := uvdata.Read(t.Context(), reader, uvdata.Selection{Field: field, Windows: list, Channels: list}, nil); err == nil {
			CheckSet(t, set)
		}
	})
}
