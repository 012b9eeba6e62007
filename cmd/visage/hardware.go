package main

import (
	"github.com/spf13/cobra"

	"github.com/visage/visage/diffusion"
	"github.com/visage/visage/imaging"
)

// hardware is the part of imaging.Settings that train and prior sample share.
type hardware struct {
	Device    string `mapstructure:"device" oneof:"auto cpu cuda"`
	Libraries string `mapstructure:"cuda-libraries" zero:"auto"`
}

func (hardware) Validate() error { return nil }

func hardwareOf(config imaging.Config, preset string) (hardware, error) {
	s, err := config.Settings(preset)
	return hardware{s.Device, s.CUDALibraries}, err
}

func addHardwareFlags(cmd *cobra.Command) {
	addOptionFlags(cmd, new(imaging.DefaultSettings()), "device", "cuda-libraries")
}

func openHardware(cmd *cobra.Command) (diffusion.Device, error) {
	where, err := resolve(cmd, hardwareOf)
	if err != nil {
		return nil, err
	}
	return diffusion.OpenDevice(where.Device, where.Libraries)
}
