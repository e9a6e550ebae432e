#include "workloads/trace/plan.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include <fmt/core.h>

#include "collectives/algorithms.hpp"
#include "core/format.hpp"
#include "core/lists.hpp"
#include "workloads/builder.hpp"
#include "workloads/trace/cast.hpp"

namespace fabricsim {
namespace traces {
namespace {

std::vector<GpuId> place_trace(const TraceSpec& spec, PlacementSpec placement,
                               const Cluster& cluster) {
  if (!spec.replay) throw Refusal("a stored study does not keep its trace; run its scenario");
  const Recording& recording = spec.replay->recording;
  placement.ranks = spec.ranks || spec.all_ranks ? spec.ranks : recording.job_ranks;
  try {
    return place_ranks(placement, cluster.fabric.shape(), cluster.model.seed);
  } catch (const KeyError& error) {
    if (error.field() != "ranks") throw;
    throw KeyError("trace", "its " + error.problem(), "enlarge the fabric, or lower trace.ranks");
  }
}

Collective collective_of(Operation operation) {
  return operation == Operation::barrier ? Collective::allreduce
                                         : static_cast<Collective>(operation);
}

/// A trace on its GPUs, with each exchange's groups. Making one checks it.
class PlacedTrace {
 public:
  PlacedTrace(const TraceSpec& spec, const PlacementSpec& placement, const Cluster& cluster)
      : spec_(spec),
        gpus_(place_trace(spec, placement, cluster)),
        replay_(*spec.replay),
        cast_(spec, static_cast<std::uint32_t>(gpus_.size())),
        builder_(cluster, gpus_) {
    std::ignore = builder_.group(first_ranks(gpus_.size()));  // Results take the job's size from it
    if (spec.recorded_times) check_recorded_times();
    std::map<std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>, std::uint32_t> known;
    for (const Exchange& exchange : replay_.exchanges) {
      const auto [entry, is_new] = known.try_emplace(
          {exchange.group, exchange.parts.front().trace, exchange.parts.back().trace},
          casts_.size());
      cast_of_.push_back(entry->second);
      if (!is_new) continue;
      casts_.push_back(mapped(cast_.groups_of(exchange),
                              [&](const auto& ranks) { return builder_.group(ranks); }));
    }
    choose_candidates();
  }

  [[nodiscard]] const std::vector<GpuId>& gpus() const { return gpus_; }
  [[nodiscard]] const std::vector<Request>& candidates() const { return candidates_; }
  [[nodiscard]] const WorkloadBuilder& builder() const { return builder_; }
  [[nodiscard]] const std::vector<std::uint32_t>& groups_of(std::uint32_t exchange) const {
    return casts_[cast_of_[exchange]];
  }
  [[nodiscard]] std::uint32_t cast_of(std::uint32_t exchange) const { return cast_of_[exchange]; }

  [[nodiscard]] bool is_simulated(std::uint32_t exchange) const {
    return !spec_.recorded_times && replay_.exchanges[exchange].size;
  }
  /// Whether it is simulated and sends something, which a group of one rank does not.
  bool sends(std::uint32_t exchange) { return is_simulated(exchange) && group_size(exchange) > 1; }

  /// Whether it is an uneven all-to-all whose every rank has recorded all that it sends to each.
  bool has_matrix(std::uint32_t index) {
    const Exchange& exchange = replay_.exchanges[index];
    const std::size_t ranks = exchange.parts.size();
    const auto lists_all = [&](NodeId id) {
      const Communication& made = replay_.communication(id);
      return made.size && made.splits.size() == ranks;
    };
    return exchange.is_uneven && group_size(index) == ranks &&
           std::ranges::all_of(exchange.parts, lists_all);
  }

