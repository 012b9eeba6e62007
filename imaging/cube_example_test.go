package imaging_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/visage/visage/imaging"
	"github.com/visage/visage/uvdata"
	_ "github.com/visage/visage/uvdata/all"
)

func ExamplePlanCube() {
	ctx, settings := context.Background(), imaging.DefaultSettings()
	settings.Method, settings.Size, settings.ChannelsOut = "dirty", 64, 2
	cube, err := imaging.PlanCube(ctx, []string{"../testdata/galaxy.uvfits"}, uvdata.Selection{}, settings, nil)
	if err != nil {
		log.Fatal(err)
	}
	folder, err := os.MkdirTemp("", "cube")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(folder) }()
	for plane := range cube.Planes() { // or all in one call, or on several machines
		if err := cube.ImagePlanes(ctx, []int{plane}, folder, nil); err != nil {
			log.Panic(err)
		}
	}
	summary, err := cube.Assemble(ctx, folder, filepath.Join(folder, "galaxy"), false)
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(len(summary.Planes), "planes of Stokes", summary.Planes[0].Stokes)
	// Output: 2 planes of Stokes I
}
