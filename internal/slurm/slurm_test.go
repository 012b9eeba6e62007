package slurm

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/visage/visage/internal/testenv"
)

func TestAShellReadsQuotedWordsBack(t *testing.T) {
	sh := testenv.Program(t, "sh")
	word := rapid.StringOf(rapid.RuneFrom([]rune("ab1 '\"\\$`*?~#;&|<>(){}!=-%\n\té")))
	list := rapid.SliceOfN(word, 500, 500).Example(1)
	out, err := exec.CommandContext(t.Context(), sh, "-c", `printf '%s\0'`+words(list)).Output()
	if got := strings.Split(string(out), "\x00"); err != nil || !slices.Equal(got[:len(got)-1], list) {
		t.Errorf("%v: sh read %q as %q", err, list, got)
	}
}

func TestRanges(t *testing.T) {
	if got := Ranges([]int{1, 2, 3, 5, 7, 8}); got != "1-3,5,7-8" {
		t.Error(got)
	}
}
