package cuda

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/visage/visage/internal/atomicfile"
)

const newestMajor = 13

// compiler is NVRTC, set up for one card, behind a cache on disk. It may be
// used by many goroutines.
type compiler struct {
	major, minor int32
	architecture string // NVRTC's option
	cacheFolder  string // empty if the user has none

	version              func(major, minor *int32) int32
	getNumSupportedArchs func(count *int32) int32
	getSupportedArchs    func(capabilities *int32) int32
	createProgram        func(program *uintptr, source, name string, headers int32, contents, names uintptr) int32
	compileProgram       func(program uintptr, count int32, options **byte) int32
	getProgramLogSize    func(program uintptr, size *int) int32
	getProgramLog        func(program uintptr, log *byte) int32
	getCUBINSize         func(program uintptr, size *int) int32
	getCUBIN             func(program uintptr, image *byte) int32
	destroyProgram       func(program *uintptr) int32
}

// loadCompiler finds an NVRTC whose output a driver of the given major version
// runs, for a card whose compute capability is capability/10.
func loadCompiler(libraryFolder string, driverMajor, capability int) (*compiler, error) {
	const wayOut = "; point --cuda-libraries at a CUDA toolkit or a Python environment with PyTorch for CUDA"
	var names []string
	for major := min(driverMajor, newestMajor); major >= oldestVersion/1000; major-- {
		names = append(names, compilerName(major))
	}
	library, err := findLibrary(libraryFolder, names...)
	c := &compiler{architecture: fmt.Sprint("--gpu-architecture=sm_", capability)}
	if err == nil {
		err = library.bind(map[string]any{
			"nvrtcVersion":              &c.version,
			"nvrtcGetNumSupportedArchs": &c.getNumSupportedArchs, "nvrtcGetSupportedArchs": &c.getSupportedArchs,
			"nvrtcCreateProgram": &c.createProgram, "nvrtcCompileProgram": &c.compileProgram, "nvrtcDestroyProgram": &c.destroyProgram,
			"nvrtcGetProgramLogSize": &c.getProgramLogSize, "nvrtcGetProgramLog": &c.getProgramLog,
			"nvrtcGetCUBINSize": &c.getCUBINSize, "nvrtcGetCUBIN": &c.getCUBIN,
		})
	}
	if err != nil {
		return nil, fmt.Errorf("%w"+wayOut, err)
	}
	c.version(&c.major, &c.minor)
	if 1000*c.major+10*c.minor < oldestVersion || !c.supports(capability) {
		return nil, fmt.Errorf("%s is from CUDA %d.%d, too old for visage or this card"+wayOut, library.path, c.major, c.minor)
	}
	// NVRTC opens this library by its bare name, which outside the loader's path
	// works only if it is loaded already. If it is missing, compile says so.
	_, _ = openLibrary(filepath.Join(filepath.Dir(library.path), fmt.Sprintf(builtinsName, c.major, c.minor)))
	if folder, err := os.UserCacheDir(); err == nil {
		c.cacheFolder = filepath.Join(folder, "visage", "cuda")
	}
	return c, nil
}

func (c *compiler) supports(capability int) bool {
	var count int32
	c.getNumSupportedArchs(&count)
	capabilities := make([]int32, count+1)
	c.getSupportedArchs(&capabilities[0])
	return slices.ContainsFunc(capabilities, func(known int32) bool { return int(known) == capability })
}

// image returns the machine code of source.
func (c *compiler) image(source string) ([]byte, error) {
	if c.cacheFolder == "" {
		return c.compile(source)
	}
	key := sha256.Sum256(fmt.Appendln(nil, c.major, c.minor, c.architecture, source))
	return cached(filepath.Join(c.cacheFolder, fmt.Sprintf("%x", key[:16])), func() ([]byte, error) { return c.compile(source) })
}

// cached returns what build made when it was last called with this path. The
// file starts with a checksum, since the driver trusts the code that it is given.
func cached(path string, build func() ([]byte, error)) ([]byte, error) {
	stored, err := os.ReadFile(path)
	if err == nil && len(stored) > sha256.Size {
		if sum := sha256.Sum256(stored[sha256.Size:]); bytes.HasPrefix(stored, sum[:]) {
			return stored[sha256.Size:], nil
		}
	}
	image, err := build()
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(image)
	_ = atomicfile.Write(path, true, func(w io.Writer) error { // without a cache, the next start is only slower
		_, err := w.Write(append(sum[:], image...))
		return err
	})
	return image, nil
}

func (c *compiler) compile(source string) ([]byte, error) {
	var program uintptr
	if code := c.createProgram(&program, source, "visage.cu", 0, 0, 0); code != 0 {
		return nil, fmt.Errorf("NVRTC error %d", code)
	}
	defer c.destroyProgram(&program)

	var options []*byte
	for _, option := range []string{c.architecture, "--std=c++17", "--device-as-default-execution-space"} {
		options = append(options, &append([]byte(option), 0)[0])
	}
	var size int
	if code := c.compileProgram(program, int32(len(options)), &options[0]); code != 0 {
		c.getProgramLogSize(program, &size)
		log := make([]byte, size+1)
		c.getProgramLog(program, &log[0])
		return nil, fmt.Errorf("NVRTC error %d: %s", code, cString(log))
	}
	c.getCUBINSize(program, &size)
	image := make([]byte, size+1)
	if code := c.getCUBIN(program, &image[0]); code != 0 {
		return nil, fmt.Errorf("NVRTC error %d", code)
	}
	return image[:size], nil
}
