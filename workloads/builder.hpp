#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "collectives/layout.hpp"
#include "sim/messages/unicast_message.hpp"
#include "workloads/job.hpp"
#include "workloads/schedules.hpp"

namespace fabricsim {

struct Surveyor;

/// How a group runs a collective or a transfer.
struct CollectivePlan {
  Pattern pattern;
  Request request;
  std::string algorithm;  ///< Never `auto`; empty for a transfer
  std::string protocol;   ///< Empty under ideal costs
  Duration latency;       ///< Of one stage under the library's costs: its longest wait and path
  std::uint32_t steps = 0;
  Doubt doubt;     ///< With a profile
  Duration drain;  ///< See LibraryRun
};

/// Builds the workload of any kind of job. Equal groups get one index, and equal collectives on
/// equal layouts one schedule and one pattern, which lets the engine replay them.
class WorkloadBuilder {
 public:
  /// What the arguments refer to must outlive it.
  WorkloadBuilder(const Cluster& cluster, std::span<const GpuId> placement)
      : cluster_(cluster), placement_(placement) {}

  [[nodiscard]] std::uint32_t group(const std::vector<JobRank>& ranks);
  /// Valid until the next call.
  [[nodiscard]] const Layout& layout(std::uint32_t group) { return layouts_[layout_index(group)]; }

  /// Throws the KeyError that plan() would, without making a schedule.
  void check(const Request& request, std::span<const std::uint32_t> groups);
  /// One plan for each of the groups, which run the request side by side as the next ops, by the
  /// user's `own` schedule if there is one. Plans live as long as the builder.
  [[nodiscard]] std::vector<const CollectivePlan*> plan(
      Request request, std::span<const std::uint32_t> groups,
      const std::shared_ptr<const Schedule>& own = nullptr);
  /// Each rank of a group's first half sends `size` to its counterpart in the second.
  [[nodiscard]] std::vector<const CollectivePlan*> plan_transfer(
      std::span<const std::uint32_t> groups, Bytes size);
  /// One plan for several groups' ranks in a row, in place of one for each. Null unless they run
  /// alike and with no barrier. The caller keeps it for as long as it uses the builder.
  [[nodiscard]] std::shared_ptr<const CollectivePlan> side_by_side(
      std::span<const CollectivePlan* const> plans) const;

  /// The index for Op::pattern. The op must pay, as compute, the latency that `batching` drops.
  [[nodiscard]] std::uint32_t pattern(const CollectivePlan& plan, Batching batching = {});
  /// For routing the plan's messages before any op runs them.
  [[nodiscard]] BoundOp bind(const CollectivePlan& plan, std::uint32_t group) const {
    return {.pattern = &plan.pattern, .members = workload_.groups[group]};
  }

  /// Returns its index.
  std::uint32_t add(Op op);
  [[nodiscard]] Workload& workload() { return workload_; }
  /// Moves what has been built into the job.
  void finish(Job& job);

 private:
  std::uint32_t layout_index(std::uint32_t group);
  [[nodiscard]] std::vector<GpuId> gpus_of(std::uint32_t group) const;
  std::shared_ptr<const ByteMatrix> shared_matrix(const std::shared_ptr<const ByteMatrix>& matrix);
  CollectivePlan make_plan(Request request, std::uint32_t group,
                           const std::shared_ptr<const Schedule>& own);

  Cluster cluster_;
  std::span<const GpuId> placement_;
  Workload workload_;
  Warnings warnings_;
  Duration longest_drain_;
  std::vector<Doubt> doubts_;           ///< By pattern
  std::shared_ptr<Surveyor> surveyor_;  ///< Made when first needed
  std::map<std::vector<JobRank>, std::uint32_t> group_indices_;
  std::vector<std::optional<std::uint32_t>> layout_of_group_;
  std::vector<Layout> layouts_;
  std::map<Layout, std::uint32_t> layout_indices_;
  std::vector<std::shared_ptr<const ByteMatrix>> matrices_;
  /// By request, own schedule and layout; or, as the library's costs follow real paths, by group.
  std::map<std::tuple<Request, const Schedule*, std::uint32_t>, CollectivePlan> plans_;
  std::map<std::pair<std::size_t, Bytes>, std::shared_ptr<const Schedule>>
      transfers_;  ///< By ranks and size
  std::map<std::pair<const CollectivePlan*, Batching>, std::uint32_t> patterns_;
};

}  // namespace fabricsim
