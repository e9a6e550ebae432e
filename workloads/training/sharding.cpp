#include "workloads/training/sharding.hpp"

#include <algorithm>

namespace fabricsim {
namespace {

/// FP32 weights, and Adam's two moments.
constexpr Bytes optimizer_bytes = 12_B;

/// Of the replicas that share a copy, only some hold the same experts.
std::uint32_t expert_shards(const TrainingSpec& spec) {
  return spec.cp() * std::max(spec.dp_shard.value_or(spec.dp()) / spec.ep_over_dp(), 1U);
}

/// Each group's members in blocks of `size`, or else those that have the same place in their block.
RankGroups split_groups(const RankGroups& groups, std::size_t size, bool across_blocks) {
  RankGroups parts;
  for (const std::vector<JobRank>& group : groups) {
    const std::size_t first = parts.size();
    parts.resize(first + (across_blocks ? size : group.size() / size));
    for (std::size_t member = 0; member < group.size(); ++member) {
      parts[first + (across_blocks ? member % size : member / size)].push_back(group[member]);
    }
  }
  return parts;
}

}  // namespace

double kept_parameters(const TrainingSpec& spec, LocalParameters held, Sharding from) {
  if (spec.sharding < from) return held.all();
  return held.dense / spec.shards() + held.experts / expert_shards(spec);
}

GpuMemory model_state(const TrainingSpec& spec, LocalParameters held) {
  return {.weights = bytes_per_value * kept_parameters(spec, held, Sharding::zero3),
          .gradients = Bytes(spec.gradient_bytes) * kept_parameters(spec, held, Sharding::fsdp),
          .optimizer = optimizer_bytes * kept_parameters(spec, held, Sharding::zero1)};
}

ShardingTraffic sharding_traffic(const TrainingSpec& spec, const RankGrid& grid) {
  ShardingTraffic traffic;
  const auto add = [&](double parameters, const RankGroups& holders, std::size_t shards) {
    if (parameters <= 0) return;
    if (spec.sharding == Sharding::none) shards = 1;
    const Bytes gradients = Bytes(spec.gradient_bytes) * parameters;
    if (shards > 1) {
      const RankGroups copies = split_groups(holders, shards, false);
      traffic.weights.push_back({Collective::allgather, bytes_per_value * parameters, copies});
      traffic.gradients.push_back({Collective::reducescatter, gradients, copies});
    }
    if (shards < holders.front().size()) {
      traffic.sums.push_back({Collective::allreduce, gradients / static_cast<double>(shards),
                              split_groups(holders, shards, true)});
    }
  };
  using enum Parallelism;
  const double experts = spec.ep() > 1 ? spec.model.expert_parameters() : 0;
  const double parts = 1.0 * spec.tp() * spec.pp();
  add((spec.model.parameters - experts) / parts, grid.groups({cp, ep, dp}), spec.shards());
  add(experts / spec.ep_over_dp() / parts, grid.groups({cp, dp}), expert_shards(spec));
  return traffic;
}

}  // namespace fabricsim
