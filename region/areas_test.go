package region

import (
	"fmt"
	"slices"
	"testing"

	"github.com/visage/visage/sky"
)

func TestAreasKeepTheirLabelsAndLoseTheExclusions(t *testing.T) {
	for text, want := range map[string][]string{
		"image\r\n-box(5,5,1,1)\r\nbox(5,5,3,3) # text={Hot spot; É}\r\nbox(6,5,3,1)\r\ncircle(99,99,2) # TEXT=\"far\"":   {"3 Hot spot; É 8", "4  2", "5 far 0"},
		"image; box(2,2,1,1) # text={A}; box(4,4,1,1)":                                                                    {"1  1", "1  1"},
		"#CRTFv0\nbox[[1pix,1pix],[3pix,3pix]] label='Core'\n-box[[0pix,0pix],[1pix,9pix]]\nbox[[1pix,1pix],[2pix,2pix]]": {"2 Core 6", "4  4"},
	} {
		set, err := Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		err = set.Areas(sky.Grid{Width: 10, Height: 10, Cell: sky.Arcsec}, sky.Direction{}, func(a Area) {
			got = append(got, fmt.Sprint(a.Line, " ", a.Label, " ", len(a.Pixels)))
		})
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%q gives %q and %v, want %q", text, got, err, want)
		}
	}
}
