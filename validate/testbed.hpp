#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "fabrics/placement.hpp"
#include "fabrics/spec.hpp"
#include "input/section.hpp"
#include "validate/measurement.hpp"
#include "workloads/nccl/group.hpp"
#include "workloads/time_range.hpp"

namespace fabricsim {

class Study;

struct Prediction {
  Duration time;
  std::string algorithm;  ///< Empty between two ends
  std::string protocol;   ///< Empty unless the library chose
  std::optional<TimeRange> range;
};

/// A scenario's hardware, rebuilt for the nodes and GPUs that each measurement used.
class Testbed {
 public:
  /// Throws InputError if the study's points differ in more than their workloads and sizes.
  explicit Testbed(const Study& study);
  /// One of several to compare, at a point's `root`. Unless a log needs more nodes its fabric keeps
  /// its size, as one with failures must, so that all are wired alike.
  explicit Testbed(Section root);

  /// The scenario's own, or the defaults.
  [[nodiscard]] const Profile& profile() const { return profile_; }
  [[nodiscard]] const Section& root() const { return root_; }
  [[nodiscard]] std::uint32_t gpus_per_node() const { return spec_.node.gpus; }
  /// The scenario's algorithm, unless that is auto or it gives none.
  [[nodiscard]] const std::optional<std::string>& named_algorithm() const { return algorithm_; }
  [[nodiscard]] bool named_algorithm_runs(const Measurement& table) const;

  /// Throws InputError, naming the table's file, if the scenario's nodes cannot have run it.
  void check(const Measurement& table);

  /// A collective as `run` simulates it under `auto`, or a message between two ends.
  [[nodiscard]] Prediction predict(const Measurement& table, Bytes size, const Profile& profile);
  /// The same under the named algorithm.
  [[nodiscard]] Prediction simulate_named(const Measurement& table, Bytes size,
                                          const Profile& profile);
  [[nodiscard]] Duration time_pair(const Measurement& table, Bytes size, const Costs& costs) const;
  [[nodiscard]] NcclGroup& group(const Measurement& table);

  /// The least time in which any of the library's algorithms could finish, at nominal rates.
  [[nodiscard]] Duration least_time(const Measurement& table, Bytes size);
  /// Those that the table's traffic crossed, if the library ran it as `profile` has it.
  [[nodiscard]] std::set<std::string> tiers_used(const Measurement& table, const Profile& profile);

 private:
  /// Where a table's ranks sit.
  struct Seating {
    std::uint32_t nodes;
    PlacementSpec placement;
  };

  /// The fabric and the GPUs of the tables of one shape.
  struct Site {
    std::unique_ptr<Fabric> fabric;
    std::vector<GpuId> gpus;
    std::optional<Surveyor> surveyor;
  };

  [[nodiscard]] Prediction simulate_as(const std::string& algorithm, const Measurement& table,
                                       Bytes size, const Profile& profile) const;
  [[nodiscard]] Seating seating_of(const Measurement& table) const;
  [[nodiscard]] FabricSpec spec_for(std::uint32_t nodes) const;

  Section root_;
  FabricSpec spec_;
  Profile profile_;
  TimingOptions model_;
  std::optional<std::string> algorithm_;
  bool may_shrink_ = false;
  std::map<std::tuple<std::uint32_t, std::uint32_t>, Site> sites_;
  std::map<std::tuple<Collective, std::uint32_t, std::uint32_t>, NcclGroup> groups_;
};

/// Whether a swept key tells clusters apart. The others are replaced by what each log ran.
[[nodiscard]] bool describes_cluster(const std::string& key);

/// A warning if the table is faster than the scenario's links allow.
[[nodiscard]] Warnings find_impossible(Testbed& testbed, const Measurement& table);

}  // namespace fabricsim
