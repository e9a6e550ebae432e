#include "workloads/training/grid.hpp"

namespace fabricsim {

RankGrid::RankGrid(const TrainingSpec& spec) : extents_(spec.degrees) {
  extents_[Parallelism::ep] = spec.ep_over_dp();
  extents_[Parallelism::dp] /= spec.ep_over_dp();
  if (!spec.reduces_each_microbatch()) pipelines_ = extents_[Parallelism::dp];
  for (const Parallelism axis : spec.order) {
    strides_[axis] = ranks_;
    ranks_ *= extents_[axis];
  }
}

RankGroups RankGrid::stage_groups() const {
  RankGroups stage_groups(std::size_t{pipelines_} * extents_[Parallelism::pp]);
  for (const JobRank rank : first_ranks(ranks_)) stage_groups[stage_group_of(rank)].push_back(rank);
  return stage_groups;
}

RankGroups RankGrid::groups(const std::vector<Parallelism>& axes) const {
  RankGroups groups;
  std::vector<std::size_t> group_led_by(ranks_);
  for (const JobRank rank : first_ranks(ranks_)) {
    std::uint32_t first = rank.number();
    for (const Parallelism axis : axes) first -= place(rank, axis) * strides_[axis];
    if (first == rank.number()) {
      group_led_by[rank] = groups.size();
      groups.emplace_back();
    }
    groups[group_led_by[first]].push_back(rank);
  }
  return groups;
}

}  // namespace fabricsim
