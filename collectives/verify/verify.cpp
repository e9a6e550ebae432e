#include "collectives/verify/verify.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include <fmt/core.h>

#include "collectives/step_messages.hpp"
#include "collectives/verify/goal.hpp"
#include "core/errors.hpp"
#include "core/format.hpp"

namespace fabricsim {
namespace {

/// The limits keep a verification within about a gigabyte and a minute.
void refuse_if_too_large(const Schedule& schedule, const Request& request) {
  const double ranks = schedule.rank_count();
  const double lanes = schedule.lane_count();
  const Blocks blocks = schedule.blocks(0);
  const bool all_pairs =
      request.collective == Collective::alltoall || request.collective == Collective::moe;
  double slots = ranks * (blocks.count + blocks.scratch);
  double limit = std::min(0x1p25, 0x1p27 / lanes);
  // Where each rank has a buffer of its own, only the slots that it sees are stored.
  if (all_pairs || buffers_in_play(request.collective, schedule.rank_count()) > 1) {
    slots = std::max<double>(all_pairs ? ranks * ranks : 0, blocks.count) + ranks * blocks.scratch;
    limit = 0x1p22;
  }
  if (schedule.has_dependencies()) limit = 0x1p22 / lanes;
  if (slots <= limit) return;
  throw Refusal(fmt::format("verifying {} on {} ranks would follow {} blocks, and the limit is {}",
                            request.algorithm, grouped(ranks), grouped(slots * lanes),
                            grouped(limit * lanes)));
}

bool same_on_the_wire(const SentMessage& a, const SentMessage& b) {
  const auto wire = [](const SentMessage& sent) {
    const Message& message = sent.message;
    return std::tuple(sent.id.sender, message.to, message.size, message.fanout, message.nic,
                      message.reach);
  };
  return wire(a) == wire(b);
}

/// Engines send a stage's first step again and again, so the later ones must equal it.
void verify_stages(const Schedule& schedule, std::uint32_t lane) {
  std::vector<bool> repeats;
  for (const Stage& stage : schedule.stages()) {
    for (std::uint32_t step = 0; step < stage.steps; ++step) {
      repeats.push_back(step > 0 && step < stage.steps_of(lane));
    }
  }
  std::vector<SentMessage> first;
  for_each_step(schedule, lane, [&](std::uint32_t step, const std::vector<SentMessage>& sent) {
    if (repeats[step]) {
      if (std::ranges::equal(sent, first, same_on_the_wire)) return;
      throw ScheduleFault(fmt::format("step {} does not repeat the one before, as declared", step));
    }
    for (const auto& [id, message] : sent) {
      if (std::uint64_t{message.to} + message.fanout <= schedule.rank_count()) continue;
      throw ScheduleFault(
          fmt::format("step {}: rank {} sends to a rank that does not exist", step, id.sender));
    }
    first = sent;
  });
}

/// Copies of tokens that each rank sends to each in one step of an MoE layer, over all lanes.
std::vector<double> moe_copies(const Schedule& schedule, std::uint32_t step, Bytes copy) {
  const std::size_t ranks = schedule.rank_count();
  std::vector<double> copies(ranks * ranks);
  std::vector<Message> messages;
  for (Rank sender = 0; sender < ranks; ++sender) {
    messages.clear();
    for (std::uint32_t lane = 0; lane < schedule.lane_count(); ++lane) {
      schedule.sends(lane, step, sender, messages);
    }
    for (const Message& message : messages) {
      for (Rank to = message.to; to < message.to + message.fanout; ++to) {
        copies[sender * ranks + to] += message.size / copy;
      }
    }
  }
  return copies;
}

/// Combine must bring back every copy, along the path that dispatch took.
void verify_moe(const Schedule& schedule, const MoeSpec& moe) {
  if (moe.dispatch_bytes == 0 || moe.combine_bytes == 0) return;
  const std::size_t ranks = schedule.rank_count();
  const std::uint32_t steps = schedule.step_count();
  for (std::uint32_t step = 0; step < steps / 2; ++step) {
    const auto out = moe_copies(schedule, step, Bytes(moe.dispatch_bytes) * moe.hidden);
    const auto back = moe_copies(schedule, steps - 1 - step, Bytes(moe.combine_bytes) * moe.hidden);
    for (std::size_t pair = 0; pair < out.size(); ++pair) {
      const std::size_t from = pair / ranks;
      const std::size_t to = pair % ranks;
      if (std::abs(out[pair] - back[to * ranks + from]) <= 1e-9 * out[pair]) continue;
      throw ScheduleFault(fmt::format("rank {} dispatches {} copies to rank {}, but {} come back",
                                      from, grouped(out[pair]), to,
                                      grouped(back[to * ranks + from])));
    }
  }
}

void verify_blocks(const Schedule& schedule, const Request& request) {
  std::optional<MessageOrder> order;
  if (schedule.has_dependencies()) order.emplace(schedule);
  const std::uint32_t ranks = schedule.rank_count();
  const std::uint64_t unit = std::uint64_t{buffers_in_play(request.collective, ranks)} *
                             (splits_by_rank(request.collective) ? ranks : 1);
  double covered = 0;
  for (std::uint32_t lane = 0; lane < schedule.lane_count(); ++lane) {
    const Blocks blocks = schedule.blocks(lane);
    if (blocks.count == 0 || blocks.count % unit != 0) {
      throw ScheduleFault(
          fmt::format("{} blocks do not divide among {} ranks", blocks.count, ranks));
    }
    covered += blocks.share;
    try {
      verify_lane(schedule, request, lane, order ? &*order : nullptr);
    } catch (const ScheduleFault& fault) {
      if (schedule.lane_count() == 1) throw;
      throw ScheduleFault(fmt::format("lane {}: {}", lane, fault.what()));
    }
  }
  if (std::abs(covered - 1) > 1e-9) {
    throw ScheduleFault(fmt::format("the lanes cover {:.4g}% of the buffer", 100 * covered));
  }
}

}  // namespace

std::optional<std::string> find_fault(const Schedule& schedule, const Request& request) {
  refuse_if_too_large(schedule, request);
  try {
    for (std::uint32_t lane = 0; lane < schedule.lane_count(); ++lane)
      verify_stages(schedule, lane);
    if (request.collective == Collective::moe) {
      verify_moe(schedule, request.moe);
    } else {
      verify_blocks(schedule, request);
    }
  } catch (const ScheduleFault& fault) {
    return fault.what();
  }
  return std::nullopt;
}

}  // namespace fabricsim
