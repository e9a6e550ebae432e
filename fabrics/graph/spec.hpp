#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/warnings.hpp"
#include "fabrics/spec.hpp"

namespace fabricsim {

extern const FabricType graph_type;

/// GPUs are named gpu0, gpu1 and so on.
struct GraphSpec {
  struct Link {
    std::string from;
    std::string to;
    LinkSpec link;
    std::uint32_t count = 1;
  };

  std::vector<std::string> switches;
  std::vector<Link> links;
};

/// Routes take the fewest links, whatever their rates. This warns where the shortest paths between
/// two GPUs differ and `routing` cannot tell, and where a longer path is faster than them all.
[[nodiscard]] Warnings path_warnings(const Wiring& wiring, std::uint32_t gpus, Routing routing);

}  // namespace fabricsim
