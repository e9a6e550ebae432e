#include "workloads/trace/cast.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/format.hpp"
#include "core/lists.hpp"
#include "core/names.hpp"
#include "core/text.hpp"

namespace fabricsim::traces {
namespace {

/// The step between a group's members, if all ranks fall into groups of that shape; or else 0.
std::uint32_t stride_of(const std::vector<Rank>& members, std::uint32_t world) {
  if (members.size() < 2) return 1;
  const std::uint32_t stride = members[1] - members[0];
  for (std::size_t place = 2; place < members.size(); ++place) {
    if (members[place] - members[place - 1] != stride) return 0;
  }
  const std::size_t span = stride * members.size();
  return world % span == 0 && members[0] % span < stride ? stride : 0;
}

/// By the descriptions that PyTorch's DeviceMesh and Megatron give their groups.
std::optional<bool> is_described_as_data_parallel(const ProcessGroup& group, bool has_replicas) {
  if (group.data_parallel) return group.data_parallel;
  const std::string words = "_" + lower_case(group.description) + "_";
  if (contains(words, "_shard_", "_intra_")) return !has_replicas;
  if (contains(words, "data_parallel", "_dp_", "_fsdp_", "_ddp_", "_replicate_", "_inter_"))
    return true;
  if (contains(words, "_parallel", "embedding", "_tp_", "_pp_", "_cp_", "_ep_")) return false;
  return std::nullopt;
}

}  // namespace

Cast::Cast(const TraceSpec& spec, std::uint32_t ranks)
    : spec_(spec), replay_(*spec.replay), recording_(replay_.recording), ranks_(ranks) {
  choose_widening_groups();
  if (ranks == recording_.world) return;
  bool only_data_parallel = true;
  bool any_widens = false;
  for (const Exchange& exchange : replay_.exchanges) {
    const bool widens = exchange.group != no_index && widens_[exchange.group];
    any_widens = any_widens || widens;
    only_data_parallel =
        only_data_parallel && widens && replay_.groups[exchange.group].members.empty();
  }
  if (!any_widens && recording_.format != Format::simai && recording_.job_ranks) {
    const std::string names = joined(replay_.groups, ", ", [](const ProcessGroup& group) {
      return group.name.empty() ? "" : in_quotes(group.name);
    });
    throw KeyError(
        "trace.ranks",
        fmt::format("the trace shows no data-parallel group to widen beyond its {} ranks",
                    grouped(recording_.world)),
        names.empty() ? "leave ranks out"
                      : "list those that are in trace.data_parallel, out of " + names);
  }
  const std::uint32_t unit = (only_data_parallel ? 1 : recording_.world) * recording_.stages;
  if (ranks % unit == 0) return;
  throw KeyError("trace.ranks",
                 fmt::format("{} ranks are not whole copies of the {} that the trace's groups span",
                             grouped(ranks), grouped(unit)),
                 "give a multiple of that");
}

void Cast::choose_widening_groups() {
  const std::vector<ProcessGroup>& groups = replay_.groups;
  for (const std::string& name : spec_.data_parallel) {
    if (std::ranges::count(groups, name, &ProcessGroup::name) > 0) continue;
    throw KeyError("trace.data_parallel",
                   "no collective of the step is in group " + in_quotes(name));
  }
  const bool has_replicas = std::ranges::any_of(groups, [](const ProcessGroup& group) {
    return contains(lower_case(group.description), "replicate", "inter_");
  });
  const bool has_pipeline = std::ranges::any_of(recording_.ranks, [](const RankTrace& own) {
    return std::ranges::any_of(own.communications, is_transfer, &Communication::operation);
  });
  for (const ProcessGroup& group : groups) {
    // Without a pipeline, data parallelism is by custom the outermost dimension.
    const std::size_t span = stride_of(group.members, recording_.world) * group.members.size();
    const bool outermost = !recording_.job_ranks ||
                           (!has_pipeline && (group.members.empty() || span == recording_.world));
    widens_.push_back(spec_.data_parallel.empty()
                          ? is_described_as_data_parallel(group, has_replicas).value_or(outermost)
                          : std::ranges::count(spec_.data_parallel, group.name) > 0);
  }
}

Rank Cast::source_of(Rank rank) const {
  const auto above = std::ranges::upper_bound(recording_.ranks, rank, {}, &RankTrace::rank);
  return (above == recording_.ranks.begin() ? above : std::prev(above))->rank;
}

/// The group, and those of its shape that have no recorded rank and play one of its members.
std::vector<std::vector<Rank>> Cast::groups_in_world(const ProcessGroup& group) const {
  const std::uint32_t world = recording_.world;
  if (group.members.empty()) return {mapped(first_ranks(world), &JobRank::number)};
  std::vector<std::vector<Rank>> found = {group.members};
  const std::uint32_t stride = stride_of(group.members, world);
  if (stride == 0 || recording_.ranks.size() == world) return found;
  for (Rank first = 0; first < world; ++first) {
    if (first % (stride * group.members.size()) >= stride) continue;
    if (!std::ranges::binary_search(group.members, source_of(first))) continue;
    auto other = mapped(group.members, [&](Rank rank) { return rank - group.members[0] + first; });
    if (std::ranges::none_of(other, [&](Rank rank) { return source_of(rank) == rank; }))
      found.push_back(std::move(other));
  }
  std::ranges::sort(found);
  return found;
}

std::vector<std::vector<JobRank>> Cast::groups_of(const Exchange& exchange) const {
  const std::uint32_t world = recording_.world;
  std::vector<std::vector<JobRank>> groups;
  if (exchange.group == no_index) {
    const Rank sender = recording_.ranks[exchange.parts[0].trace].rank;
    const Rank receiver = recording_.ranks[exchange.parts[1].trace].rank;
    groups.resize(2);
    for (Rank from = 0; from < ranks_; ++from) {
      const Rank to = from % world + receiver - sender;  // Past `world` if it would be negative
      if (to >= world || source_of(from % world) != sender || source_of(to) != receiver) continue;
      groups[0].emplace_back(from);
      groups[1].emplace_back(from + receiver - sender);
    }
    groups[0].insert(groups[0].end(), groups[1].begin(), groups[1].end());
    groups.pop_back();
    return groups;
  }
  const std::uint32_t span = widens_[exchange.group] ? ranks_ / recording_.stages : world;
  const std::vector<std::vector<Rank>> shapes = groups_in_world(replay_.groups[exchange.group]);
  for (Rank first = 0; first < ranks_; first += span) {
    for (const std::vector<Rank>& members : shapes) {
      std::vector<JobRank>& group = groups.emplace_back();
      for (Rank copy = 0; copy < span; copy += world) {
        for (const Rank member : members) {
          if (copy + member < span) group.emplace_back(first + copy + member);
        }
      }
    }
  }
  return groups;
}

Warnings Cast::warnings() const {
  constexpr std::size_t most_named = 4;
  Warnings warnings;
  const auto assume = [&](std::string message) {
    warnings.push_back({"trace-assumed", std::move(message)});
  };
  const std::size_t recorded = recording_.ranks.size();
  if (recorded < recording_.world && recording_.format != Format::simai) {
    assume(fmt::format("{} for all {}{}",
                       recorded == 1 ? fmt::format("rank {} stands", recording_.ranks[0].rank)
                                     : fmt::format("{} recorded ranks stand", grouped(recorded)),
                       grouped(recording_.world),
                       spec_.recorded_times ? "" : ", so any wait for slower ranks is left out"));
  }
  if (replay_.exchanges.empty()) return warnings;
  if (!recording_.job_ranks) {
    if (spec_.ranks || spec_.all_ranks) return warnings;
    assume(fmt::format(
        "the trace does not give the job's size, so {} ranks play it; set trace.ranks to choose",
        grouped(ranks_)));
  } else if (ranks_ != *recording_.job_ranks) {
    std::set<std::string> names;
    for (std::size_t group = 0; group < widens_.size(); ++group) {
      const std::string& name = replay_.groups[group].name;
      if (widens_[group] && !name.empty() && names.size() < most_named)
        names.insert(in_quotes(name));
    }
    assume(fmt::format(
        "the job of {} ranks runs on {} as data parallelism{}: each rank keeps its compute and "
        "each collective its whole buffer",
        grouped(*recording_.job_ranks), grouped(ranks_),
        names.empty()
            ? ""
            : (names.size() > 1 ? ", in groups such as " : ", in group ") + joined(names, ", ")));
    constexpr Bytes scalars = 64_KiB;  // Losses and norms
    const Bytes widened = sum_of(replay_.exchanges, [&](const Exchange& each) {
      return each.group != no_index && widens_[each.group] ? each.size.value_or(scalars) : Bytes();
    });
    if (widened < scalars) {
      warnings.push_back(
          {"not-replayed",
           fmt::format("the groups that widen carry only {} a step, so the time lacks any exchange "
                       "of gradients; profile a job with at least two data-parallel replicas",
                       to_text(widened))});
    }
  }
  return warnings;
}

}  // namespace fabricsim::traces
