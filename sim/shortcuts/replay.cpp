#include "sim/shortcuts/replay.hpp"

#include <unordered_set>

#include "sim/estimate.hpp"
#include "sim/shortcuts/folding.hpp"
#include "sim/shortcuts/spare_links.hpp"

namespace fabricsim {

bool Replayer::is_worthwhile(const ShortcutContext& context) {
  if (!context.paths.has_fixed_routes()) return false;
  const Workload& workload = context.simulation.workload;
  std::vector<double> all(workload.patterns.size());  // Messages, by pattern
  std::vector<double> distinct(all.size());           // Counting one step of each stage
  for (std::size_t pattern = 0; pattern < all.size(); ++pattern) {
    const Schedule& schedule = *workload.patterns[pattern].schedule;
    const std::vector<Stage> stages = schedule.stages();
    for (const StepRange& range : step_ranges(stages)) {
      const double messages = messages_per_step(schedule, range);
      all[pattern] += messages * range.steps;
      distinct[pattern] += messages;
    }
  }
  std::unordered_set<std::uint64_t> seen;
  double surveyed = 0;
  double saved = 0;
  for (const Op& op : workload.ops) {
    if (op.pattern == Op::no_pattern) continue;
    if (seen.insert(replay_key(op)).second) {
      surveyed += distinct[op.pattern];
    } else {
      saved += all[op.pattern];
    }
  }
  return saved > surveyed;
}

Replayer::Replayer(ShortcutContext& context)
    : context_(context),
      uses_(context.paths.adder_of(context.simulation.fabric.shape().gpus())),
      spare_(find_spare_links(context)),
      surveyed_(uses_.size()) {
  spare_.resize(uses_.size());
}

std::uint32_t Replayer::entry_of(std::uint32_t op) {
  const auto [entry, is_new] =
      entry_indices_.try_emplace(replay_key(context_.run.workload().ops[op]), entries_.size());
  if (is_new) survey(op, entries_.emplace_back());
  return entry->second;
}

void Replayer::survey(std::uint32_t index, ReplayEntry& replay) {
  const BoundOp op = context_.run.bind(index);
  replay.members = op.members;
  replay.sent.resize(op.members.size());
  replay.received.resize(op.members.size());
  for (const StepRange& range : step_ranges(context_.run.stages_of(index)))
    survey_stage(op, range, replay);
  for (Rank rank = 0; context_.simulation.model.reduce_rate && rank < op.members.size(); ++rank) {
    surveyed_.add(context_.paths.adder_of(context_.paths.gpu_of(op, rank)), Bytes());
  }
  replay.links.reserve(surveyed_.links().size());
  for (const LinkId link : surveyed_.links()) replay.links.emplace_back(link, surveyed_.on(link));
  surveyed_.clear();
}

void Replayer::survey_stage(const BoundOp& op, const StepRange& range, ReplayEntry& replay) {
  // A fold knows the loads of a step whose messages are too many to list.
  const double messages = messages_per_step(op.schedule(), range);
  const auto fold = messages > Fold::worthwhile_messages
                        ? Fold::find(context_.simulation, op, range, context_.paths)
                        : std::nullopt;
  if (fold) {
    replay.messages += messages;
    for (Bytes& sent : replay.sent) sent += fold->per_rank();
    for (Bytes& received : replay.received) received += fold->per_rank();
    fold->for_each_link([&](LinkId link, Bytes size) { surveyed_.add(link, size); });
    return;
  }
  // A message with no route is reported by the op's first run.
  route_step(context_.paths, op, range, [&](const RoutedMessage& routed) {
    replay.messages += routed.repeats();
    replay.sent[routed.message.from] += routed.repeats() * routed.message.size;
    replay.received[routed.message.to] += routed.repeats() * routed.message.size;
    surveyed_.add(routed);
  });
}

bool Replayer::take_collective(std::uint32_t op, bool jointly) {
  const std::uint32_t entry = entry_of(op);
  ReplayEntry& replay = entries_[entry];
  Claim claim{&replay, context_.transport.now()};
  claim.shared = !std::exchange(replay.keeps_links, false) && !claim_links(entry);
  if (!claim.shared) replay.last_op = op;
  claim.alone = jointly && !claim.shared;
  claim.parked = claim.alone && replay.time_alone &&
                 (replay.ends_together || !context_.run.awaits_members(op));
  claims_[op] = claim;
  if (!claim.parked) return false;
  if (std::exchange(newest_date_, claim.start) != claim.start) newest_.clear();
  newest_.push_back(op);
  context_.transport.call_at(claim.start + *replay.time_alone, [this, op] { end_replay(op); });
  return true;
}

/// Returns whether all were free.
bool Replayer::claim_links(std::uint32_t entry) {
  bool all_free = true;
  for (const auto& [link, size] : entries_[entry].links) {
    if (spare_[link]) continue;
    LinkUse& use = uses_[link];
    // If several ops hold the link, they are all marked as shared already.
    if (use.claims == 1) {
      ReplayEntry& holder = entries_[use.entry];
      holder.keeps_links ? free_links(holder) : disturb(holder.last_op);
    }
    if (use.claims++ > 0) {
      all_free = false;
    } else {
      use.entry = entry;
    }
  }
  return all_free;
}

void Replayer::free_links(ReplayEntry& replay) {
  replay.keeps_links = false;
  for (const auto& [link, size] : replay.links) uses_[link].claims -= spare_[link] ? 0 : 1;
}

void Replayer::disturb(std::uint32_t op) {
  const auto found = claims_.find(op);
  if (found == claims_.end()) return;
  Claim& claim = found->second;
  claim.shared = true;
  const Duration due_by = context_.transport.now() * same_date;
  if (claim.parked && claim.start + *claim.replay->time_alone <= due_by) return;
  claim.alone = false;
  if (std::exchange(claim.parked, false)) catch_up(op, claim.start);
}

void Replayer::catch_up(std::uint32_t op, Duration start) {
  newest_.clear();
  present_ = context_.transport.now();
  context_.flows.backdate(start, [&] { context_.run.simulate(op); });
  present_.reset();
}

std::size_t Replayer::newly_parked() const {
  return newest_date_ == context_.transport.now() ? newest_.size() : 0;
}

void Replayer::unpark_newest() {
  for (const std::uint32_t op : std::exchange(newest_, {})) {
    const auto found = claims_.find(op);
    if (found != claims_.end() && std::exchange(found->second.parked, false))
      context_.run.simulate(op);
  }
}

void Replayer::end_replay(std::uint32_t op) {
  const auto found = claims_.find(op);
  if (found == claims_.end() || !found->second.parked) return;
  ReplayEntry& replay = *found->second.replay;
  const std::uint32_t account = context_.run.bind(op).account;
  if (account != replay.account) book(replay);
  replay.account = account;
  ++replay.unbooked;
  ++replay.unbooked_on_links;
  // Booking in a full run's order gives the same rounding, so links that tie are ranked the same.
  constexpr std::size_t links_booked_at_once = 1000;
  if (replay.links.size() <= links_booked_at_once || context_.shows_flows()) book_links(replay);
  context_.transport.count_done(replay.messages);
  context_.report_skipped(op, found->second.start, context_.transport.now());
  release(op);
  context_.run.finish(op, replay.phases);
}

void Replayer::book_links(ReplayEntry& replay) {
  const double runs = std::exchange(replay.unbooked_on_links, 0);
  if (runs == 0) return;
  for (const auto& [link, size] : replay.links) {
    if (size > Bytes()) context_.counters.book_unseen(replay.account, link, runs * size);
  }
}

void Replayer::book(ReplayEntry& replay) {
  book_links(replay);
  const double runs = std::exchange(replay.unbooked, 0);
  for (Rank rank = 0; rank < replay.members.size(); ++rank) {
    context_.counters.book_rank(replay.account, replay.members[rank], runs * replay.sent[rank],
                                runs * replay.received[rank]);
  }
}

void Replayer::book_replays() {
  for (ReplayEntry& replay : entries_) book(replay);
}

bool Replayer::take_member(std::uint32_t op) {
  std::optional<Duration>& first = claims_.at(op).first_member_done;
  if (!first) first = context_.transport.now();
  // Batching can end a backdated member in the past, where the ops that follow it cannot start.
  return is_catching_up();
}

bool Replayer::take_ending(const CollectiveRun& run) {
  const std::uint32_t op = run.op().index;
  const Claim claim = claims_.at(op);
  const Duration now = context_.transport.now();
  if (claim.alone) {
    claim.replay->time_alone = now - claim.start;
    claim.replay->phases = run.phases();
    // A shortcut reports no member, having proved that they end together.
    if (context_.run.awaits_members(op)) {
      claim.replay->ends_together = now <= claim.first_member_done.value_or(now) * same_date;
    }
  }
  release(op);
  if (!present_) return false;
  // As in take_member().
  context_.transport.call_at(
      *present_, [this, op, phases = run.phases()] { context_.run.finish(op, phases); });
  return true;
}

void Replayer::release(std::uint32_t op) {
  const Claim claim = claims_.extract(op).mapped();
  if (claim.shared) {
    free_links(*claim.replay);
  } else {
    claim.replay->keeps_links = true;
  }
}

}  // namespace fabricsim
