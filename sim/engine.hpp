#pragma once

#include <span>
#include <string_view>

namespace fabricsim {

struct Outcome;
struct Simulation;

/// One way to run a simulation: a row of engines().
struct Engine {
  /// Bytes for each item, with room for vectors that have just doubled.
  struct MemoryPrices {
    double link;
    double flow;
    double hop;
  };

  std::string_view name;
  /// Puts a Transport under a WorkloadRun. `expected_messages` scales the progress.
  Outcome (*run)(const Simulation& simulation, double expected_messages);
  MemoryPrices memory;
  bool takes_shortcuts = false;
  bool needs_own_process = false;  ///< It leaves things behind in SimGrid's one engine

  static const Engine fast;
  static const Engine stock;
  static const Engine packet;
};

/// The default comes first.
[[nodiscard]] std::span<const Engine> engines();
/// Throws InputError if there is none.
[[nodiscard]] Engine engine_named(std::string_view name);

}  // namespace fabricsim
