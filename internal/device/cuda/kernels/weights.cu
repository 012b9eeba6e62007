// Kernels that run over a layer's weights.

// pack writes the weights of the layer (stencil, in, out) as the left factors of
// convolve: [group][16 inputs][b][a][tile][lane][4 words]. The rows of a tile are
// shuffled so that each lane's outputs are adjacent channels. With adjoint, the
// source is the layer whose adjoint this is.
extern "C" __global__ void pack(unsigned* dst, const float* weights, int stencil, int in, int out, int tiles, int adjoint) {
  int side = stencil == Same ? 3 : 1, cell_in = stencil == Down ? 4 * in : in;
  int index = thread_index(), rest = index;
  if (2 * index >= (stencil == Same ? 9 : 4) * in * out) return;
  auto digit = [&](int base) {
    int value = rest % base;
    rest /= base;
    return value;
  };
  int word = digit(4), lane = digit(32), m = digit(tiles), a = digit(side), b = digit(side), chunk = digit(cell_in / 16);
  int words = words_per_lane(tiles);
  int k = 16 * chunk + word / 2 * 8 + lane % 4 * 2;
  int n = 16 * (rest * tiles + m / words * words) + 2 * (lane / 4 * words + m % words) + word % 2;
  int tap = stencil == Down ? k / in : stencil == Up ? n / out : adjoint ? 8 - 3 * a - b : 3 * a + b;
  int in_stride = adjoint ? 1 : out, out_stride = adjoint ? in : 1;
  const float* first = weights + tap * in * out + k % in * in_stride + n % out * out_stride;
  dst[index] = to_word(first[0], first[in_stride]);
}

// sum_gradients adds up the partial sums of weight_gradient, in a fixed order.
// A block takes 64 results, four to a thread, and shares the splits among 16 threads.
extern "C" __global__ void sum_gradients(float* d_weights, float* d_bias, const float* partials,
                                         int stencil, int in, int out, int splits) {
  typedef Vector<float, 4> Four;
  __shared__ Four shares[16][16];
  int weights = (stencil == Same ? 9 : 4) * in * out, copies = stencil == Up ? 4 : 1;
  int column = threadIdx.x % 16, share = threadIdx.x / 16, index = 64 * blockIdx.x + 4 * column;
  bool is_bias = index >= weights;
  int source = index;
  if (stencil == Up && !is_bias) source = (index / out % in * 4 + index / (in * out)) * out + index % out;

  Four sum = {};
  if (index < weights + out)
    for (int copy = 0; copy < (is_bias ? copies : 1); copy++)
#pragma unroll 8
      for (int split = share; split < splits; split += 16) {
        Four term = *(const Four*)(partials + split * (weights + copies * out) + source + copy * out);
        UNROLL for (int i = 0; i < 4; i++) sum.at[i] += term.at[i];
      }
  shares[share][column] = sum;
  __syncthreads();

  index = 64 * blockIdx.x + threadIdx.x;
  if (threadIdx.x >= 64 || index >= weights + out) return;
  float total = 0;
  for (int s = 0; s < 16; s++) total += shares[s][threadIdx.x / 4].at[threadIdx.x % 4];
  if (index < weights) d_weights[index] = total;
  else if (d_bias) d_bias[index - weights] = total;
}

struct AdamSettings {
  float gradient_scale, clip, beta1, beta2, epsilon;
};

extern "C" __global__ void adam(float* weights, const float* gradient, float* mean, float* square, float* average,
                                const float* squared_norm, const float* rate, const float* average_rate,
                                AdamSettings h, uint64 count) {
  uint64 i = thread_index();
  if (i >= count || !isfinite(*squared_norm)) return;
  float g = gradient[i] * (h.gradient_scale * fminf(1.f, h.clip / (h.gradient_scale * sqrtf(*squared_norm))));
  float m = mean[i] + (1.f - h.beta1) * (g - mean[i]), s = square[i] + (1.f - h.beta2) * (g * g - square[i]);
  float w = weights[i] - *rate * m / (sqrtf(s) + h.epsilon);
  average[i] += *average_rate * (w - average[i]);
  weights[i] = w, mean[i] = m, square[i] = s;
}
