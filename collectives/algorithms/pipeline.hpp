#pragma once

#include <cstdint>
#include <memory>

#include "collectives/algorithms.hpp"

namespace fabricsim {

/// A rank at the other end of a tree's edge, and how a message travels there.
struct TreeEdge {
  Rank rank = 0;
  NicIndex nic = any_nic;
  Reach reach = Reach::whole_path;
};

/// One spanning tree of the ranks per lane.
class Forest {
 public:
  virtual ~Forest() = default;

  [[nodiscard]] virtual std::uint32_t lane_count() const = 0;
  [[nodiscard]] virtual double share(std::uint32_t lane) const = 0;
  /// The greatest depth in any lane.
  [[nodiscard]] virtual std::uint32_t height() const = 0;

  [[nodiscard]] virtual std::uint32_t depth(std::uint32_t lane, Rank rank) const = 0;
  /// For a rank of depth above 0.
  [[nodiscard]] virtual TreeEdge parent(std::uint32_t lane, Rank rank) const = 0;
  [[nodiscard]] virtual std::uint32_t child_count(std::uint32_t lane, Rank rank) const = 0;
  [[nodiscard]] virtual TreeEdge child(std::uint32_t lane, Rank rank,
                                       std::uint32_t index) const = 0;
};

/// Streams chunks up the trees (reduce), down them (broadcast) or both (all-reduce), one edge a
/// step.
[[nodiscard]] SchedulePtr make_pipeline(const Request& request, std::uint32_t ranks,
                                        std::unique_ptr<const Forest> forest);

/// An all-reduce in one pipeline: each node's switch adds, and a double tree joins the nodes.
[[nodiscard]] SchedulePtr make_nvls_tree(const Request& request, const Layout& layout);

}  // namespace fabricsim
