// The PTX instructions that the kernels use, for compute capability 8.0 and up.
// A word is two float16 numbers, the first in its low half.

__device__ __forceinline__ char* shared_memory() {
  extern __shared__ __align__(128) char bytes[];
  return bytes;
}

// to_word rounds to float16, and saturates where that would overflow.
__device__ __forceinline__ unsigned to_word(float first, float second) {
  unsigned word;
  asm("cvt.rn.satfinite.f16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(second), "f"(first));
  return word;
}

__device__ __forceinline__ float2 from_word(unsigned word) {
  float2 pair;
  asm("{.reg .f16 lo, hi; mov.b32 {lo, hi}, %2; cvt.f32.f16 %0, lo; cvt.f32.f16 %1, hi;}"
      : "=f"(pair.x), "=f"(pair.y) : "r"(word));
  return pair;
}

__device__ __forceinline__ unsigned shared_address(const void* pointer) {
  return (unsigned)__cvta_generic_to_shared(pointer);
}

// copy_async starts to copy 16 bytes to shared memory, or zeros if !present.
__device__ __forceinline__ void copy_async(char* shared, const void* global, bool present) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
               :: "r"(shared_address(shared)), "l"(global), "r"(present ? 16 : 0) : "memory");
}

// await_copies waits for this thread's copies.
__device__ __forceinline__ void await_copies() { asm volatile("cp.async.wait_all;" ::: "memory"); }

// load_matrices reads four 8×8 matrices; lane l points at row l%8 of matrix l/8.
// Lane 4g+t receives columns 2t and 2t+1 of row g of each, or of its transpose.
template <bool Transposed>
__device__ __forceinline__ uint4 load_matrices(const char* row) {
  uint4 m;
  if constexpr (Transposed)
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(m.x), "=r"(m.y), "=r"(m.z), "=r"(m.w) : "r"(shared_address(row)) : "memory");
  else
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(m.x), "=r"(m.y), "=r"(m.z), "=r"(m.w) : "r"(shared_address(row)) : "memory");
  return m;
}

// multiply_add adds A (16×16) times B (16×8) to C. Lane 4g+t holds
//   a: the words at A[g][2t], A[g+8][2t], A[g][2t+8] and A[g+8][2t+8], along rows;
//   b: the words at B[2t][g] and B[2t+8][g], along columns;
//   c: C[g][2t], C[g][2t+1], C[g+8][2t] and C[g+8][2t+1].
__device__ __forceinline__ void multiply_add(float (&c)[4], uint4 a, unsigned b0, unsigned b1) {
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1));
}
