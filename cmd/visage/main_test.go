package main

import (
	"bytes"
	"strings"
	"testing"
)

func TestEveryCommandHasAnExampleAndShellsComplete(t *testing.T) {
	for _, cmd := range newRootCommand().Commands() {
		if cmd.Example == "" && !cmd.HasSubCommands() {
			t.Errorf("%s has no example", cmd.Name())
		}
	}
	for args, want := range map[string]string{
		"--version": "visage version ", "completion bash": "__start_visage", "__complete me": "merge\t",
		"__complete submit --method mu": "multiscale\n", "__complete image --preset eh": "eht-2017",
	} {
		var out bytes.Buffer
		root := newRootCommand()
		root.SetOut(&out)
		root.SetErr(&out)
		root.SetArgs(strings.Fields(args))
		if err := root.Execute(); err != nil || !strings.Contains(out.String(), want) {
			t.Errorf("%s: %v\n%.200s", args, err, &out)
		}
	}
}