  /// A collective that `choice` has no form for takes its own default.
  Request request_of(std::uint32_t index, const Request& choice) {
    const Exchange& exchange = replay_.exchanges[index];
    Request request = choice;
    request.collective = collective_of(exchange.operation);
    request.size = *exchange.size;
    const Recording& recording = replay_.recording;
    if (exchange.operation == Operation::allgather && recording.format != Format::simai) {
      const std::size_t listed = replay_.groups[exchange.group].members.size();
      const std::size_t all = recording.job_ranks ? recording.world : group_size(index);
      request.size = request.size * static_cast<double>(listed > 0 ? listed : all);
    }
    request.matrix = matrix_of(index);
    if (request.matrix && request.algorithm == auto_algorithm) request.algorithm = "direct";
    const std::vector<std::string> forms = algorithms_for(request.collective);
    if (choice.algorithm != auto_algorithm && std::ranges::count(forms, choice.algorithm) == 0)
      request.algorithm = forms.front();
    const std::vector<std::string> inner = inter_node_algorithms(request.collective);
    if (std::ranges::count(inner, request.inter_node) == 0) request.inter_node.clear();
    return request;
  }

  Warnings warnings() {
    Warnings found = replay_.recording.warnings;
    add_warnings(found, cast_.warnings());
    if (spec_.recorded_times) return found;
    add_warnings(found, replay_.unsimulated);
    std::size_t sent = 0;
    std::size_t alone = 0;
    std::size_t evened = 0;
    for (std::uint32_t exchange = 0; exchange < replay_.exchanges.size(); ++exchange) {
      sent += sends(exchange) ? 1 : 0;
      alone += is_simulated(exchange) && !sends(exchange) ? 1 : 0;
      evened +=
          sends(exchange) && replay_.exchanges[exchange].is_uneven && !has_matrix(exchange) ? 1 : 0;
    }
    if (evened > 0) {
      found.push_back(
          {"trace-assumed",
           fmt::format(
               "ranks send or receive unequal amounts in {} of the all-to-alls, which run as "
               "if each had the busiest one's buffer, in equal shares",
               grouped(evened))});
    }
    if (alone > 0) {
      found.push_back({"not-replayed", fmt::format("{} of the collectives are in a group of one "
                                                   "rank, and so send nothing",
                                                   grouped(alone))});
    }
    if (sent == 0) {
      found.push_back({"not-replayed",
                       "no communication is simulated, so the fabric has no effect on the time"});
    }
    return found;
  }

 private:
  std::size_t group_size(std::uint32_t exchange) {
    return builder_.workload().groups[groups_of(exchange)[0]].size();
  }

  std::shared_ptr<const ByteMatrix> matrix_of(std::uint32_t index) {
    if (!has_matrix(index)) return nullptr;
    const std::vector<NodeId>& parts = replay_.exchanges[index].parts;
    ByteMatrix matrix{static_cast<std::uint32_t>(parts.size())};
    for (const NodeId id : parts) {
      const Communication& made = replay_.communication(id);
      const std::vector<double> splits(made.splits.begin(), made.splits.end());
      const double all = std::max(sum_of(splits, std::identity()), 1.0);
      for (const double split : splits) matrix.cells.push_back(made.size.value() * (split / all));
    }
    return std::make_shared<ByteMatrix>(std::move(matrix));
  }

  void check_recorded_times() const {
    const auto is_timed = [](const Exchange& of) { return of.recorded > Duration(); };
    const Recording& recording = replay_.recording;
    if (!recording.has_dates() && std::ranges::none_of(replay_.exchanges, is_timed))
      throw KeyError("trace.collectives", "the trace records no times of collectives");
    if (gpus_.size() == recording.job_ranks.value_or(gpus_.size())) return;
    throw KeyError("trace.collectives", "the recorded times are those of the recorded job",
                   "leave ranks out, or simulate the collectives");
  }

