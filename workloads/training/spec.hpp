#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "collectives/request.hpp"
#include "core/ids.hpp"
#include "core/units.hpp"
#include "workloads/training/gpu.hpp"
#include "workloads/training/model.hpp"

namespace fabricsim {

/// The dimensions of a layout: tensor, context, expert, pipeline and data parallelism.
enum class Parallelism : std::uint8_t { tp, cp, ep, pp, dp };

/// In the default order, innermost first.
inline constexpr std::array<Parallelism, 5> parallelisms = {
    Parallelism::tp, Parallelism::cp, Parallelism::ep, Parallelism::pp, Parallelism::dp};
inline constexpr std::array<std::string_view, 5> parallelism_names = {"tp", "cp", "ep", "pp", "dp"};

[[nodiscard]] constexpr std::string_view name_of(Parallelism dimension) {
  return parallelism_names[static_cast<std::size_t>(dimension)];
}

template <class T>
struct ByParallelism {
  std::array<T, parallelisms.size()> values{};

  T& operator[](Parallelism dimension) { return values[static_cast<std::size_t>(dimension)]; }
  const T& operator[](Parallelism dimension) const {
    return values[static_cast<std::size_t>(dimension)];
  }
};

/// Weights, activations and their gradients travel as BF16.
inline constexpr Bytes bytes_per_value = 2_B;

/// Each shards more than the one before: the optimizer's state, the gradients, the weights. `fsdp`
/// is `zero2` with one reduction of the gradients in a step.
enum class Sharding : std::uint8_t { none, zero1, fsdp, zero2, zero3 };
enum class Recompute : std::uint8_t { none, selective, full };
enum class Attention : std::uint8_t { flash, standard };
enum class Precision : std::uint8_t { bf16, fp16, fp8 };
enum class PipelineSchedule : std::uint8_t { one_f_one_b, gpipe, zero_bubble, dualpipe };

struct Straggler {
  Rank rank = 0;
  double slowdown = 1;  ///< Its compute takes this many times as long
};

/// A dimension's algorithm.
struct AlgorithmChoice {
  std::string name;
  bool inherited = false;  ///< From the workload's `algorithm`, which errors then blame
};

struct StepPlan;

/// The kind of workload that is one training step.
struct TrainingSpec {
  using Plan = StepPlan;

  ModelShape model;
  /// Experts are spread over `ep` of the `dp` replicas, so `ep` adds no GPUs.
  ByParallelism<std::uint32_t> degrees = {{1, 1, 1, 1, 1}};
  bool fills_fabric = false;  ///< `dp` is to be the largest that the fabric and the batch allow
  std::array<Parallelism, 5> order = parallelisms;
  std::uint32_t sequence = 1;      ///< Tokens
  std::uint32_t global_batch = 1;  ///< Sequences
  std::uint32_t microbatch = 1;    ///< Sequences
  std::uint32_t interleave = 1;    ///< Chunks of the model on each stage
  PipelineSchedule schedule = PipelineSchedule::one_f_one_b;
  std::optional<double> gpu_flops;  ///< If given, it stands for all the kernels
  std::optional<GpuSpec> gpu;
  std::optional<double>
      gpu_efficiency;  ///< The profile's: the kernels' planned time over their real one
  Precision precision = Precision::bf16;
  Attention attention = Attention::flash;
  Recompute recompute = Recompute::none;
  bool sequence_parallel = true;
  bool check_memory = true;
  Sharding sharding = Sharding::fsdp;
  double gradient_bytes = 4;
  ByParallelism<bool> overlap = {{false, false, false, false, true}};
  ByParallelism<AlgorithmChoice> algorithms;
  std::optional<Protocol> protocol;  ///< Of all its collectives
  double jitter = 0;
  std::vector<Straggler> stragglers;
  double serial_fraction = 0;

