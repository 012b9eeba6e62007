package main

import (
	"encoding/json"
	"html"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/visage/visage/internal/testenv"
)

// pageProbe replaces a loaded page by what the browser made of it.
const pageProbe = `<script>onload = () => {
	const all = selector => [...document.querySelectorAll(selector)];
	document.body.textContent = 'SEEN' + JSON.stringify({
		Footer: document.querySelector('footer').innerText,
		Headings: all('thead th').map(cell => cell.innerText),
		Links: all('[src], [href]').filter(e => !(e.src || '').startsWith('data:')).length,
		Overflows: document.documentElement.scrollWidth > innerWidth,
		Rows: all('section').map(s => [...s.querySelectorAll('img')].map(i => ({Alt: i.alt, Pixels: i.naturalWidth, X: i.x, Y: i.y, Width: i.width}))),
	}) + 'SEEN';
}</script>`

func TestComparePageInChromium(t *testing.T) {
	chromium, folder := testenv.Program(t, "chromium"), t.TempDir()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	const name = `<i>a&amp;b "c".uvfits`
	observation, err := os.ReadFile("../../testdata/galaxy.uvfits")
	must(err)
	must(os.WriteFile(filepath.Join(folder, name), observation, 0o600))
	command := newRootCommand()
	command.SetOut(io.Discard)
	command.SetErr(io.Discard)
	command.SetArgs([]string{
		"compare", filepath.Join(folder, name), "-o", filepath.Join(folder, "a"),
		"--methods", "hogbom,multiscale", "--size", "64", "--niter", "20", "--splits", "0",
	})
	must(command.ExecuteContext(t.Context()))
	page, err := os.ReadFile(filepath.Join(folder, "a-compare.html"))
	must(err)
	alone := filepath.Join(t.TempDir(), "page.html")
	must(os.WriteFile(alone, append(page, pageProbe...), 0o600))

	flags := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + t.TempDir(), "--window-size=1400,900", "--dump-dom",
	}
	if os.Geteuid() == 0 { // Chromium does not start as root otherwise
		flags = append(flags, "--no-sandbox")
	}
	dom, err := exec.CommandContext(t.Context(), chromium, append(flags, (&url.URL{Scheme: "file", Path: alone}).String())...).Output()
	must(err)
	var seen struct {
		Footer    string
		Headings  []string
		Links     int
		Overflows bool
		Rows      [][]struct {
			Alt                 string
			Pixels, X, Y, Width int
		}
	}
	report := strings.Trim(string(regexp.MustCompile(`SEEN\{.*\}SEEN`).Find(dom)), "SEN")
	must(json.Unmarshal([]byte(html.UnescapeString(report)), &seen))
	if !strings.Contains(seen.Footer, name) || !slices.Equal(seen.Headings, []string{"", "Högbom CLEAN", "Multi-scale CLEAN"}) ||
		seen.Links > 0 || seen.Overflows || len(seen.Rows) != 3 {
		t.Fatalf("the browser shows %+v", seen)
	}
	for _, row := range seen.Rows[:2] {
		if len(row) != 3 || !strings.Contains(row[0].Alt, "image") || !strings.Contains(row[2].Alt, "residual") {
			t.Fatalf("a method's row is %+v", row)
		}
		for i, panel := range row {
			if panel.Pixels == 0 || panel.Width < 400 || panel.Y != row[0].Y || i > 0 && panel.X < row[i-1].X+row[i-1].Width-1 {
				t.Errorf("the panels are not loaded and side by side: %+v", row)
			}
		}
	}
}
