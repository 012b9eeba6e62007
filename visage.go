// Package visage holds the defaults and array presets of the visage
// radio-interferometric imager, so that the library and the command share them.
// The work is done by the packages below it; start with package imaging.
package visage

import _ "embed" // for Config

// Config is the text of config.yaml.
//
//go:embed config.yaml
var Config string
