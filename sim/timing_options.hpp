#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/units.hpp"

namespace fabricsim {

/// When a rank starts a lane's next step.
enum class Sync : std::uint8_t {
  rank,     ///< When its own sends and receives of that step are over
  barrier,  ///< When the step is over for all ranks and lanes
  receipt,  ///< When its receives are over; messages on one connection then drain in turn
};

enum class Relay : std::uint8_t { pipelined, serial };

/// What collectives pay for: the links alone, or also the library that drives them.
enum class CostModel : std::uint8_t { ideal, library };
inline constexpr std::array<std::string_view, 2> cost_model_names = {"ideal", "library"};

/// The scenario's `model` section.
struct TimingOptions {
  Duration overhead;  ///< Per message
  Sync sync = Sync::rank;
  Relay relay = Relay::pipelined;
  double tolerance = 0.005;  ///< Share of the run's time that shortcuts may spend; 0 forbids any
  std::uint64_t seed = 1;
  /// How fast a GPU adds what it has received; unlimited if unset.
  std::optional<Bandwidth> reduce_rate;
  /// From a link going down until the messages that it carried take another path.
  Duration reroute_delay;
  std::optional<CostModel> costs;  ///< Unset: as the workload and the profile suggest
};

}  // namespace fabricsim
