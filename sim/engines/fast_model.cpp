#include "sim/engines/fast_model.hpp"

#include <utility>

namespace fabricsim {
namespace {

/// Flows that are awaited together are rounded once each has had this many rates. Their grid is a
/// multiple of the tolerance. It can start coarse in a lone op, because it is halved as the number
/// of flows under way falls; other ops' flows would keep that number up.
constexpr std::uint64_t joint_rate_updates_per_flow = 2;
constexpr double lone_op_grid = 1.5;
constexpr double shared_grid = 0.5;

/// In a crowd this large a solve is slow even if it changes few rates, since it reads the many
/// flows of each link that it touches. So a lone op's crowd is also rounded after this many solves.
constexpr std::size_t large_crowd = 100'000;
constexpr std::uint64_t exact_solves_in_crowd = 1000;

/// Where few flows share a link, who meets whom turns on timing, and a chain of steps magnifies any
/// rounding. So flows that are awaited singly are rounded only in crowds, and more finely.
constexpr std::uint64_t single_rate_updates_per_flow = 50;
constexpr double single_slack = 0.25;

}  // namespace

FastModel::FastModel(LinkRates rates, Batching batching, WorkLimit* limit)
    : shares_(std::move(rates)), batching_(std::move(batching)), limit_(limit) {}

void FastModel::run(const Action& begin) {
  call_at(Duration(), begin);
  run_simgrid(*this);
}

void FastModel::call_at(Duration date, Action action) {
  events_.push(date.seconds(),
               {timers_.add({std::move(action), timers_set_++}), Event::Kind::action});
}

void FastModel::call_when_quiet(Action action) { quiet_actions_.push_back(std::move(action)); }

FlowId FastModel::launch(std::uint32_t tag, Duration wait, Bytes size,
                         std::span<const LinkShare> links) {
  const FlowId flow = shares_.add(tag, now_, size.count(), links);
  events_.push(now_ + wait.seconds(), {flow, Event::Kind::wait_over});
  if (launching_together_) together_.push_back(flow);
  ++launches_;
  return flow;
}

void FastModel::launch_together(const Action& launch_all) {
  launching_together_ = batching_.tolerance > 0;
  launch_all();
  launching_together_ = false;
  const double horizon = shares_.share_grid(
      together_, (batching_.lone_op ? lone_op_grid : shared_grid) * batching_.tolerance,
      batching_.changing);
  // Other ops could come between, and failures could move flows off their links.
  if (batching_.lone_op && batching_.changing.empty()) shares_.expect_busy_for(horizon, now_);
  joint_launches_ += together_.size();
  solves_in_crowd_ =
      batching_.lone_op && together_.size() > large_crowd ? std::optional(0) : std::nullopt;
  together_.clear();
}

Bytes FastModel::cancel(FlowId flow) {
  // Its id is never reused, since the end of its wait may still be in the queue.
  return Bytes(shares_.remove(flow, now_));
}

void FastModel::set_rate(LinkId link, Bandwidth rate) {
  shares_.set_rate(link, rate.bytes_per_s());
}

std::optional<Duration> FastModel::time_to_next_event() {
  if (stopped_ || events_.empty()) return std::nullopt;
  return Duration(std::max(0.0, events_.least_key() - now_));
}

void FastModel::advance(Duration passed) {
  if (stopped_) return;
  // At our own event the date is that event's, so that no rounding builds up.
  const bool reached = !events_.empty() && passed.seconds() >= events_.least_key() - now_;
  now_ = reached ? std::max(now_, events_.least_key()) : now_ + passed.seconds();
  handle_due_events();
  while (!quiet_actions_.empty()) {
    for (const Action& action : std::exchange(quiet_actions_, {})) action();
    handle_due_events();
  }
  update_rates();
  if (limit_ == nullptr) return;
  const double work = WorkLimit::flow * static_cast<double>(launches_) +
                      WorkLimit::rate_update * static_cast<double>(shares_.rate_updates());
  limit_->spend(work - std::exchange(work_, work));
}

void FastModel::take(const Event& event) {
  switch (event.kind()) {
    case Event::Kind::wait_over:
      if (shares_.is_removed(event.id())) break;
      (shares_.is_empty(event.id()) ? drained_ : starting_).push_back(event.id());
      break;
    case Event::Kind::deadline:
      deadlines_.push_back({now_, event.id(), event.epoch});
      break;
    case Event::Kind::action:
      due_timers_.push_back(event.id());
      break;
  }
}

void FastModel::handle_due_events() {
  const double due_by = now_ * same_date;
  const auto any_due = [&] { return !events_.empty() && events_.least_key() <= due_by; };
  const auto nearing = [&](const Event& event, std::size_t events) {
    if (event.kind() == Event::Kind::wait_over) shares_.expect_start(event.id(), events);
    if (event.kind() == Event::Kind::deadline) shares_.expect_deadline(event.id(), events);
  };
  while (any_due()) {
    while (any_due()) take(events_.pop(nearing).value);
    shares_.collect_drained(deadlines_, due_by, drained_);
    deadlines_.clear();
    shares_.retire(drained_, now_);
    shares_.start(starting_);
    starting_.clear();
    listener_->drained(drained_);
    drained_.clear();

    std::ranges::sort(due_timers_, {}, [&](std::uint32_t id) { return timers_[id].serial; });
    // An action may backdate, which comes back here.
    for (const std::uint32_t id : std::exchange(due_timers_, {})) {
      const Action action = std::move(timers_[id].action);
      timers_.release(id);
      action();
    }
  }
}

void FastModel::choose_rounding() {
  if (rounding_ == Rounding::none && solves_in_crowd_ &&
      ++*solves_in_crowd_ > exact_solves_in_crowd) {
    rounding_ = Rounding::joint;
    shares_.round_deadlines(0);
  }
  if (batching_.tolerance == 0 || shares_.rate_updates() < batching_.exact_rate_updates) return;
  const std::uint64_t rate_updates = shares_.rate_updates() - batching_.exact_rate_updates;
  if (rounding_ != Rounding::all && !batching_.joint_only &&
      rate_updates > single_rate_updates_per_flow * launches_) {
    rounding_ = Rounding::all;
    shares_.round_deadlines(single_slack * batching_.tolerance);
  } else if (rounding_ == Rounding::none && joint_launches_ > 0 &&
             rate_updates > joint_rate_updates_per_flow * launches_) {
    rounding_ = Rounding::joint;
    shares_.round_deadlines(0);
  }
}

void FastModel::update_rates() {
  choose_rounding();
  for (const FairShare::Deadline& deadline : shares_.solve(now_)) {
    events_.push(deadline.date, {deadline.link, Event::Kind::deadline, deadline.epoch});
  }
}

void FastModel::run_before(Duration date) {
  while (!events_.empty() && events_.least_key() < date.seconds()) {
    now_ = std::max(now_, events_.least_key());
    handle_due_events();
    update_rates();
  }
}

void FastModel::backdate(Duration date, const Action& begin) {
  update_rates();
  const double present = std::exchange(now_, date.seconds());
  MonotoneQueue<Event> other_events = std::exchange(events_, {});
  begin();
  run_before(Duration(present));
  now_ = present;
  std::swap(events_, other_events);
  while (!other_events.empty()) {
    const auto [due, event] = other_events.pop();
    events_.push(due, event);
  }
}

}  // namespace fabricsim
