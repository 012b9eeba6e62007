package cpu_test

import (
	"testing"

	"github.com/visage/visage/internal/device/cpu"
	"github.com/visage/visage/internal/device/devicetest"
	"github.com/visage/visage/internal/testenv"
)

func TestConformance(t *testing.T) {
	testenv.EachLevel(t, func(t *testing.T) {
		devicetest.Run(t, cpu.New(), devicetest.Tolerances{Float32: 1e-5, Feature: 1e-4})
	})
}
