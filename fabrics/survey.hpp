#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/units.hpp"

namespace fabricsim {

/// A place where a cluster is cabled unlike the rest of it.
struct CablingFault {
  std::string_view kind;  ///< "missing-cable", "slow-cable", "miswired-rail" or "loop"
  std::string part;       ///< A host, switch or link
  std::string problem;
  std::string cost;
  Bandwidth lost;  ///< The nominal rate, one way, that jobs lose by it
};

/// What the file of an imported fabric holds.
struct Survey {
  std::uint64_t hosts = 0;  ///< With a name, and whether or not they are simulated
  std::uint64_t switches = 0;
  std::uint64_t cables = 0;
  std::vector<std::string> left_out;  ///< Hosts
  std::vector<CablingFault> faults;
};

}  // namespace fabricsim
