#pragma once

#include <memory>
#include <vector>

#include "fabrics/fabric.hpp"

namespace fabricsim {

/// A fabric that is only its links' rates and a list of routes. A message from GPU g by NIC n takes
/// routes[g][n], whatever its destination.
[[nodiscard]] std::unique_ptr<Fabric> make_listed_fabric(std::vector<Bandwidth> rates,
                                                         std::vector<std::vector<Route>> routes);

}  // namespace fabricsim