  /// `best` tries each algorithm of each kind of collective, for all that it has a form for.
  void choose_candidates() {
    const Request& asked = spec_.request;
    std::map<std::pair<Operation, std::uint32_t>, std::uint32_t> kinds;
    for (std::uint32_t index = 0; index < replay_.exchanges.size(); ++index) {
      const Exchange& exchange = replay_.exchanges[index];
      if (sends(index) && exchange.group != no_index)
        kinds.try_emplace({exchange.operation, exchange.group}, index);
    }
    bool applies = asked.algorithm.empty() || asked.algorithm == auto_algorithm || kinds.empty();
    std::set<std::pair<std::string, std::string>> tried;
    for (const auto& [kind, index] : kinds) {
      Request request = request_of(index, asked);
      applies = applies || request.algorithm == asked.algorithm;
      if (asked.algorithm != best_algorithm) {
        builder_.check(request, groups_of(index));
        continue;
      }
      for (const Request& each :
           candidate_requests(request, builder_.layout(groups_of(index)[0]))) {
        if (tried.emplace(each.algorithm, each.inter_node).second && fits(each, kinds))
          candidates_.push_back(each);
      }
    }
    if (!candidates_.empty()) return;
    candidates_ = {asked};
    if (applies) return;
    const Collective first = collective_of(kinds.begin()->first.first);
    throw KeyError("algorithm", asked.algorithm + " has no form for any collective of the trace",
                   fmt::format("for its {}, use one of {}", name_of(first),
                               joined(algorithms_for(first), ", ")));
  }

  bool fits(const Request& choice, const auto& kinds) {
    try {
      for (const auto& [kind, index] : kinds)
        builder_.check(request_of(index, choice), groups_of(index));
      return true;
    } catch (const KeyError&) {
      return false;
    }
  }

  const TraceSpec& spec_;
  std::vector<GpuId> gpus_;
  const Replay& replay_;
  Cast cast_;
  WorkloadBuilder builder_;  ///< Holds only the groups; each job starts from a copy
  std::vector<std::vector<std::uint32_t>> casts_;  ///< Groups that run side by side
  std::vector<std::uint32_t> cast_of_;             ///< By exchange
  std::vector<Request> candidates_;
};

/// Makes an op of each milestone, and one of each lag that leads to it.
class ReplayLayout {
 public:
  ReplayLayout(const TraceSpec& spec, PlacedTrace& placed, const Request& choice)
      : replay_(*spec.replay), placed_(placed), choice_(choice), builder_(placed.builder()) {
    plan_ = {spec.replay, std::vector<std::uint32_t>(replay_.exchanges.size())};
  }

  Job lay_out() {
    double ops = 0;
    for (const auto& [after, exchange] : replay_.milestones) {
      const bool sends = exchange != no_index && placed_.sends(exchange);
      ops += static_cast<double>(after.size() + 2 + (sends ? runs_of(exchange).size() : 0));
    }
    check_op_count(ops, "the trace has", "use fewer ranks, or a shorter trace");
    for (const Milestone& milestone : replay_.milestones) ends_.push_back(add(milestone));
    job_.placement = placed_.gpus();
    // It tells one trace's work from another's, where runs are compared.
    job_.size = sum_of(replay_.recording.ranks[0].communications,
                       [](const Communication& made) { return made.size.value_or(Bytes()); });
    job_.plan = std::move(plan_);
    job_.algorithm = algorithms_.empty() ? "none" : joined(algorithms_, "+");
    job_.warnings = placed_.warnings();
    builder_.finish(job_);
    return std::move(job_);
  }

 private:
  struct Run {
    std::uint32_t pattern = 0;
    std::uint32_t group = 0;
    std::uint32_t steps = 0;
  };

