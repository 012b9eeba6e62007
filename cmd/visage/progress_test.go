package main

import (
	"bytes"
	"strings"
	"testing"
	"time"
)

func TestPlainProgressNamesEachStageAndEstimatesLongOnes(t *testing.T) {
	var out bytes.Buffer
	now := time.Unix(1e9, 0)
	display := lineDisplay{out: &out, clocks: stageClocks{}, now: func() time.Time { return now }}
	display.report("reading", 0, 2)
	display.report("reading", 2, 2)
	for step := 60; step <= 72; step++ { // resumed at 60, at a step a second
		display.report("training", step, 100)
		now = now.Add(time.Second)
	}
	if want := "reading ...\ntraining ...\ntraining ... 70%, 30s left\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

func TestTablesKeepControlCharactersOffTheTerminal(t *testing.T) {
	var out strings.Builder
	table := newTable(&out)
	table.row("Field", "M87\x1b[2J\t\n\xff")
	if err := table.Flush(); err != nil || out.String() != "Field   M87?[2J??\ufffd\n" {
		t.Errorf("got %q, %v", out.String(), err)
	}
}
