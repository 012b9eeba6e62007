// A stand-in for the CUDA driver and NVRTC that runs the kernels on the processor.
// "Machine code" is the source itself, which g++ builds when a module is loaded.
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <map>
#include <string>
#include <vector>

namespace {
enum { OK = 0, INVALID = 1, OUT_OF_MEMORY = 2, NO_DEVICE = 100, BAD_IMAGE = 200, NO_CONTEXT = 201, NOT_FOUND = 500,
       LAUNCH_FAILED = 719, CAPTURING = 900 };
constexpr size_t PAGE = 4096, SHARED_BYTES = 99 << 10;

struct Entry {
  void (*launch)(unsigned blocks, unsigned threads, char* shared, unsigned bytes, void** arguments);
  const size_t* sizes;
};
struct Call {
  const Entry* entry;
  unsigned blocks, threads, shared;
  std::vector<std::string> arguments;
};
typedef std::vector<Call> Graph;

thread_local bool has_context;
Graph* capture;
std::map<char*, size_t> allocations;
size_t allocated;

long setting(const char* name, long usual) { return getenv(name) ? atol(getenv(name)) : usual; }
size_t memory_bytes() { return setting("EMULATOR_MEMORY", 2l << 30); }
size_t round_up(size_t n, size_t unit) { return (n + unit - 1) / unit * unit; }

// guarded returns memory of NaNs that ends at a page which must not be touched.
char* guarded(size_t bytes) {
  size_t whole = round_up(bytes, PAGE);
  char* first = (char*)mmap(nullptr, whole + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(first + whole, PAGE, PROT_NONE);
  return (char*)memset(first, 0xff, whole) + whole - bytes;
}

void run(Call& call) {
  static char* shared = guarded(SHARED_BYTES);
  std::vector<void*> values;
  for (auto& argument : call.arguments) values.push_back(argument.data());
  call.entry->launch(call.blocks, call.threads, shared + SHARED_BYTES - round_up(call.shared, 16), call.shared, values.data());
}
}  // namespace

#define BOUND if (!has_context) return NO_CONTEXT;
#define IDLE BOUND if (capture) return CAPTURING;

extern "C" {
int cuInit(unsigned) { return setting("EMULATOR_CARDS", 1) ? OK : NO_DEVICE; }
int cuDriverGetVersion(int* version) { return *version = setting("EMULATOR_DRIVER", 13000), OK; }
int cuGetErrorString(int, const char** text) { return *text = "emulated failure", OK; }
int cuDeviceGet(int* card, int) { return *card = 0, OK; }
int cuDeviceGetName(char* name, int, int) { return strcpy(name, "emulated GPU"), OK; }
int cuDeviceTotalMem_v2(size_t* bytes, int) { return *bytes = memory_bytes(), OK; }
int cuDeviceGetAttribute(int* value, int attribute, int) {
  std::map<int, long> values = {{16, 2}, {75, setting("EMULATOR_MAJOR", 9)}, {76, 0}, {97, SHARED_BYTES}};
  return *value = values.at(attribute), OK;
}
int cuDevicePrimaryCtxRetain(void** context, int) { return *context = &capture, OK; }
int cuDevicePrimaryCtxRelease_v2(int) { return allocations.empty() ? OK : INVALID; }
int cuCtxSetCurrent(void* context) { return has_context = context, OK; }

int cuStreamCreate(void** stream, unsigned) { IDLE return *stream = &capture, OK; }
int cuStreamSynchronize(void*) { IDLE return OK; }
int cuStreamDestroy_v2(void*) { IDLE return OK; }
int cuEventCreate(void** event, unsigned) { IDLE return *event = &capture, OK; }
int cuEventRecord(void*, void*) { IDLE return OK; }
int cuEventSynchronize(void*) { IDLE return OK; }
int cuEventDestroy_v2(void*) { IDLE return OK; }

int cuMemAlloc_v2(char** address, size_t bytes) {
  IDLE if (bytes == 0) return INVALID;
  if (bytes > memory_bytes() || allocated + bytes > memory_bytes()) return OUT_OF_MEMORY;
  bytes = round_up(bytes, 16);
  allocations[*address = guarded(bytes)] = bytes, allocated += bytes;
  return OK;
}
int cuMemFree_v2(char* address) {
  IDLE if (!allocations.count(address)) return INVALID;
  size_t bytes = allocations[address], whole = round_up(bytes, PAGE);
  munmap(address + bytes - whole, whole + PAGE);
  return allocated -= bytes, allocations.erase(address), OK;
}
int cuMemAllocHost_v2(void** host, size_t bytes) { IDLE return *host = malloc(bytes), OK; }
int cuMemFreeHost(void* host) { IDLE return free(host), OK; }
int cuMemsetD8Async(void* dst, unsigned char value, size_t bytes, void*) { IDLE return memset(dst, value, bytes), OK; }
int cuMemcpyHtoDAsync_v2(void* dst, void* src, size_t bytes, void*) { IDLE return memcpy(dst, src, bytes), OK; }
int cuMemcpyDtoHAsync_v2(void* dst, void* src, size_t bytes, void*) { IDLE return memcpy(dst, src, bytes), OK; }

int cuModuleLoadData(void** module, const char* image) {
  IDLE std::string source = image;
  size_t from = source.find("#line 1 \"instructions.cuh\""), to = source.find("#line 1 \"common.cuh\"");
  source.erase(from, to - from);
  std::string exports;
  for (std::string before : {"\nextern \"C\" __global__ void ", "\nCOMBINE("})
    for (size_t at = 0; (at = source.find(before, at)) != source.npos;) {
      at += before.size();
      if (source[at] == '_') at = source.find('\n', at) + 1;  // past __launch_bounds__
      exports += "EXPORT(" + source.substr(at, source.find_first_of("(,", at) - at) + ")\n";
    }
  std::string path = BUILD_FOLDER "/" + std::to_string(std::hash<std::string>()(source));
  if (access((path + ".so").c_str(), R_OK) != 0) {
    std::ofstream(path + ".cpp") << source << exports;
    std::string command = "g++ " KERNEL_FLAGS " -include '" BUILD_FOLDER "/device.h' -shared -o '" + path + ".so' '" + path + ".cpp'";
    if (system(command.c_str()) != 0) return BAD_IMAGE;
  }
  return (*module = dlopen((path + ".so").c_str(), RTLD_NOW)) ? OK : BAD_IMAGE;
}
int cuModuleUnload(void* module) { IDLE return dlclose(module); }
int cuModuleGetFunction(void** function, void* module, const char* name) {
  IDLE return (*function = dlsym(module, (std::string("entry_") + name).c_str())) ? OK : NOT_FOUND;
}
int cuFuncSetAttribute(void*, int, int bytes) { IDLE return bytes <= SHARED_BYTES ? OK : INVALID; }
int cuLaunchKernel(const Entry* entry, unsigned blocks, unsigned, unsigned, unsigned threads, unsigned, unsigned,
                   unsigned shared, void*, char** arguments, void*) {
  BOUND if (setting("EMULATOR_FAULT", 0)) return LAUNCH_FAILED;
  if (blocks == 0 || threads % 32 != 0 || threads > 1024) return INVALID;
  Call call = {entry, blocks, threads, shared};
  for (int i = 0; entry->sizes[i]; i++) call.arguments.emplace_back(arguments[i], entry->sizes[i]);
  return capture ? capture->push_back(call) : run(call), OK;
}

int cuStreamBeginCapture_v2(void*, int) { IDLE return capture = new Graph, OK; }
int cuStreamEndCapture(void*, Graph** graph) { BOUND return *graph = capture, capture = nullptr, OK; }
int cuGraphInstantiateWithFlags(Graph** executable, Graph* graph, long) { IDLE return *executable = new Graph(*graph), OK; }
int cuGraphDestroy(Graph* graph) { return delete graph, OK; }
int cuGraphExecDestroy(Graph* executable) { IDLE return delete executable, OK; }
int cuGraphLaunch(Graph* executable, void*) {
  IDLE if (!executable) return INVALID;
  for (auto& call : *executable) run(call);
  return OK;
}

// Version 13.99 keeps these "images" apart from real ones in the cache.
int nvrtcVersion(int* major, int* minor) { return *major = 13, *minor = 99, OK; }
int nvrtcGetNumSupportedArchs(int* count) { return *count = 1, OK; }
int nvrtcGetSupportedArchs(int* capabilities) { return *capabilities = 90, OK; }
int nvrtcCreateProgram(char** program, const char* source, const char*, int, void*, void*) { return *program = strdup(source), OK; }
int nvrtcCompileProgram(char*, int, char**) { return OK; }
int nvrtcGetProgramLogSize(char*, size_t* size) { return *size = 1, OK; }
int nvrtcGetProgramLog(char*, char* log) { return *log = 0, OK; }
int nvrtcGetCUBINSize(char* program, size_t* size) { return *size = strlen(program) + 1, OK; }
int nvrtcGetCUBIN(char* program, char* image) { return strcpy(image, program), OK; }
int nvrtcDestroyProgram(char** program) { return free(*program), OK; }
}
