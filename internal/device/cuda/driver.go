package cuda

import (
	"bytes"
	"fmt"
	"unsafe"

	"github.com/visage/visage/internal/device"
)

// status is the driver's CUresult.
type status int32

// Constants of cuda.h.
const (
	statusOutOfMemory status = 2

	attributeMultiprocessors = 16
	attributeMajor           = 75
	attributeMinor           = 76
	attributeSharedBytes     = 97 // MAX_SHARED_MEMORY_PER_BLOCK_OPTIN

	functionMaxDynamicShared = 8
	streamNonBlocking        = 1
	captureThreadLocal       = 1
	eventSleepsWithoutTiming = 1 | 2 // BLOCKING_SYNC and DISABLE_TIMING
)

// driver is the part of the CUDA driver API that is used. Handles are uintptr,
// and addresses on the card uint64.
type driver struct {
	init               func(flags uint32) status
	driverGetVersion   func(version *int32) status
	getErrorString     func(s status, text **byte) status
	deviceGet          func(card *int32, ordinal int32) status
	deviceGetName      func(name *byte, size, card int32) status
	deviceGetAttribute func(value *int32, attribute, card int32) status
	deviceTotalMem     func(bytes *uint64, card int32) status
	primaryCtxRetain   func(context *uintptr, card int32) status
	primaryCtxRelease  func(card int32) status
	ctxSetCurrent      func(context uintptr) status

	streamCreate      func(stream *uintptr, flags uint32) status
	streamSynchronize func(stream uintptr) status
	streamDestroy     func(stream uintptr) status
	eventCreate       func(event *uintptr, flags uint32) status
	eventRecord       func(event, stream uintptr) status
	eventSynchronize  func(event uintptr) status
	eventDestroy      func(event uintptr) status

	memAlloc        func(address *uint64, bytes int) status
	memFree         func(address uint64) status
	memAllocHost    func(host **byte, bytes int) status
	memFreeHost     func(host *byte) status
	memsetAsync     func(address uint64, value byte, bytes int, stream uintptr) status
	memcpyHtoDAsync func(dst uint64, src *byte, bytes int, stream uintptr) status
	memcpyDtoHAsync func(dst *byte, src uint64, bytes int, stream uintptr) status

	moduleLoadData    func(module *uintptr, image *byte) status
	moduleUnload      func(module uintptr) status
	moduleGetFunction func(function *uintptr, module uintptr, name string) status
	funcSetAttribute  func(function uintptr, attribute, value int32) status
	launchKernel      func(function uintptr, gridX, gridY, gridZ, blockX, blockY, blockZ, sharedBytes int,
		stream uintptr, arguments *unsafe.Pointer, extra uintptr) status

	streamBeginCapture func(stream uintptr, mode int32) status
	streamEndCapture   func(stream uintptr, graph *uintptr) status
	graphInstantiate   func(executable *uintptr, graph uintptr, flags uint64) status
	graphDestroy       func(graph uintptr) status
	graphLaunch        func(executable, stream uintptr) status
	graphExecDestroy   func(executable uintptr) status
}

func loadDriver(libraryFolder string) (*driver, error) {
	library, err := findLibrary(libraryFolder, driverName)
	if err != nil {
		return nil, fmt.Errorf("%w; install NVIDIA's driver", err)
	}
	d := &driver{}
	err = library.bind(map[string]any{
		"cuInit": &d.init, "cuDriverGetVersion": &d.driverGetVersion, "cuGetErrorString": &d.getErrorString,
		"cuDeviceGet": &d.deviceGet, "cuDeviceGetName": &d.deviceGetName,
		"cuDeviceGetAttribute": &d.deviceGetAttribute, "cuDeviceTotalMem_v2": &d.deviceTotalMem,
		"cuDevicePrimaryCtxRetain": &d.primaryCtxRetain, "cuDevicePrimaryCtxRelease_v2": &d.primaryCtxRelease,
		"cuCtxSetCurrent": &d.ctxSetCurrent,

		"cuStreamCreate": &d.streamCreate, "cuStreamSynchronize": &d.streamSynchronize, "cuStreamDestroy_v2": &d.streamDestroy,
		"cuEventCreate": &d.eventCreate, "cuEventRecord": &d.eventRecord,
		"cuEventSynchronize": &d.eventSynchronize, "cuEventDestroy_v2": &d.eventDestroy,

		"cuMemAlloc_v2": &d.memAlloc, "cuMemFree_v2": &d.memFree,
		"cuMemAllocHost_v2": &d.memAllocHost, "cuMemFreeHost": &d.memFreeHost, "cuMemsetD8Async": &d.memsetAsync,
		"cuMemcpyHtoDAsync_v2": &d.memcpyHtoDAsync, "cuMemcpyDtoHAsync_v2": &d.memcpyDtoHAsync,

		"cuModuleLoadData": &d.moduleLoadData, "cuModuleUnload": &d.moduleUnload, "cuModuleGetFunction": &d.moduleGetFunction,
		"cuFuncSetAttribute": &d.funcSetAttribute, "cuLaunchKernel": &d.launchKernel,

		"cuStreamBeginCapture_v2": &d.streamBeginCapture, "cuStreamEndCapture": &d.streamEndCapture,
		"cuGraphInstantiateWithFlags": &d.graphInstantiate, "cuGraphDestroy": &d.graphDestroy,
		"cuGraphLaunch": &d.graphLaunch, "cuGraphExecDestroy": &d.graphExecDestroy,
	})
	if err != nil {
		return nil, fmt.Errorf("%w; install a driver for CUDA 12 or later", err)
	}
	return d, nil
}

// check turns the first status that is not success into an error.
func (d *driver) check(results ...status) error {
	for _, s := range results {
		switch s {
		case 0:
		case statusOutOfMemory:
			return device.ErrOutOfMemory
		default:
			var text *byte
			d.getErrorString(s, &text)
			return fmt.Errorf("CUDA error %d: %s", s, goString(text))
		}
	}
	return nil
}

// cString returns the text before the first zero byte.
func cString(buffer []byte) string {
	text, _, _ := bytes.Cut(buffer, []byte{0})
	return string(text)
}
