// Command release builds visage's archives, for each system and processor, and
// their SHA256SUMS. Run it from the top of a checkout:
//
//	go run ./tools/release [-o FOLDER] [SYSTEM/PROCESSOR...]
//
// The version is the one that Go takes from git: the commit's tag, or else a
// pseudo-version. The same commit and Go release give the same bytes.
package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"debug/buildinfo"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/visage/visage/internal/atomicfile"
)

var allTargets = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64"}

func main() {
	log.SetFlags(0)
	folder := flag.String("o", "out/release", "folder to write the archives to")
	flag.Parse()
	targets := flag.Args()
	if len(targets) == 0 {
		targets = allTargets
	}
	if err := release(context.Background(), *folder, targets); err != nil {
		log.Fatal("release: ", err)
	}
}

func release(ctx context.Context, folder string, targets []string) error {
	files := atomicfile.Group{Overwrite: true}
	defer files.Discard()
	var sums bytes.Buffer
	for _, target := range targets {
		a, err := build(ctx, target)
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
		sum := sha256.New()
		err = files.Stage(filepath.Join(folder, a.fileName()), func(w io.Writer) error { return a.write(io.MultiWriter(w, sum)) })
		if err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sum.Sum(nil), a.fileName())
		fmt.Println(filepath.Join(folder, a.fileName()))
	}
	err := files.Stage(filepath.Join(folder, "SHA256SUMS"), func(w io.Writer) error {
		_, err := sums.WriteTo(w)
		return err
	})
	if err != nil {
		return err
	}
	return files.Commit()
}

// build compiles visage for a target such as linux/amd64, and gathers its archive.
func build(ctx context.Context, target string) (*archive, error) {
	system, processor, _ := strings.Cut(target, "/")
	scratch, err := os.MkdirTemp("", "visage-release-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	program := filepath.Join(scratch, "visage")
	if system == "windows" {
		program += ".exe"
	}
	env := []string{"GOOS=" + system, "GOARCH=" + processor, "GOAMD64=v1", "CGO_ENABLED=0"}
	if _, err := output(ctx, env, "go", "build", "-trimpath", "-buildvcs=true", "-ldflags=-s -w", "-o", program, "./cmd/visage"); err != nil {
		return nil, err
	}
	info, err := buildinfo.ReadFile(program)
	if err != nil {
		return nil, err
	}
	a := &archive{name: fmt.Sprintf("visage-%s-%s-%s", info.Main.Version, system, processor), zipped: system == "windows"}
	for _, setting := range info.Settings {
		if setting.Key == "vcs.time" {
			a.time, _ = time.Parse(time.RFC3339, setting.Value) // Go wrote it
		}
	}
	return a, errors.Join(a.add(filepath.Base(program), program, 0o755), a.addManual(ctx), a.addLicences(ctx, env))
}

// output runs a program and returns the lines that it prints.
func output(ctx context.Context, env []string, program string, args ...string) ([]string, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), os.Stderr
	text, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", program, args[0], err)
	}
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' }), nil
}
