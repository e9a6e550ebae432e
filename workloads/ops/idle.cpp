#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "collectives/algorithms/token_router.hpp"
#include "core/format.hpp"
#include "workloads/idle_gpus.hpp"
#include "workloads/ops/groups.hpp"

namespace fabricsim {
namespace {

struct Idleness {
  std::vector<bool> idle;  ///< By member; empty if none is
  std::string why;
};

Idleness idleness_in(const OpSpec& op, std::uint32_t ranks) {
  const Request& request = *op.request;
  const auto all_since = [&](std::string why) {
    return Idleness{std::vector(ranks, true), std::move(why)};
  };
  if (ranks == 1 && op.groups && op.groups->axis) {
    return all_since(fmt::format("will send nothing, being alone along axis {}", *op.groups->axis));
  }
  if (request.collective == Collective::sendrecv && !op.schedule && ranks > 1 &&
      request.shift > 0 && request.shift % ranks == 0) {
    return all_since(
        fmt::format("will send nothing: a shift of {} among {} ranks leads each back to itself",
                    grouped(request.shift), grouped(ranks)));
  }
  if (request.collective == Collective::moe && request.moe.experts < ranks) {
    Idleness found =
        all_since(fmt::format("will hold no expert and be sent no token, since a group of {} has "
                              "only {} experts; use more experts, or smaller groups",
                              grouped(ranks), grouped(request.moe.experts)));
    const ExpertHomes homes(request.moe.experts, flat_layout(ranks));
    for (const Rank rank : homes.rank_of) found.idle[rank] = false;
    return found;
  }
  if (!request.matrix || ranks == 1) return {};
  Idleness found =
      all_since("will neither send nor receive, having empty rows and columns in the matrix");
  for (Rank from = 0; from < ranks; ++from) {
    for (Rank to = 0; to < ranks; ++to) {
      if (from != to && request.matrix->at(from, to) > Bytes())
        found.idle[from] = found.idle[to] = false;
    }
  }
  return found;
}

}  // namespace

std::optional<Warning> idle_members(const OpSpec& op, const Workload& workload,
                                    std::span<const std::uint32_t> groups,
                                    std::span<const GpuId> placement) {
  std::vector<GpuId> gpus;
  std::size_t total = 0;
  std::string why;
  for (const std::uint32_t group : groups) {
    const std::vector<JobRank>& members = workload.groups[group];
    const Idleness found = idleness_in(op, static_cast<std::uint32_t>(members.size()));
    total += members.size();
    if (why.empty()) why = found.why;
    for (Rank member = 0; member < found.idle.size(); ++member) {
      if (found.idle[member]) gpus.push_back(placement[members[member]]);
    }
  }
  if (gpus.empty()) return std::nullopt;
  return idle_gpus_warning(std::move(gpus), total, why);
}

}  // namespace fabricsim
