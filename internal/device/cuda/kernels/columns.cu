// The middle step of a filter: each column of the rows' spectra is padded,
// transformed, multiplied by its gains, transformed back and cropped, without
// leaving shared memory. gains is [column][r][group], in the last pass's terms.

extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS)
filter_columns(float2* spectra, const float* gains, const float4* twiddles) {
  constexpr unsigned PER_ITEM = SPECTRUM_PITCH / LINES;
  unsigned item = blockIdx.x / PER_ITEM, first_column = blockIdx.x % PER_ITEM * LINES;
  spectra += 2 * ((uint64)item * ((USED + 1) / 2) * SPECTRUM_PITCH + first_column);
  auto at = [&](const Group<0>& g, int r) -> float2& {
    auto offset = [](unsigned y) { return y / 2 * (2 * SPECTRUM_PITCH) + y % 2; };
    constexpr unsigned STRIDE = Group<0>::STRIDE;
    float2* column = spectra + 2 * g.line;
    return STRIDE % 2 == 0 ? (column + offset(g.first))[offset(r * STRIDE)] : column[offset(g.position(r))];
  };

  each_group<0, true>([&](Group<0>& g) {
    UNROLL for (int r = 0; r < Group<0>::R; r++) g.v[r] = in_image(g, r) ? at(g, r) : make_float2(0.f, 0.f);
    g.forward(twiddles), g.store();
  });
  forward_passes<1, PASSES - 1>(twiddles);
  typedef Group<PASSES - 1> Last;
  each_group<PASSES - 1>([&](Last& g) {
    const float* gain = gains + (uint64)(first_column + g.line) * LENGTH + g.index;
    g.load(), g.forward(twiddles);
    UNROLL for (int r = 0; r < Last::R; r++) g.v[r] = __ldg(gain + r * Last::PER_LINE) * g.v[r];
    g.inverse(twiddles), g.store();
  });
  inverse_passes<1, PASSES - 1>(twiddles);
  each_group<0, true>([&](Group<0>& g) {
    g.load(), g.inverse(twiddles);
    UNROLL for (int r = 0; r < Group<0>::R; r++)
      if (in_image(g, r)) at(g, r) = g.v[r];
  });
}
