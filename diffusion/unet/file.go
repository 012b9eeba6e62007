package unet

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/nlpodyssey/safetensors"
)

const (
	formatName   = "visage-prior"
	statePrefix  = "state."
	maxFileBytes = 2 << 30 // above a checkpoint of the largest architecture
)

// A file has the lowest format version that can hold its network.
const denoiserVersion, conditionalVersion = "1", "2"

// File is a prior or a checkpoint, stored as safetensors. Each layer has the
// float32 tensors NAME.weight, of shape [y, x, in, out], and NAME.bias.
type File struct {
	Model
	Notes map[string]string    // metadata beside the format, version, architecture and coverage
	State map[string][]float32 // a checkpoint's further vectors, each as long as Weights
}

// tensors maps each tensor's name to its shape and its place in f.
func (f *File) tensors() map[string]tensorSlot {
	slots := map[string]tensorSlot{}
	for _, l := range f.layers() {
		side, bias := uint64(l.Side()), l.offset+l.Weights()
		slots[l.name+".weight"] = tensorSlot{[]uint64{side, side, uint64(l.In), uint64(l.Out)}, f.Weights[l.offset:bias]}
		slots[l.name+".bias"] = tensorSlot{[]uint64{uint64(l.Out)}, f.Weights[bias:l.end()]}
	}
	for name, values := range f.State {
		slots[statePrefix+name] = tensorSlot{[]uint64{uint64(len(values))}, values}
	}
	return slots
}

type tensorSlot struct {
	shape  []uint64
	values []float32
}

// Write stores f.
func (f *File) Write(w io.Writer) error {
	architecture, err := json.Marshal(f.Architecture)
	if err != nil {
		return err
	}
	metadata := map[string]string{}
	maps.Copy(metadata, f.Notes)
	metadata["format"], metadata["version"], metadata["architecture"] = formatName, denoiserVersion, string(architecture)
	if f.Conditional {
		metadata["version"] = conditionalVersion
	}
	if f.Tie != nil {
		tie, err := json.Marshal(f.Tie)
		if err != nil {
			return err
		}
		metadata["coverage"] = string(tie)
	}

	views := map[string]safetensors.TensorView{}
	for name, slot := range f.tensors() {
		data, err := binary.Append(nil, binary.LittleEndian, slot.values)
		if err != nil {
			return err
		}
		if views[name], err = safetensors.NewTensorView(safetensors.F32, slot.shape, data); err != nil {
			return err
		}
	}
	return safetensors.SerializeToWriter(views, metadata, w)
}

// ReadFile reads a prior or a checkpoint.
func ReadFile(path string) (*File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxFileBytes {
		return nil, fmt.Errorf("%s: a prior is a plain file of at most 2 GiB; give one that visage train wrote", path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	f, err := Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

// Decode parses what Write wrote.
func Decode(data []byte) (*File, error) {
	const wayOut = "; give a file that visage train wrote"
	headerBytes, header, err := safetensors.ReadMetadata(data)
	if err != nil {
		return nil, fmt.Errorf("not a whole safetensors file (%w)"+wayOut, err)
	}
	notes := header.Metadata()
	if notes["format"] != formatName {
		return nil, errors.New("a safetensors file, but not a visage prior" + wayOut)
	}
	if version := notes["version"]; version != denoiserVersion && version != conditionalVersion {
		return nil, fmt.Errorf("the prior has format version %q, and this release reads up to %s; upgrade visage", version, conditionalVersion)
	}
	f := &File{Notes: notes, State: map[string][]float32{}}
	err = json.Unmarshal([]byte(notes["architecture"]), &f.Architecture)
	if err == nil {
		err = f.Validate()
	}
	if tie, ok := notes["coverage"]; ok && f.Conditional && err == nil {
		err = json.Unmarshal([]byte(tie), &f.Tie)
	}
	if err == nil {
		err = f.fill(header.Tensors(), data[8+headerBytes:])
	}
	if err != nil {
		return nil, fmt.Errorf("the prior is damaged (%w)"+wayOut, err)
	}
	for _, key := range []string{"format", "version", "architecture", "coverage"} {
		delete(f.Notes, key)
	}
	return f, nil
}

// fill reads the tensors that f's architecture calls for, and any state.
func (f *File) fill(stored map[string]*safetensors.TensorInfo, data []byte) error {
	var states []string
	for name := range stored {
		if state, ok := strings.CutPrefix(name, statePrefix); ok {
			states = append(states, state)
		}
	}
	n := f.Parameters()
	if len(data) < 4*n*(1+len(states)) {
		return errors.New("it is smaller than its architecture")
	}
	f.Weights = make([]float32, n)
	for _, state := range states {
		f.State[state] = make([]float32, n)
	}
	for name, slot := range f.tensors() {
		info := stored[name]
		if info == nil || info.DType != safetensors.F32 || !slices.Equal(info.Shape, slot.shape) {
			return fmt.Errorf("it has no float32 tensor %s of shape %v", name, slot.shape)
		}
		if _, err := binary.Decode(data[info.DataOffsets[0]:], binary.LittleEndian, slot.values); err != nil {
			return err
		}
		if slices.ContainsFunc(slot.values, func(v float32) bool { return !(math.Abs(float64(v)) <= math.MaxFloat32) }) {
			return fmt.Errorf("tensor %s is not finite", name)
		}
	}
	return nil
}
