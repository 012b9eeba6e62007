// Package slurm writes the shell script that submits a job array and the merge
// that waits for it.
package slurm

import (
	_ "embed" // for the script
	"io"
	"regexp"
	"strconv"
	"strings"
	"text/template"
)

// Job is what to submit. Each string reaches its program as one argument, whatever it holds.
type Job struct {
	Name         string
	Folder, Logs string   // where the commands run, and where their output goes; absolute
	Shard        []string // gets --shard i/n
	Merge        []string // runs once every task has ended, well or not, so that it names what is missing
	Shards       int      // n
	Tasks        []int    // the values of i to run, rising; none submits the merge alone
	Options      []string // for sbatch
}

//go:embed submit.sh
var scriptText string

var script = template.Must(template.New("").Funcs(template.FuncMap{"quote": Quote, "words": words, "ranges": Ranges}).Parse(scriptText))

// WriteScript writes the script, which is run from a file with sh.
func (j Job) WriteScript(w io.Writer) error { return script.Execute(w, j) }

// Log spells a file in the folder of logs as sbatch's --output takes it. Slurm
// expands % in the folder's name too, or nowhere if the path has a backslash.
func (j Job) Log(pattern string) string {
	if strings.Contains(j.Logs, `\`) {
		return strings.ReplaceAll(j.Logs, `\`, `\\`) + "/" + strings.ReplaceAll(pattern, "%a", "all")
	}
	return strings.ReplaceAll(j.Logs, "%", "%%") + "/" + pattern
}

var plain = regexp.MustCompile(`^[\w./:,+@=-]+$`)

// Quote spells text as one word of a POSIX shell.
func Quote(text string) string {
	if plain.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// words puts a space before each.
func words(list []string) string {
	var text strings.Builder
	for _, word := range list {
		text.WriteString(" " + Quote(word))
	}
	return text.String()
}

// Ranges spells rising numbers as sbatch's --array takes them: 1-3,7.
func Ranges(numbers []int) string {
	var ranges []string
	for first := 0; first < len(numbers); first++ {
		text, last := strconv.Itoa(numbers[first]), first
		for last+1 < len(numbers) && numbers[last+1] == numbers[last]+1 {
			last++
		}
		if last > first {
			text += "-" + strconv.Itoa(numbers[last])
		}
		ranges, first = append(ranges, text), last
	}
	return strings.Join(ranges, ",")
}