  [[nodiscard]] std::uint32_t tp() const { return degrees[Parallelism::tp]; }
  [[nodiscard]] std::uint32_t cp() const { return degrees[Parallelism::cp]; }
  [[nodiscard]] std::uint32_t ep() const { return degrees[Parallelism::ep]; }
  [[nodiscard]] std::uint32_t pp() const { return degrees[Parallelism::pp]; }
  [[nodiscard]] std::uint32_t dp() const { return degrees[Parallelism::dp]; }

  /// Real, since a layout that has not been checked may be of any size.
  [[nodiscard]] double gpus_per_replica() const { return static_cast<double>(tp()) * cp() * pp(); }
  [[nodiscard]] double gpus() const { return gpus_per_replica() * dp(); }
  [[nodiscard]] double tokens() const { return static_cast<double>(global_batch) * sequence; }
  [[nodiscard]] std::uint32_t microbatches() const { return global_batch / dp() / microbatch; }

  [[nodiscard]] std::uint32_t model_copies() const {
    return schedule == PipelineSchedule::dualpipe ? 2 : 1;
  }
  /// A pipeline would send the gradients too often, so there ZeRO-2 puts them off, as Llama 3 did.
  [[nodiscard]] bool reduces_each_microbatch() const {
    return dp() * cp() > 1 &&
           (sharding == Sharding::zero3 || (sharding == Sharding::zero2 && pp() == 1));
  }

  [[nodiscard]] double layers_per_chunk() const {
    return static_cast<double>(model.layers) / pp() / interleave;
  }
  /// Of the fullest chunk. With `gpu_flops` all chunks do an equal share of the work, in the
  /// nearest whole number of layers.
  [[nodiscard]] std::uint32_t whole_layers() const {
    const std::uint32_t depth = pp() * interleave;
    return gpu_flops ? (2 * model.layers + depth) / (2 * depth)
                     : (model.layers + depth - 1) / depth;
  }
  /// The model's layers that one of those stands for.
  [[nodiscard]] double layer_weight() const {
    return gpu_flops ? layers_per_chunk() / whole_layers() : 1;
  }

  /// Of one microbatch, in one tensor-parallel group.
  [[nodiscard]] double local_tokens() const { return 1.0 * microbatch * sequence / cp(); }
  /// The parts into which the tokens are split between matrix multiplies.
  [[nodiscard]] double sequence_shards() const { return sequence_parallel ? tp() : 1; }
  [[nodiscard]] double local_heads() const {
    constexpr std::uint32_t usual_head = 128;
    return 1.0 * model.heads.value_or(std::max(model.query_hidden / usual_head, 1U)) / tp();
  }
  /// Forward, for one token in one layer, without the masked half.
  [[nodiscard]] double attention_flops() const {
    return sequence * (model.query_hidden + model.value_hidden());
  }
  /// The inner width that one token meets in the mean layer.
  [[nodiscard]] double active_ffn_hidden() const {
    if (!model.moe) return model.ffn_hidden;
    const ExpertShape& moe = *model.moe;
    return (1.0 * moe.layers * (moe.top_k + moe.shared) * moe.hidden +
            1.0 * (model.layers - moe.layers) * model.ffn_hidden) /
           model.layers;
  }
};

/// A step's first account is for its compute, and the others are the dimensions'.
[[nodiscard]] constexpr std::uint32_t account_of(Parallelism dimension) {
  return 1 + static_cast<std::uint32_t>(dimension);
}

/// The time that a collective would take on links of unlimited rate.
struct CollectiveWaits {
  Duration start_up;  ///< Paid as part of Op::compute
  Duration in_steps;
};

/// What it takes to explain the outcome of a step's workload.
struct StepPlan {
  TrainingSpec spec;  ///< With `dp` and the order settled
  bool approximate = false;
  Duration steady_time;  ///< If messages were free and no rank were slow
  Duration free_time;    ///< If messages were free
  std::map<std::pair<std::uint32_t, std::uint32_t>, CollectiveWaits> waits;  ///< By pattern, group
};

}  // namespace fabricsim
