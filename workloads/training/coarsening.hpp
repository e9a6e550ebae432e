#pragma once

#include <cstdint>
#include <vector>

#include "workloads/training/exchanges.hpp"

namespace fabricsim {

/// How coarsely a step is simulated. The bytes on each link stay the same.
struct Coarsening {
  /// A pass runs each kind of a layer's collectives once for so many layers together.
  std::uint32_t layers_at_once = 1;
  bool merges_exactly = false;  ///< That changes no time
  /// By exchange: how many of a stage's identical steps go as one.
  std::vector<std::uint32_t> steps_at_once;
  /// Those that are simulated, rising from 0, and stand for the rest. Empty for all.
  std::vector<std::uint32_t> pipelines;
  double work = 0;  ///< Roughly the messages to simulate; of a first one, in its check too

  [[nodiscard]] bool is_exact() const;
  [[nodiscard]] bool is_only_of_dp(const StepExchanges& step) const;
  /// Everything that is coarse becomes that many times finer, or exact.
  [[nodiscard]] Coarsening finer(std::uint32_t times) const;
};

/// How far off a ring in so many rounds may be, as a share of its time. Contention differs, since
/// its flows last longer and pause longer. Over seeded random steps the worst was under twice this.
[[nodiscard]] inline double ring_error(std::uint32_t rounds) { return 0.2 / rounds; }

/// Roughly the messages that a step may take to simulate before it is coarsened: a few seconds'
/// worth.
inline constexpr double most_exact_work = 3e6;

/// A chunk's layers, unless every microbatch reduces its gradients.
[[nodiscard]] std::uint32_t most_layers_at_once(const TrainingSpec& spec);

/// Exact, unless that would take more than `most_work`, and more than the coarse runs.
[[nodiscard]] Coarsening first_coarsening(const TrainingSpec& spec, const PlannedStep& planned,
                                          double most_work);

/// Roughly the ops that the step would have.
[[nodiscard]] double count_ops(const TrainingSpec& spec, const StepExchanges& step,
                               const Coarsening& coarsening);

}  // namespace fabricsim
