#include "sim/workload_run.hpp"

#include <algorithm>
#include <stdexcept>

#include <fmt/core.h>

#include "core/errors.hpp"

namespace fabricsim {

WorkloadRun::WorkloadRun(const Simulation& simulation, Transport& transport)
    : simulation_(simulation),
      growing_(simulation.actors.empty() ? std::nullopt : std::optional(simulation.workload)),
      workload_(growing_ ? *growing_ : simulation.workload),
      transport_(transport),
      order_(workload_,
             [this](std::uint32_t op, std::optional<Rank> member) { start_compute(op, member); }),
      states_(workload_.ops.size(), State::waiting),
      ops_left_(workload_.ops.size()),
      actors_(simulation.actors, transport,
              {[this](const Op& op) { return start_for_actor(op); },
               [this](std::uint32_t op) { return states_.at(op) == State::over; },
               [this] { stop_if_over(); }}) {
  for (const Pattern& pattern : workload_.patterns) stages_.push_back(pattern.schedule->stages());
  outcome_.ops.resize(workload_.ops.size());
}

Outcome WorkloadRun::run(Shortcuts& shortcuts) {
  shortcuts_ = &shortcuts;
  transport_.run([this] { order_.begin(); });
  if (ops_left_ > 0) throw Unfinished(first_unfinished());
  shortcuts.run_over();
  return std::move(outcome_);
}

BoundOp WorkloadRun::bind(std::uint32_t op) const {
  const Op& given = workload_.ops[op];
  return {op, given.account, &workload_.patterns[given.pattern], workload_.groups[given.group],
          given.priority};
}

const std::vector<Stage>& WorkloadRun::stages_of(std::uint32_t op) const {
  return stages_[workload_.ops[op].pattern];
}

std::uint32_t WorkloadRun::start_for_actor(const Op& op) {
  if (op.group >= workload_.groups.size() ||
      (op.pattern != Op::no_pattern && op.pattern >= workload_.patterns.size())) {
    throw std::invalid_argument("an actor's op must use the workload's groups and patterns");
  }
  if (!op.after.empty() || !op.after_local.empty() || op.stream != Op::no_stream) {
    throw std::invalid_argument("an actor's op starts at once: wait() for what it follows");
  }
  const auto index = static_cast<std::uint32_t>(workload_.ops.size());
  growing_->ops.push_back(op);
  states_.push_back(State::waiting);
  outcome_.ops.emplace_back();
  ++ops_left_;
  start_compute(index, std::nullopt);
  return index;
}

void WorkloadRun::stop_if_over() {
  if (ops_left_ == 0 && !actors_.any_left()) transport_.stop();
}

void WorkloadRun::start_compute(std::uint32_t op, std::optional<Rank> member) {
  if (states_[op] == State::waiting) {
    states_[op] = State::computing;
    outcome_.ops[op].start = transport_.now();
  }
  // Even no compute goes through the event queue, so that long chains of ops do not recurse.
  const Duration end = transport_.now() + workload_.ops[op].compute;
  if (workload_.ops[op].pattern == Op::no_pattern && !is_awaited(op)) {
    transport_.call_at(end, [this, op, member] { end_compute(op, member); });
    return;
  }
  transport_.call_at(end, [this, op, member, entry = compute_ends_.insert(end)] {
    compute_ends_.erase(entry);
    end_compute(op, member);
  });
}

void WorkloadRun::end_compute(std::uint32_t op, std::optional<Rank> member) {
  const Op& given = workload_.ops[op];
  if (workload_.kind_of(given) != OpKind::compute) {
    member ? arrive(op, *member) : start_sending(op, true);
    return;
  }
  if (member) {
    order_.member_done(op, *member);
    if (++members_computed_[op] < workload_.groups[given.group].size()) return;
    members_computed_.erase(op);
  }
  finish(op, {});
}

void WorkloadRun::arrive(std::uint32_t op, Rank member) {
  if (states_[op] == State::sending) {
    open_collective(op).enter(member);
    return;
  }
  std::vector<Rank>& arrived = arrived_[op];
  arrived.push_back(member);
  const BoundOp bound = bind(op);
  const bool waits_for_all =
      bound.pattern->kind == OpKind::rendezvous ||
      (simulation_.model.sync == Sync::barrier && !bound.schedule().has_dependencies());
  if (arrived.size() == (waits_for_all ? bound.members.size() : 1)) {
    transport_.call_at(transport_.now(), [this, op] { admit(op); });
  }
}

/// Members that get there at one instant start jointly, however they came to be ready.
void WorkloadRun::admit(std::uint32_t op) {
  if (!compute_ends_.empty() && *compute_ends_.begin() <= transport_.now() * same_date) {
    transport_.call_at(std::max(transport_.now(), *compute_ends_.begin()),
                       [this, op] { admit(op); });
    return;
  }
  const std::vector<Rank> arrived = std::move(arrived_.extract(op).mapped());
  const bool jointly = arrived.size() == bind(op).members.size();
  start_sending(op, jointly);
  if (jointly) return;
  for (const Rank member : arrived) open_collective(op).enter(member);
}

void WorkloadRun::start_sending(std::uint32_t op, bool jointly) {
  states_[op] = State::sending;
  ++collectives_under_way_;
  if (!shortcuts_->take_collective(op, jointly) && jointly) simulate(op);
}

void WorkloadRun::member_done(std::uint32_t op, Rank member) {
  if (!shortcuts_->take_member(op)) order_.member_done(op, member);
}

CollectiveRun& WorkloadRun::open_collective(std::uint32_t op) {
  std::unique_ptr<CollectiveRun>& run = collectives_[op];
  if (!run) {
    CollectiveOwner& owner = *this;
    run = std::make_unique<CollectiveRun>(bind(op), stages_of(op), simulation_.model, transport_,
                                          owner);
  }
  return *run;
}

void WorkloadRun::simulate(std::uint32_t op) { open_collective(op).enter_all(); }

void WorkloadRun::collective_done(CollectiveRun& run) {
  const std::uint32_t op = run.op().index;
  if (!shortcuts_->take_ending(run)) finish(op, run.phases());
  collectives_.erase(op);
}

void WorkloadRun::finish(std::uint32_t op, const std::vector<PhaseTime>& phases) {
  if (states_[op] == State::sending) --collectives_under_way_;
  states_[op] = State::over;
  outcome_.ops[op].end = transport_.now();
  order_.op_done(op);
  actors_.op_done(op);
  if (--ops_left_ > 0) return;
  outcome_.time = transport_.now();
  outcome_.phases = phases;
  stop_if_over();
}

std::optional<Duration> WorkloadRun::next_start() const {
  const std::optional<Duration> turn = actors_.next_turn();
  if (compute_ends_.empty()) return turn;
  return std::min(*compute_ends_.begin(), turn.value_or(*compute_ends_.begin()));
}

std::string WorkloadRun::name_of(std::uint32_t op) const {
  const bool named = op < workload_.op_names.size() && !workload_.op_names[op].empty();
  return named ? fmt::format("op '{}'", workload_.op_names[op]) : fmt::format("op {}", op);
}

std::string WorkloadRun::first_unfinished() const {
  if (const auto message = transport_.undelivered()) return *message + " never finished";
  for (std::uint32_t op = 0; op < states_.size(); ++op) {
    const auto run = collectives_.find(op);
    if (run == collectives_.end()) continue;
    if (const auto message = run->second->stuck()) {
      return fmt::format("{} of {} never started: it waits for one that never arrives", *message,
                         name_of(op));
    }
  }
  const auto first =
      std::ranges::find_if(states_, [](State state) { return state != State::over; });
  return name_of(static_cast<std::uint32_t>(first - states_.begin())) +
         " never finished: the ops that it waits for wait for each other";
}

}  // namespace fabricsim
