#include "core/parse.hpp"
#include "input/sections/sections.hpp"

namespace fabricsim {
namespace {

const Keys<GpuSpec>& gpu_keys() {
  const auto efficiency =
      takes::share().only_if([](double share) { return share > 0; }, "must be above zero");
  static const Keys<GpuSpec> keys{
      {"preset", takes::choice(gpu_presets()).form, "Start from this GPU; keys beside it override"},
      {"flops", &GpuSpec::flops, flop_rate(), "The dense peak in BF16"},
      {"fp8_flops", &GpuSpec::fp8_flops, flop_rate(), "The dense peak in FP8"},
      {"memory", &GpuSpec::memory, takes::size(), "All of it"},
      {"memory_bandwidth", &GpuSpec::memory_bandwidth, takes::rate(), "Its peak"},
      {"matmul_efficiency", &GpuSpec::matmul_efficiency, efficiency,
       "The share of the peak that a large matrix multiply reaches"},
  };
  return keys;
}

GpuSpec read_gpu(const Section& given) {
  const Takes<GpuSpec> preset = takes::choice(gpu_presets());
  if (given.is_scalar()) return preset.read(given);
  if (given["preset"]) return gpu_keys().read(given, preset.read(given["preset"]));
  const GpuSpec gpu = gpu_keys().read(given);
  for (const char* key : {"flops", "memory", "memory_bandwidth"}) {
    if (!given[key]) given[key].fail("missing; give it, or a preset such as h100");
  }
  return gpu;
}

}  // namespace

Takes<double> flop_rate() {
  return takes::number(parse_flops, {"400TFLOP/s"})
      .only_if([](double flops) { return flops >= 1e6; },
               "found {}; give a rate with its unit, such as 400TFLOP/s");
}

Takes<GpuSpec> gpu_section() {
  return {Form::either({takes::choice(gpu_presets()).form, gpu_keys().form()}), read_gpu};
}

}  // namespace fabricsim
