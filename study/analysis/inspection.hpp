#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "fabrics/survey.hpp"
#include "fabrics/topology.hpp"
#include "study/study.hpp"

namespace fabricsim {

/// How a message between two ranks travels at time zero.
struct TracedPath {
  struct Link {
    std::string name;
    std::string tier;
    double fraction = 1;
    Bandwidth rate;
  };
  struct Flow {
    std::uint32_t leg = 0;
    double share = 1;
    Duration latency;
    std::vector<Link> links;
  };

  Rank source = 0;
  Rank destination = 0;
  GpuId source_gpu = 0;
  GpuId destination_gpu = 0;
  bool reachable = true;
  std::uint32_t hops = 0;
  std::vector<Flow> flows;
};

/// What `inspect` says about one design.
struct Inspection {
  std::string variant;
  Params params;
  Inventory inventory;
  Bandwidth bisection;
  std::uint32_t diameter = 0;
  Warnings warnings;
  std::optional<TracedPath> path;
  std::optional<Survey> survey;  ///< Of an imported fabric
};

[[nodiscard]] Inspection inspect(const Topology& fabric);

/// The options of `inspect`. Each may be empty.
struct InspectRequest {
  std::string variant;
  std::vector<std::string> path;  ///< Two ranks
  std::string dot;
  std::string graphml;
  std::string simgrid;
  std::string hostfile;

  [[nodiscard]] bool writes_files() const {
    return !(dot.empty() && graphml.empty() && simgrid.empty() && hostfile.empty());
  }
};

/// One for each of the study's distinct fabrics. Writes the files asked for.
[[nodiscard]] std::vector<Inspection> inspect_study(const Study& study,
                                                    const InspectRequest& request);

}  // namespace fabricsim
