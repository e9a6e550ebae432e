#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include <fmt/core.h>

#include "collectives/step_messages.hpp"
#include "collectives/verify/memory.hpp"
#include "collectives/verify/verify.hpp"
#include "core/format.hpp"

namespace fabricsim {
namespace {

class LaneVerifier {
 public:
  LaneVerifier(const Schedule& schedule, const Request& request, std::uint32_t lane,
               MessageOrder* order)
      : schedule_(schedule),
        lane_(lane),
        ranks_(schedule.rank_count()),
        blocks_(schedule.blocks(lane)),
        goal_(request, ranks_, blocks_),
        memory_(goal_, ranks_, blocks_, buffers_in_play(request.collective, ranks_) > 1),
        equal_blocks_(!request.matrix),
        order_(order) {}

  void run() {
    for_each_step(schedule_, lane_, [&](std::uint32_t step, const std::vector<SentMessage>& sent) {
      move_locally(step);
      arrivals_.clear();
      for (const SentMessage& one : sent) {
        for (Rank to = one.message.to; to - one.message.to < one.message.fanout; ++to) {
          if (to != one.id.sender) send(one, to);
        }
      }
      for (const Arrival& arrival : arrivals_) deliver(arrival);
    });
    move_locally(schedule_.step_count());
    for (std::uint32_t block = 0; block < blocks_.count; ++block) {
      if (goal_.needs(block)) check_result(block);
    }
  }

 private:
  using Value = SymbolicMemory::Value;

  struct Arrival {
    const MessageId* id;
    Rank to;
    Move move;
    Value value;
  };

  void write(Rank rank, const Move& move, Value value) {
    Value& target = memory_.at(rank, move.to).value;
    target = move.adds ? memory_.sum(target, value) : value;
  }

  /// Notes that a slot's contents now depend on `messages`.
  void trace(Rank rank, const Move& move, const std::vector<MessageId>& messages) {
    std::vector<MessageId> sources = messages;
    if (move.adds) std::ranges::copy(sources_[{rank, move.to}], std::back_inserter(sources));
    std::ranges::sort(sources);
    sources.erase(std::unique(sources.begin(), sources.end()), sources.end());
    sources_[{rank, move.to}] = std::move(sources);
  }

  void move_locally(std::uint32_t step) {
    for (Rank rank = 0; rank < ranks_; ++rank) {
      moves_.clear();
      schedule_.local_moves(lane_, step, rank, moves_);
      for (const Move& move : moves_) {
        const Value value = memory_.at(rank, move.from).value;
        if (move.adds && (value == SymbolicMemory::nothing)) {
          throw ScheduleFault(
              fmt::format("step {}: rank {} adds data that it does not hold", step, rank));
        }
        write(rank, move, value);
        if (order_ != nullptr) trace(rank, move, sources_[{rank, move.from}]);
      }
    }
  }

  void send(const SentMessage& sent, Rank to) {
    const MessageId id = sent.id;
    moves_.clear();
    schedule_.moves(id, to, moves_);
    std::ranges::sort(moves_, {}, &Move::from);
    Bytes payload;
    for (std::size_t index = 0; index < moves_.size(); ++index) {
      const Move& move = moves_[index];
      const Value value = memory_.at(id.sender, move.from).value;
      if (value == SymbolicMemory::nothing) {
        throw ScheduleFault(fmt::format("step {}: rank {} sends {} to rank {} before it has it",
                                        id.step, id.sender, slot_name(move.from), to));
      }
      arrivals_.push_back({&sent.id, to, move, value});
      if (order_ != nullptr) order_->require_after(id, sources_[{id.sender, move.from}]);
      // One copy on the wire may go into several slots.
      if (index > 0 && moves_[index - 1].from == move.from) continue;
      payload += goal_.block_size(equal_blocks_ ? 0 : memory_.block_of(value));
    }
    if (!(std::abs((sent.message.size - payload).count()) <= 1e-9 * payload.count())) {
      throw ScheduleFault(fmt::format("step {}: rank {} sends {} to rank {}, but its blocks are {}",
                                      id.step, id.sender, to_text(sent.message.size), to,
                                      to_text(payload)));
    }
  }

  /// Only sums may meet in a slot in one step: with a copy, the result would depend on the order.
  void deliver(const Arrival& arrival) {
    const std::uint32_t added = 2 * (arrival.id->step + 1);
    const std::uint32_t copied = added + 1;
    std::uint32_t& last = memory_.at(arrival.to, arrival.move.to).arrival;
    if (last == copied || (last == added && !arrival.move.adds)) {
      throw ScheduleFault(fmt::format("step {}: rank {} receives {} twice, and one overwrites it",
                                      arrival.id->step, arrival.to, slot_name(arrival.move.to)));
    }
    last = arrival.move.adds ? added : copied;
    write(arrival.to, arrival.move, arrival.value);
    if (order_ != nullptr) trace(arrival.to, arrival.move, {*arrival.id});
  }

  void check_result(std::uint32_t block) {
    const std::optional<Rank> only = goal_.destination(block);
    std::optional<Value> proved;
    for (Rank rank = only.value_or(0); rank <= only.value_or(ranks_ - 1); ++rank) {
      const Value value = memory_.at(rank, block).value;
      if (value == proved) continue;
      if (const std::optional<std::string> flaw = memory_.flaw(value, block)) {
        throw ScheduleFault(
            fmt::format("at the end, {} on rank {} {}", slot_name(block), rank, *flaw));
      }
      proved = value;
    }
  }

  std::string slot_name(std::uint32_t slot) const {
    if (slot >= blocks_.count) return "a chunk";
    const std::optional<Rank> origin = goal_.origin(slot);
    return origin ? fmt::format("block {} (from rank {})", slot, *origin)
                  : fmt::format("block {}", slot);
  }

  const Schedule& schedule_;
  std::uint32_t lane_;
  std::uint32_t ranks_;
  Blocks blocks_;
  Goal goal_;
  SymbolicMemory memory_;
  bool equal_blocks_;
  MessageOrder* order_;
  /// By rank and slot, the messages that its contents came in. Kept only with dependencies.
  std::map<std::pair<Rank, std::uint32_t>, std::vector<MessageId>> sources_;
  std::vector<Move> moves_;
  std::vector<Arrival> arrivals_;
};

}  // namespace

void verify_lane(const Schedule& schedule, const Request& request, std::uint32_t lane,
                 MessageOrder* order) {
  LaneVerifier(schedule, request, lane, order).run();
}

}  // namespace fabricsim
