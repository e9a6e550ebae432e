#include "workloads/training/memory.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include <fmt/core.h>

#include "core/format.hpp"
#include "core/lists.hpp"
#include "workloads/training/layers.hpp"
#include "workloads/training/passes.hpp"

namespace fabricsim {
namespace {

/// FP32 weights, and Adam's two moments.
constexpr Bytes optimizer_bytes = 12_B;

/// What a layer keeps of one microbatch for its backward pass (Korthikanti et al., arXiv
/// 2205.05198). Models without a gated MLP are taken to keep two masks of dropout.
Bytes layer_activations(const TrainingSpec& spec, Recompute recompute) {
  const ModelShape& model = spec.model;
  const double whole = spec.local_tokens() * model.hidden / spec.sequence_shards();
  if (recompute == Recompute::full) return bytes_per_value * whole;
  Bytes split =
      bytes_per_value * (model.query_hidden + 2.0 * model.kv_hidden + model.value_hidden() +
                         model.mlp_matrices() * spec.active_ffn_hidden());
  if (recompute == Recompute::none && spec.attention == Attention::standard) {
    split += 5_B * spec.local_heads() * spec.tp() * spec.sequence;
  }
  return (model.gated_mlp ? 8_B : 10_B) * whole + split * spec.local_tokens() / spec.tp();
}

/// The logits, and their copy in FP32.
Bytes head_activations(const TrainingSpec& spec) {
  return (4_B * spec.model.hidden + 6_B * spec.model.vocabulary) * spec.local_tokens() / spec.tp();
}

GpuMemory model_state(const TrainingSpec& spec, LocalParameters held) {
  const double all = held.dense + held.experts;
  const auto kept = [&](Sharding from) {
    return spec.sharding >= from ? own_shard(spec, held) : all;
  };
  GpuMemory memory{.weights = bytes_per_value * kept(Sharding::zero3),
                   .gradients = Bytes(spec.gradient_bytes) * kept(Sharding::fsdp),
                   .optimizer = optimizer_bytes * kept(Sharding::zero1)};
  if (spec.sharding == Sharding::zero3 && spec.dp() * spec.cp() > 1) {
    // The layer at work, and the one being fetched.
    const LocalParameters layer = layer_parameters(spec);
    memory.weights += 2 * bytes_per_value * (layer.dense + layer.experts);
  }
  return memory;
}

GpuMemory stage_memory(const TrainingSpec& spec, const PipelineShape& pipeline,
                       const std::vector<double>& layers, std::uint32_t stage) {
  const std::size_t last = layers.size() - 1;
  const LocalParameters layer = layer_parameters(spec);
  LocalParameters held;
  for (std::uint32_t chunk = 0; chunk < pipeline.chunks; ++chunk) {
    const std::size_t position = pipeline.position_of({stage, chunk});
    const double ends = (position == 0 ? 1 : 0) + (position == last ? 1 : 0);
    held.dense +=
        layers[position] * layer.dense + ends * spec.model.embedding_parameters() / spec.tp();
    held.experts += layers[position] * layer.experts;
  }
  GpuMemory memory = model_state(spec, held);

  const Bytes per_layer = layer_activations(spec, spec.recompute);
  Bytes kept;
  for (const ChunkPass& pass : passes_of_stage(pipeline, stage)) {
    if (pass.kind == PassKind::inputs) continue;
    const std::size_t position = pipeline.position_of(pass);
    const Bytes own =
        layers[position] * per_layer + (position == last ? head_activations(spec) : 0_B);
    kept += pass.kind == PassKind::forward ? own : -1 * own;
    memory.activations = std::max(memory.activations, kept);
  }
  // One layer is whole again while it is recomputed.
  memory.activations += layer_activations(spec, Recompute::none) - per_layer;
  return memory;
}

/// Makes a change that saves memory, and names it; or names nothing if it does not apply.
using Saving = std::string (*)(TrainingSpec&);

/// From the one that usually costs least time.
const std::array<Saving, 7> savings = {
    [](TrainingSpec& spec) -> std::string {
      if (spec.sharding != Sharding::none) return "";
      spec.sharding = Sharding::zero1;
      return "sharding: zero1";
    },
    [](TrainingSpec& spec) -> std::string {
      if (spec.recompute != Recompute::none || spec.attention == Attention::flash) return "";
      spec.recompute = Recompute::selective;
      return "recompute: selective";
    },
    [](TrainingSpec& spec) -> std::string {
      if (spec.microbatch % 2 != 0) return "";
      return fmt::format("microbatch: {}", spec.microbatch /= 2);
    },
    [](TrainingSpec& spec) -> std::string {
      return std::exchange(spec.recompute, Recompute::full) == Recompute::full ? ""
                                                                               : "recompute: full";
    },
    [](TrainingSpec& spec) -> std::string {
      if (spec.dp() * spec.cp() == 1 || spec.sharding == Sharding::zero3) return "";
      spec.sharding = Sharding::zero3;
      return "sharding: zero3";
    },
    [](TrainingSpec& spec) -> std::string {
      constexpr std::uint32_t usual_node = 8;
      const std::uint32_t tp = 2 * spec.tp();
      if (tp > usual_node || spec.model.heads.value_or(tp) % tp != 0) return "";
      return fmt::format("tp: {}", spec.degrees[Parallelism::tp] = tp);
    },
    [](TrainingSpec& spec) -> std::string {
      const std::uint32_t pp = 2 * spec.pp();
      const bool in_rounds = spec.interleave > 1 || spec.schedule == PipelineSchedule::dualpipe;
      if (pp * spec.interleave > spec.model.layers ||
          (in_rounds && spec.microbatches() % (2 * pp) != 0))
        return "";
      return fmt::format("pp: {}", spec.degrees[Parallelism::pp] = pp);
    },
};

/// One kind of change if that is enough, and otherwise each kind on top of those before.
std::string least_change(const TrainingSpec& spec) {
  for (const bool combined : {false, true}) {
    TrainingSpec changed = spec;
    std::vector<std::string> changes;
    for (const Saving save : savings) {
      if (!combined) std::tie(changed, changes) = std::pair(spec, std::vector<std::string>());
      const std::size_t earlier = changes.size();
      for (std::string change; !(change = save(changed)).empty();) {
        changes.resize(earlier);
        changes.push_back(change);
        if (!fits_in_memory(changed)) continue;
        const bool larger = changed.gpus() > spec.gpus();
        return "it would fit with " + joined(changes, ", ") +
               (larger ? fmt::format(", on {} GPUs", grouped(changed.gpus())) : "");
      }
    }
  }
  return "no change of sharding, microbatch, recompute, tp up to 8 or pp would make it fit";
}

}  // namespace

GpuMemory peak_memory(const TrainingSpec& spec) {
  std::vector<double> layers;
  for (const std::uint32_t whole : layers_by_position(spec))
    layers.push_back(whole * spec.layer_weight());
  const PipelineShape pipeline = pipeline_of(spec);
  GpuMemory fullest;
  for (std::uint32_t stage = 0; stage < spec.pp(); ++stage) {
    const GpuMemory memory = stage_memory(spec, pipeline, layers, stage);
    if (memory.total() > fullest.total()) fullest = memory;
  }
  return fullest;
}

bool fits_in_memory(const TrainingSpec& spec) {
  return !spec.gpu || !spec.check_memory || peak_memory(spec).total() <= spec.gpu->memory;
}

MemoryShortfall memory_shortfall(const TrainingSpec& spec) {
  const GpuMemory peak = peak_memory(spec);
  return {
      fmt::format("the fullest GPU needs {} and has {}: {} of weights, {} of gradients, {} of "
                  "optimizer state and {} of activations",
                  to_text(peak.total()), to_text(spec.gpu.value().memory), to_text(peak.weights),
                  to_text(peak.gradients), to_text(peak.optimizer), to_text(peak.activations)),
      least_change(spec)};
}

}  // namespace fabricsim
