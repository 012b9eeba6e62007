package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var (
	fencedBlock  = regexp.MustCompile("(?s)```.*?```")
	codeSpan     = regexp.MustCompile("`([^`]+)`")
	markdownLink = regexp.MustCompile(`\]\(([^)#]*)#?([^)]*)\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInAnchor  = regexp.MustCompile(`[^\pL\p{Nd} _-]`)
	commandLine  = regexp.MustCompile(`(?m)^\s*(?:\$ |\./|go run \./cmd/|source <\()?visage ([^#|>)\n]+)`)
	flagName     = regexp.MustCompile(`(?:^|[\s\[])(--[a-z][a-z-]*|-[a-z]\b)`)
)

// manual returns the text of each page by its path.
func manual(t *testing.T) map[string]string {
	paths, _ := filepath.Glob("../../docs/*.md")
	paths = append(paths, "../../README.md", "../../CHANGELOG.md", "../../testdata/README.md", "../../diffusion/weights/README.md")
	pages := map[string]string{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages[filepath.Clean(path)] = strings.ReplaceAll(string(text), "\r\n", "\n")
	}
	return pages
}

func prose(page string) string { return fencedBlock.ReplaceAllString(page, "") }

func captures(pattern *regexp.Regexp, text string) (found []string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

// everyCommand lists the root first, each with the flags that cobra adds or passes down.
func everyCommand() []*cobra.Command {
	root := newRootCommand()
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	all := []*cobra.Command{root}
	for i := 0; i < len(all); i++ {
		all[i].InitDefaultHelpFlag()
		all = append(all, all[i].Commands()...)
	}
	return all
}

func hasFlag(cmd *cobra.Command, flag string) bool {
	if name, long := strings.CutPrefix(flag, "--"); long {
		return cmd.Flags().Lookup(name) != nil
	}
	return cmd.Flags().ShorthandLookup(flag[1:]) != nil
}

func TestTheDocsAndTheHelpNameOnlyRealCommandsAndFlags(t *testing.T) {
	all := everyCommand()
	checked := 0
	check := func(where, code string) {
		for _, line := range captures(commandLine, strings.ReplaceAll(code, "\\\n", "")) {
			if strings.HasPrefix(line, "COMMAND ") || strings.HasPrefix(line, "part 1 ") { // a placeholder; a stored part's first line
				continue
			}
			checked++
			cmd, rest, err := all[0].Find(strings.Fields(line))
			if err != nil || cmd.HasSubCommands() && len(rest) > 0 && !strings.HasPrefix(rest[0], "-") {
				t.Errorf("%s: visage %s: no such command", where, line)
				continue
			}
			for _, flag := range captures(flagName, line) {
				if !hasFlag(cmd, flag) {
					t.Errorf("%s: %s has no flag %s", where, cmd.CommandPath(), flag)
				}
			}
		}
	}
	for _, cmd := range all {
		check("the help of "+cmd.CommandPath(), cmd.Example)
	}
	for path, page := range manual(t) {
		check(path, strings.Join(fencedBlock.FindAllString(page, -1), "\n"))
		for _, span := range captures(codeSpan, prose(page)) {
			check(path, strings.ReplaceAll(span, "\n", " "))
			if !strings.HasPrefix(span, "--") || filepath.Base(path) == "CHANGELOG.md" { // which may name flags that are gone
				continue
			}
			for _, flag := range captures(flagName, span) {
				if !slices.ContainsFunc(all, func(cmd *cobra.Command) bool { return hasFlag(cmd, flag) }) {
					t.Errorf("%s: no command has the flag %s", path, flag)
				}
			}
		}
	}
	if checked < 100 {
		t.Errorf("found only %d command lines", checked)
	}
}

// A command's reference is commands.md, and the page to which its name links there.
func TestTheReferenceHasEachCommandAndFlag(t *testing.T) {
	pages := manual(t)
	index := pages[filepath.Clean("../../docs/commands.md")]
	for _, cmd := range everyCommand()[1:] {
		name := strings.TrimPrefix(cmd.CommandPath(), "visage ")
		if cmd.HasSubCommands() || name == "help" || strings.HasPrefix(name, "completion") {
			continue
		}
		if !strings.Contains(index, "`"+name+"`") {
			t.Errorf("docs/commands.md lacks the command %s", name)
		}
		reference := index
		for _, page := range captures(regexp.MustCompile("\\[`"+name+"`\\]\\(([a-z-]+\\.md)"), index) {
			reference += pages[filepath.Join("../../docs", page)]
		}
		named := captures(flagName, strings.ReplaceAll(reference, "`", " "))
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if !slices.Contains(named, "--"+flag.Name) {
				t.Errorf("the reference of visage %s lacks --%s", name, flag.Name)
			}
		})
	}
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	pages := manual(t)
	for path, page := range pages {
		for _, link := range markdownLink.FindAllStringSubmatch(codeSpan.ReplaceAllString(prose(page), "code"), -1) {
			file, anchor, target := link[1], link[2], path
			if strings.Contains(file, "://") {
				continue
			}
			if file != "" {
				target = filepath.Join(filepath.Dir(path), file)
			}
			hasAnchor := func(title string) bool { // as GitHub forms it
				return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(title), ""), " ", "-") == anchor
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s, which does not exist", path, file)
			} else if anchor != "" && !slices.ContainsFunc(captures(heading, prose(pages[target])), hasAnchor) {
				t.Errorf("%s links to %s#%s, which is no heading", path, file, anchor)
			}
		}
	}
}
