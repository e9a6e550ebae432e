#include "workloads/ops/groups.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include <fmt/core.h>

#include "core/format.hpp"

namespace fabricsim {
namespace {

using Groups = std::vector<std::vector<JobRank>>;

std::vector<JobRank> listed_ranks(const RankList& list, std::size_t ranks,
                                  const std::string& field) {
  std::vector<JobRank> listed;
  for (const auto& [first, last] : list) {
    if (last.number() >= ranks) {
      throw KeyError(field, fmt::format("rank {} is not in the job", last.number()),
                     fmt::format("use 0 to {}", ranks - 1));
    }
    for (std::uint32_t rank = first.number(); rank <= last.number(); ++rank)
      listed.emplace_back(rank);
  }
  return listed;
}

/// The senders, and then their receivers.
std::vector<JobRank> transfer_ends(const TransferSpec& transfer, std::size_t ranks) {
  std::vector<JobRank> ends = listed_ranks(transfer.from, ranks, "transfer.from");
  const std::vector<JobRank> receivers = listed_ranks(transfer.to, ranks, "transfer.to");
  if (receivers.size() != ends.size()) {
    throw KeyError(
        "transfer.to",
        fmt::format("the senders number {} and the receivers {}", ends.size(), receivers.size()),
        "list one receiver for each sender, or use collective: broadcast");
  }
  ends.insert(ends.end(), receivers.begin(), receivers.end());
  std::vector<JobRank> sorted = ends;
  std::ranges::sort(sorted);
  if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end()) {
    throw KeyError("transfer.to", fmt::format("rank {} both sends and receives", twice->number()),
                   "use two transfers, or collective: sendrecv");
  }
  return ends;
}

Groups strided_groups(const OpSpec& op, const std::vector<JobRank>& members) {
  const std::size_t stride = op.groups->stride;
  const std::size_t span = op.groups->size * stride;
  if (members.size() % span != 0) {
    throw KeyError("groups",
                   fmt::format("size {} times stride {} does not divide the {} ranks",
                               op.groups->size, stride, grouped(members.size())),
                   "for groups of unequal size, list their members in workload.ops");
  }
  Groups groups(members.size() / op.groups->size);
  for (std::size_t index = 0; index < members.size(); ++index) {
    groups[index / span * stride + index % stride].push_back(members[index]);
  }
  return groups;
}

Groups axis_groups(const OpSpec& op, const std::vector<JobRank>& members, const FabricShape& shape,
                   std::span<const GpuId> placement) {
  const std::vector<std::uint32_t>& dims = shape.torus_dims;
  const std::uint32_t axis = *op.groups->axis;
  if (dims.empty()) throw KeyError("groups.axis", "only a torus has axes", "use size and stride");
  if (axis >= dims.size()) {
    throw KeyError("groups.axis", fmt::format("the torus has no axis {}", axis),
                   fmt::format("use 0 to {}", dims.size() - 1));
  }
  const std::uint32_t stride =
      std::accumulate(dims.begin() + axis + 1, dims.end(), 1U, std::multiplies());
  std::map<GpuId, std::vector<JobRank>> lines;
  for (const JobRank rank : members) {
    const GpuId gpu = placement[rank];
    lines[gpu - gpu / stride % dims[axis] * stride].push_back(rank);
  }
  Groups groups;
  for (auto& line : lines) groups.push_back(std::move(line.second));
  return groups;
}

}  // namespace

std::vector<JobRank> members_of(const OpSpec& op, std::size_t ranks) {
  if (op.transfer) return transfer_ends(*op.transfer, ranks);
  const RankList all = {{JobRank(0), JobRank(static_cast<std::uint32_t>(ranks - 1))}};
  return listed_ranks(op.members.empty() ? all : op.members, ranks, "members");
}

Groups groups_of(const OpSpec& op, const FabricShape& shape, std::span<const GpuId> placement) {
  std::vector<JobRank> members = members_of(op, placement.size());
  if (op.transfer) {
    Groups pairs(members.size() / 2);
    for (std::size_t pair = 0; pair < pairs.size(); ++pair)
      pairs[pair] = {members[pair], members[pair + pairs.size()]};
    return pairs;
  }
  if (!op.groups) return {std::move(members)};
  return op.groups->axis ? axis_groups(op, members, shape, placement) : strided_groups(op, members);
}

}  // namespace fabricsim
