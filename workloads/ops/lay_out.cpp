#include <algorithm>
#include <numeric>
#include <set>
#include <unordered_map>

#include <fmt/format.h>

#include "collectives/algorithms.hpp"
#include "workloads/ops/plan.hpp"

namespace fabricsim {
namespace {

void note_name(std::vector<std::string>& names, const std::string& name) {
  if (!name.empty() && std::ranges::count(names, name) == 0) names.push_back(name);
}

class OpsLayout {
 public:
  OpsLayout(const OpsSpec& spec, std::span<const PlacedOp> placed, WorkloadBuilder& builder,
            Job& job)
      : spec_(spec), placed_(placed), builder_(builder), workload_(builder.workload()), job_(job) {}

  void add_all() {
    const std::vector<std::uint32_t> streams = number_streams(spec_);
    for (std::uint32_t index = 0; index < spec_.ops.size(); ++index) add(index, streams[index]);
    for (std::uint32_t index = 0; index < spec_.ops.size(); ++index) {
      for (const std::uint32_t earlier : spec_.ops[index].after) wait_wholly(index, earlier);
      for (const std::uint32_t earlier : spec_.ops[index].after_local) wait_locally(index, earlier);
    }
    const std::optional<Request>& first = spec_.ops[0].request;
    job_.collective = spec_.ops.size() == 1 && first ? name_of(first->collective) : "ops";
    job_.algorithm = fmt::format("{}", fmt::join(algorithms_, "+"));
    job_.inter_node = fmt::format("{}", fmt::join(inter_nodes_, "+"));
    job_.plan = std::move(plan_);
  }

 private:
  using Groups = std::vector<std::uint32_t>;
  /// For each group of one op, the positions of the groups of another that it shares ranks with.
  using Overlaps = std::vector<std::set<std::uint32_t>>;

  [[nodiscard]] const Groups& groups_in(std::uint32_t index) const {
    return *placed_[index].groups;
  }

  /// By group; none for compute.
  std::vector<const CollectivePlan*> plans_of(std::uint32_t index) {
    const OpSpec& op = spec_.ops[index];
    const Groups& groups = groups_in(index);
    if (op.transfer) return builder_.plan_transfer(groups, op.transfer->size);
    if (!op.request) return {};
    return builder_.plan(*placed_[index].request, groups, op.schedule);
  }

  void add(std::uint32_t index, std::uint32_t stream) {
    const OpSpec& listed = spec_.ops[index];
    const Groups& groups = groups_in(index);
    const std::vector<const CollectivePlan*> plans = plans_of(index);
    firsts_.push_back(static_cast<std::uint32_t>(workload_.ops.size()));
    std::uint32_t steps = 0;
    for (std::size_t part = 0; part < groups.size(); ++part) {
      Op op{.group = groups[part],
            .stream = stream,
            .compute = listed.compute,
            .priority = static_cast<std::uint8_t>(listed.priority)};
      if (!plans.empty()) {
        op.pattern = pattern_of(*plans[part], groups[part]);
        steps = std::max(steps, plans[part]->steps);
      }
      append(std::move(op), listed.name);
    }
    job_.step_count += steps;
    if (listed.transfer) {
      job_.size += listed.transfer->size;
      job_.bus_size += listed.transfer->size;
    } else if (const std::optional<Request>& request = listed.request) {
      const Bytes size = nominal_size(*request);
      const auto ranks = static_cast<std::uint32_t>(workload_.groups[groups[0]].size());
      job_.size += size;
      job_.bus_size += size * bus_factor(request->collective, ranks);
      plan_.uneven |= request->matrix || request->collective == Collective::moe;
    }
  }

  std::uint32_t pattern_of(const CollectivePlan& made, std::uint32_t group) {
    const std::uint32_t pattern = builder_.pattern(made);
    if (pattern < plan_.requests.size()) return pattern;
    plan_.requests.push_back(made.request);
    if (!made.protocol.empty()) job_.protocol = made.protocol;
    note_name(algorithms_, made.algorithm);
    const std::string between = inter_node_of(made.request);
    if (!between.empty() && builder_.layout(group).nodes() > 1) note_name(inter_nodes_, between);
    return pattern;
  }

  std::uint32_t append(Op op, const std::string& name) {
    workload_.op_names.push_back(name);
    return builder_.add(std::move(op));
  }

  /// One empty op stands for many groups, which spares each waiting group an edge to each of them.
  std::uint32_t end_of(std::uint32_t index) {
    const Groups& groups = groups_in(index);
    if (groups.size() == 1) return firsts_[index];
    const auto [join, is_new] = joins_.try_emplace(index);
    if (is_new) {
      std::vector<std::uint32_t> parts(groups.size());
      std::iota(parts.begin(), parts.end(), firsts_[index]);
      join->second = append({.group = groups[0], .after = std::move(parts)}, spec_.ops[index].name);
    }
    return join->second;
  }

  void wait_wholly(std::uint32_t waiter, std::uint32_t awaited) {
    const std::uint32_t end = end_of(awaited);
    for (std::size_t part = 0; part < groups_in(waiter).size(); ++part) {
      workload_.ops[firsts_[waiter] + part].after.push_back(end);
    }
  }

  void wait_locally(std::uint32_t waiter, std::uint32_t awaited) {
    if (std::ranges::count(spec_.ops[waiter].after, awaited) > 0) return;
    const Overlaps& overlaps = overlaps_of(groups_in(waiter), groups_in(awaited));
    for (std::size_t part = 0; part < overlaps.size(); ++part) {
      for (const std::uint32_t other : overlaps[part]) {
        workload_.ops[firsts_[waiter] + part].after_local.push_back(firsts_[awaited] + other);
      }
    }
  }

  const Overlaps& overlaps_of(const Groups& groups, const Groups& others) {
    const auto [entry, is_new] = overlaps_.try_emplace({&groups, &others}, groups.size());
    if (!is_new) return entry->second;
    std::unordered_map<std::uint32_t, std::uint32_t> part_of_rank;
    for (std::uint32_t part = 0; part < others.size(); ++part) {
      for (const JobRank rank : workload_.groups[others[part]]) part_of_rank[rank.number()] = part;
    }
    for (std::size_t part = 0; part < groups.size(); ++part) {
      for (const JobRank rank : workload_.groups[groups[part]]) {
        const auto found = part_of_rank.find(rank.number());
        if (found != part_of_rank.end()) entry->second[part].insert(found->second);
      }
    }
    return entry->second;
  }

  const OpsSpec& spec_;
  std::span<const PlacedOp> placed_;
  WorkloadBuilder& builder_;
  Workload& workload_;
  Job& job_;
  OpsPlan plan_;
  std::vector<std::uint32_t> firsts_;             ///< By listed op: the op of its first group
  std::map<std::uint32_t, std::uint32_t> joins_;  ///< By listed op: ends when all its groups have
  std::map<std::pair<const Groups*, const Groups*>, Overlaps> overlaps_;
  std::vector<std::string> algorithms_;
  std::vector<std::string> inter_nodes_;
};

}  // namespace

void lay_out_ops(const OpsSpec& spec, std::span<const PlacedOp> placed, WorkloadBuilder builder,
                 Job& job) {
  OpsLayout(spec, placed, builder, job).add_all();
  builder.finish(job);
}

}  // namespace fabricsim