  /// The ops of an exchange: one if its groups can go as one, or else one for each.
  const std::vector<Run>& runs_of(std::uint32_t index) {
    const Exchange& exchange = replay_.exchanges[index];
    std::vector<Run>& runs = runs_[{exchange.operation, placed_.cast_of(index), *exchange.size,
                                    placed_.has_matrix(index) ? index : no_index}];
    if (!runs.empty()) return runs;
    std::vector<std::uint32_t> groups = placed_.groups_of(index);
    std::vector<const CollectivePlan*> plans =
        exchange.group == no_index ? builder_.plan_transfer(groups, *exchange.size)
                                   : builder_.plan(placed_.request_of(index, choice_), groups);
    if (!plans[0]->algorithm.empty()) algorithms_.insert(plans[0]->algorithm);
    if (builder_.layout(groups[0]).nodes() > 1 && job_.inter_node.empty())
      job_.inter_node = inter_node_of(plans[0]->request);
    if (auto all = groups.size() > 1 ? builder_.side_by_side(plans) : nullptr) {
      std::vector<JobRank> ranks;
      for (const std::uint32_t group : groups) {
        const std::vector<JobRank>& members = builder_.workload().groups[group];
        ranks.insert(ranks.end(), members.begin(), members.end());
      }
      groups = {builder_.group(ranks)};
      plans = {fused_.emplace_back(std::move(all)).get()};
    }
    for (std::size_t part = 0; part < groups.size(); ++part)
      runs.push_back({builder_.pattern(*plans[part]), groups[part], plans[part]->steps});
    return runs;
  }

  std::uint32_t append(Op op, std::string_view name = "") {
    builder_.workload().op_names.emplace_back(name);
    return builder_.add(std::move(op));
  }

  /// Returns the op that ends with it.
  std::uint32_t add(const Milestone& milestone) {
    std::vector<std::uint32_t> after;
    for (const auto [earlier, lag] : milestone.after) {
      Op delay{.compute = lag};
      if (earlier != no_index) delay.after = {ends_[earlier]};
      if (lag > Duration()) {
        after.push_back(append(std::move(delay)));
      } else if (earlier != no_index) {
        after.push_back(ends_[earlier]);
      }
    }
    const std::uint32_t index = milestone.exchange;
    if (index == no_index) return append({.after = std::move(after)});
    const Exchange& exchange = replay_.exchanges[index];
    Op last{.compute = placed_.is_simulated(index) ? Duration() : exchange.recorded};
    if (!placed_.sends(index)) {
      last.after = std::move(after);
      return plan_.last_ops[index] = append(std::move(last));
    }
    const std::vector<Run>& runs = runs_of(index);
    if (runs.size() > 1) after = {append({.after = std::move(after)})};
    for (const Run& run : runs) {
      last.after.push_back(append({.pattern = run.pattern, .group = run.group, .after = after},
                                  text_of(exchange.operation)));
    }
    job_.step_count += runs[0].steps;
    return plan_.last_ops[index] = runs.size() > 1 ? append(std::move(last)) : last.after[0];
  }

  const Replay& replay_;
  PlacedTrace& placed_;
  const Request& choice_;
  WorkloadBuilder builder_;
  Job job_{.collective = "trace"};
  TracePlan plan_;
  std::vector<std::uint32_t> ends_;  ///< By milestone: its last op
  /// By operation, cast, size and, if it has a matrix of its own, exchange.
  std::map<std::tuple<Operation, std::uint32_t, Bytes, std::uint32_t>, std::vector<Run>> runs_;
  std::vector<std::shared_ptr<const CollectivePlan>> fused_;
  std::set<std::string> algorithms_;
};

}  // namespace
}  // namespace traces

std::vector<Job> plan_kind(const TraceSpec& spec, const PlacementSpec& placement,
                           const Cluster& cluster) {
  traces::PlacedTrace placed(spec, placement, cluster);
  std::vector<Job> jobs;
  for (const Request& choice : placed.candidates()) {
    Job job = traces::ReplayLayout(spec, placed, choice).lay_out();
    if (spec.recorded_times) job.algorithm = "recorded";
    const auto is_same = [&](const Job& other) {
      return other.algorithm == job.algorithm && other.inter_node == job.inter_node;
    };
    if (std::ranges::none_of(jobs, is_same)) jobs.push_back(std::move(job));
  }
  return jobs;
}

std::vector<GpuId> check_kind(const TraceSpec& spec, const PlacementSpec& placement,
                              const Cluster& cluster) {
  return traces::PlacedTrace(spec, placement, cluster).gpus();
}

}  // namespace fabricsim
