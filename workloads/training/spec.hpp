#pragma once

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

/// The routed experts of a mixture-of-experts model.
struct ExpertShape {
  std::uint32_t experts = 1;  ///< In each layer that has any
  std::uint32_t top_k = 1;
  std::uint32_t layers = 1;
  std::uint32_t node_limit = 0;  ///< 0 for none
  double dispatch_bytes = 2;     ///< Per value
  double combine_bytes = 2;
};

/// What a transformer's traffic and compute depend on.
struct ModelShape {
  std::string name = "custom";
  std::uint32_t layers = 1;
  std::uint32_t hidden = 1;
  std::optional<std::uint32_t> heads;
  std::uint32_t kv_hidden = 1;  ///< The width of a token's keys, and that of its values
  double parameters = 0;
  double active_parameters = 0;  ///< Those that one token meets
  std::optional<std::uint32_t> sequence;
  std::optional<ExpertShape> moe;

  /// A token skips all but top_k of the routed experts, and nothing else.
  [[nodiscard]] double expert_parameters() const {
    if (!moe) return 0;
    return (parameters - active_parameters) / (1 - static_cast<double>(moe->top_k) / moe->experts);
  }
};

enum class Sharding : std::uint8_t { fsdp, none };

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
  double gpu_flops = 1;
  Sharding sharding = Sharding::fsdp;
  double gradient_bytes = 4;
  bool overlap = true;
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

  /// Chunks share the layers evenly, so a chunk's share need not be whole.
  [[nodiscard]] double layers_per_chunk() const {
    return static_cast<double>(model.layers) / pp() / interleave;
  }
  /// The nearest whole number of equal layers, in which a chunk does that share of the work.
  [[nodiscard]] std::uint32_t whole_layers() const {
    return (2 * model.layers + pp() * interleave) / (2 * pp() * interleave);
  }

  /// What one replica would compute if it had the whole batch.
  [[nodiscard]] Duration replica_time() const {
    return Duration(6 * model.active_parameters * tokens() / gpus_per_replica() / gpu_flops);
  }
  [[nodiscard]] Duration serial_time() const { return serial_fraction * replica_time(); }
  [[nodiscard]] Duration compute_time() const { return (replica_time() - serial_time()) / dp(); }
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
