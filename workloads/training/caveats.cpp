#include "workloads/training/caveats.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include <fmt/core.h>

#include "core/format.hpp"
#include "workloads/training/layers.hpp"
#include "workloads/training/memory.hpp"

namespace fabricsim {
namespace {

Warnings caveats_at_one_rate(const TrainingSpec& spec, double flops) {
  Warnings warnings;
  if (!fits_in_memory(spec)) {
    const auto [problem, remedy] = memory_shortfall(spec);
    warnings.push_back({std::string(out_of_memory_warning), problem + "; " + remedy});
  }
  if (spec.gpu && flops > std::max(spec.gpu->flops, spec.gpu->fp8_flops)) {
    warnings.push_back({"above-peak", "gpu_flops is above the peak of the node's GPU"});
  }
  if (spec.host_time != TrainingSpec().host_time || spec.host_time_per_shard > Duration()) {
    warnings.push_back({"ignored-setting", "the host's time has no effect with gpu_flops"});
  }
  return warnings;
}

/// Published counts leave the embeddings out or in.
bool parameters_match_shapes(const ModelShape& model) {
  constexpr double most_apart = 1.25;
  const double counted = count_parameters(model, false);
  const double in_layers = counted - model.embeddings() * model.embedding_parameters();
  return model.parameters <= most_apart * counted && model.parameters >= in_layers / most_apart;
}

/// Gradients that are reduced once in a step may have to be kept whole until then.
bool fits_with_whole_gradients(TrainingSpec spec) {
  const bool put_off = spec.sharding >= Sharding::fsdp && !spec.reduces_each_microbatch();
  if (!put_off || spec.microbatches() == 1) return true;
  spec.sharding = Sharding::zero1;
  return fits_in_memory(spec);
}

}  // namespace

Warnings efficiency_warnings(double gpu_efficiency) {
  if (gpu_efficiency >= 0.5 && gpu_efficiency <= 1.25) return {};
  return {{"implausible-fit",
           fmt::format("gpu_efficiency is {:.2f}, so the scenario that was fitted may not describe "
                       "the job or its network; all of that is put down to compute",
                       gpu_efficiency)}};
}

Warnings caveats_of(const TrainingSpec& spec) {
  if (spec.gpu_flops) return caveats_at_one_rate(spec, *spec.gpu_flops);
  Warnings warnings = efficiency_warnings(spec.gpu_efficiency.value_or(1));
  const auto warn_if = [&](bool applies, const char* code, std::string message) {
    if (applies) warnings.push_back({code, std::move(message)});
  };
  warn_if(!spec.gpu_efficiency, "unfitted-compute",
          "compute is timed from the GPU's kernels; well-tuned jobs take within 10% of that, and "
          "many others up to twice as long; calibrate --step fits yours");
  warn_if(time_kernels(spec).host_stretch > 1, "host-bound",
          "the host takes longer to issue a layer than the GPU to run it, so compute rests on "
          "training.host_time; set it to 0 for CUDA graphs, or raise microbatch");
  constexpr std::uint32_t most_shards_checked = 128;
  warn_if(spec.sharding == Sharding::zero3 && spec.shards() > most_shards_checked &&
              spec.host_time_per_shard == Duration(),
          "many-shards",
          "ZeRO-3 matches published runs on up to 128 shards; on more, DeepSpeed's took up to four "
          "times as long, which training.host_time_per_shard: 130us reproduces");
  warn_if(!fits_with_whole_gradients(spec), "whole-gradients",
          "it fits only if gradients stay sharded between microbatches, which takes more traffic "
          "than is timed; check it with sharding: zero1 or zero3");
  warn_if(
      !parameters_match_shapes(spec.model), "unlike-parameters",
      fmt::format("the model's shapes give {} parameters, which set its compute and memory, but "
                  "its dp traffic is that of {}",
                  grouped(count_parameters(spec.model, false)), grouped(spec.model.parameters)));
  return warnings;
}

}  // namespace fabricsim
