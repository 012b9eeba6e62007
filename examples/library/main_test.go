package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/visage/visage/fits"
)

func TestTheDocsShowThisProgramAndItFindsTheGalaxy(t *testing.T) {
	source, _ := os.ReadFile("main.go")
	page, _ := os.ReadFile("../../docs/library.md")
	if len(source) == 0 || !strings.Contains(string(page), string(source)) {
		t.Error("docs/library.md does not show main.go as it is")
	}

	prefix := filepath.Join(t.TempDir(), "galaxy")
	os.Args = []string{"library", "../../testdata/galaxy.uvfits", prefix}
	main()
	model, err := fits.ReadImage(prefix + "-model.fits")
	if err != nil {
		t.Fatal(err)
	}
	var flux float32
	for _, v := range model.Planes[0].Pix {
		flux += v
	}
	if flux < 0.95*1.63 || flux > 1.05*1.63 {
		t.Errorf("the model holds %g Jy of the sky's 1.63", flux)
	}
}
