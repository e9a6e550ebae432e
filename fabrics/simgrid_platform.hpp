#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "fabrics/fabric.hpp"

namespace fabricsim {

/// A platform lists a route for each pair.
inline constexpr std::size_t most_platform_gpus = 1024;

/// The XML of a SimGrid platform with a host "gpuN" for each of `gpus`, and the routes that the
/// fabric gives them at time zero. Throws Refusal for a routing that a platform cannot express.
[[nodiscard]] std::string to_simgrid_platform(const Fabric& fabric, std::span<const GpuId> gpus,
                                              std::uint64_t seed);

}  // namespace fabricsim
