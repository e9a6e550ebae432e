#include "workloads/builder.hpp"

#include <algorithm>
#include <set>

#include "collectives/algorithms.hpp"
#include "core/random.hpp"
#include "workloads/layout.hpp"
#include "workloads/nccl/group.hpp"

namespace fabricsim {
namespace {

bool routes_tokens(const Request& request) {
  return request.collective == Collective::moe && !request.moe.balanced;
}

bool each_needs_all(const Request& request) {
  using enum Collective;
  const Collective collective = request.collective;
  return collective != broadcast && collective != reduce && collective != sendrecv &&
         !request.matrix;
}

Pattern pattern_of(const LibraryRun& run, Collective collective) {
  using enum Collective;
  // A streamed ring or tree has all its hops under way at once, so it needs all its members.
  const bool pairs = collective == alltoall || collective == sendrecv || collective == moe;
  const Pace& pace = run.pace;
  return {.schedule = run.streamed,
          .within_node = {pace.wait.scale_up, pace.efficiency.scale_up},
          .between_nodes = {pace.wait.network, pace.efficiency.network},
          .least_time = pace.least,
          .kind = pairs ? OpKind::collective : OpKind::rendezvous};
}

/// One would hold each copy up until all have got there.
bool has_barrier(const Schedule& schedule, Sync sync) {
  const std::vector<Stage> stages = schedule.stages();
  return schedule.has_dependencies() || (sync == Sync::barrier && schedule.step_count() > 1) ||
         (!stages.empty() && std::any_of(std::next(stages.begin()), stages.end(),
                                         [](const Stage& stage) { return stage.barrier; }));
}

bool have_one_shape(const Schedule& a, const Schedule& b) {
  const auto steps_of = [](const Stage& stage) {
    return std::tie(stage.steps, stage.lane_steps, stage.stands_for);
  };
  return a.rank_count() == b.rank_count() && a.lane_count() == b.lane_count() &&
         std::ranges::equal(a.stages(), b.stages(), {}, steps_of, steps_of);
}

/// All that times a plan's messages, beside its schedule.
auto terms_of(const CollectivePlan& plan) {
  const Pattern& pattern = plan.pattern;
  return std::tie(plan.request, pattern.within_node.wait, pattern.within_node.efficiency,
                  pattern.between_nodes.wait, pattern.between_nodes.efficiency, pattern.least_time);
}

}  // namespace

std::uint32_t WorkloadBuilder::group(const std::vector<JobRank>& ranks) {
  const auto [entry, is_new] = group_indices_.try_emplace(ranks, workload_.groups.size());
  if (is_new) {
    workload_.groups.push_back(ranks);
    layout_of_group_.emplace_back();
  }
  return entry->second;
}

std::vector<GpuId> WorkloadBuilder::gpus_of(std::uint32_t group) const {
  std::vector<GpuId> gpus;
  gpus.reserve(workload_.groups[group].size());
  for (const JobRank rank : workload_.groups[group]) gpus.push_back(placement_[rank]);
  return gpus;
}

std::uint32_t WorkloadBuilder::layout_index(std::uint32_t group) {
  std::optional<std::uint32_t>& index = layout_of_group_[group];
  if (!index) {
    const auto [entry, is_new] =
        layout_indices_.try_emplace(layout_of(cluster_.fabric, gpus_of(group)), layouts_.size());
    if (is_new) layouts_.push_back(entry->first);
    index = entry->second;
  }
  return *index;
}

void WorkloadBuilder::check(const Request& request, std::span<const std::uint32_t> groups) {
  if (request.algorithm == auto_algorithm) return check_auto(request, cluster_.fabric.shape());
  std::set<std::uint32_t> checked;
  for (const std::uint32_t each : groups) {
    if (checked.insert(layout_index(each)).second) check_request(request, layout(each));
  }
}

std::shared_ptr<const ByteMatrix> WorkloadBuilder::shared_matrix(
    const std::shared_ptr<const ByteMatrix>& matrix) {
  for (const std::shared_ptr<const ByteMatrix>& known : matrices_) {
    if (known == matrix || known->cells == matrix->cells) return known;
  }
  return matrices_.emplace_back(matrix);
}

std::vector<const CollectivePlan*> WorkloadBuilder::plan(
    Request request, std::span<const std::uint32_t> groups,
    const std::shared_ptr<const Schedule>& own) {
  const TimingOptions& model = cluster_.model;
  request.on_receipt = model.sync == Sync::receipt;
  request.serial_relay = model.relay == Relay::serial;
  request.seed = model.seed;
  if (request.matrix) request.matrix = shared_matrix(request.matrix);

  const bool by_paths = model.costs == CostModel::library && !cluster_.in_steps;
  std::vector<const CollectivePlan*> plans;
  for (const std::uint32_t each : groups) {
    // Each op routes tokens of its own.
    if (routes_tokens(request)) request.seed = mix(model.seed, workload_.ops.size() + plans.size());
    const std::uint32_t alike = by_paths ? each : own ? 0 : layout_index(each);
    auto known = plans_.find({request, own.get(), alike});
    if (known == plans_.end()) {
      known = plans_.emplace(std::tuple(request, own.get(), alike), make_plan(request, each, own))
                  .first;
    }
    plans.push_back(&known->second);
  }
  return plans;
}

CollectivePlan WorkloadBuilder::make_plan(Request request, std::uint32_t group,
                                          const std::shared_ptr<const Schedule>& own) {
  const Profile& profile = cluster_.profile;
  const auto library = [&] {
    if (!surveyor_) {
      surveyor_ = std::make_shared<Surveyor>(cluster_.fabric, profile.costs.links, placement_,
                                             cluster_.model);
    }
    return NcclGroup(*surveyor_, request, workload_.groups[group], layout(group));
  };
  const std::optional<Protocol> asked = request.protocol;
  CollectivePlan made{.algorithm = request.algorithm};
  if (!own && request.algorithm == auto_algorithm) {
    check_auto(request, cluster_.fabric.shape());
    NcclGroup nccl = library();
    const Choice choice = nccl.choose(profile, request.size);
    request = nccl.chosen(choice, request.size);
    made.algorithm = request.algorithm;
  }
  const bool library_costs = cluster_.model.costs == CostModel::library;

  // Even under ideal costs, the range of a calibrated time must reach what the library would take.
  LibraryRun run;
  if (!cluster_.in_steps && (library_costs || profile.measured_tiers)) {
    run = library().run(profile, own);
    made.doubt = run.doubt;
  }
  if (library_costs && !own) request = as_library_runs(std::move(request), layout(group));
  if (library_costs && !cluster_.in_steps) {
    made.pattern = pattern_of(run, request.collective);
    made.protocol = protocol_names[static_cast<std::size_t>(run.protocol)];
    made.latency = run.pace.latency;
    made.steps = run.steps;
    made.drain = run.drain;
    add_warnings(warnings_, run.warnings);
  } else {
    made.pattern.schedule = own ? own : make_schedule(request, layout(group));
    made.steps = made.pattern.schedule->step_count();
    made.doubt.unpaid = run.pace.latency;
  }
  if (asked && made.protocol != protocol_names[static_cast<std::size_t>(*asked)]) {
    add_warnings(
        warnings_,
        {{"ignored-setting",
          library_costs ? "workload.protocol has no effect on nvls and pat, which have only simple"
                        : "workload.protocol has no effect on the time under ideal costs; "
                          "set model.costs: library"}});
  }
  const bool transfer = request.algorithm.empty();
  if (transfer) made.pattern.kind = OpKind::rendezvous;
  made.pattern.ends_together = transfer || each_needs_all(request);
  made.request = std::move(request);
  return made;
}

std::vector<const CollectivePlan*> WorkloadBuilder::plan_transfer(
    std::span<const std::uint32_t> groups, Bytes size) {
  const auto ranks = static_cast<std::uint32_t>(workload_.groups[groups[0]].size());
  std::shared_ptr<const Schedule>& transfer = transfers_[{ranks, size}];
  if (!transfer) transfer = make_transfer(ranks, size);
  return plan({Collective::sendrecv, "", size}, groups, transfer);
}

std::shared_ptr<const CollectivePlan> WorkloadBuilder::side_by_side(
    std::span<const CollectivePlan* const> plans) const {
  const CollectivePlan& first = *plans[0];
  std::vector<std::shared_ptr<const Schedule>> parts;
  for (const CollectivePlan* const plan : plans) {
    const Schedule& schedule = *parts.emplace_back(plan->pattern.schedule);
    if (terms_of(*plan) != terms_of(first) || has_barrier(schedule, cluster_.model.sync) ||
        !have_one_shape(schedule, *parts[0]))
      return nullptr;
  }
  const auto made = std::make_shared<CollectivePlan>(first);
  made->pattern.schedule = in_a_row(std::move(parts));
  return made;
}

std::uint32_t WorkloadBuilder::pattern(const CollectivePlan& plan, Batching batching) {
  const auto [entry, is_new] = patterns_.try_emplace({&plan, batching}, workload_.patterns.size());
  if (!is_new) return entry->second;
  Pattern& made = workload_.patterns.emplace_back(plan.pattern);
  made.schedule = batched(made.schedule, batching);
  made.least_time += (batching.runs - 1) * std::max(made.least_time - plan.latency, Duration());
  longest_drain_ = std::max(longest_drain_, plan.drain);
  Doubt& doubt = doubts_.emplace_back(plan.doubt);
  doubt.least = batching.runs * doubt.least;
  if (doubt.estimate) doubt.estimate = batching.runs * *doubt.estimate;
  if (doubt.unpaid) doubt.unpaid = batching.runs * *doubt.unpaid;
  return entry->second;
}

void WorkloadBuilder::finish(Job& job) {
  const TimingOptions& model = cluster_.model;
  job.costs = model.costs.value_or(CostModel::ideal);
  if (job.costs == CostModel::library && (model.sync == Sync::barrier || model.reduce_rate)) {
    warnings_.push_back(
        {"ignored-setting",
         "model.sync and model.reduce_rate have no effect under the library's costs, which forward "
         "chunks on receipt and include the adding; set model.costs: ideal to study them"});
  }
  add_warnings(job.warnings, warnings_);
  if (workload_.ops.size() == 1 && longest_drain_ > Duration())
    job.least_time = std::max(longest_drain_, workload_.patterns[0].least_time);
  job.workload = std::move(workload_);
  if (!cluster_.profile.measured_tiers) return;
  job.doubts = std::move(doubts_);
  add_warnings(job.warnings, range_warnings(job));
}

std::uint32_t WorkloadBuilder::add(Op op) {
  workload_.ops.push_back(std::move(op));
  return static_cast<std::uint32_t>(workload_.ops.size() - 1);
}

}  // namespace fabricsim
