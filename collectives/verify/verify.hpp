#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "collectives/request.hpp"
#include "collectives/schedule.hpp"

namespace fabricsim {

/// Follows every contribution through the messages that an engine would send, and returns the first
/// thing that is missing, counted twice, wrongly sized or deadlocked. An MoE layer has no blocks,
/// so its volumes are checked instead. Throws Refusal, at once, for a schedule too large to follow.
[[nodiscard]] std::optional<std::string> find_fault(const Schedule& schedule,
                                                    const Request& request);

/// The messages of a schedule with dependencies, and which must arrive before which starts.
class MessageOrder {
 public:
  /// Throws ScheduleFault if a message could never start.
  explicit MessageOrder(const Schedule& schedule);

  /// Throws ScheduleFault unless `message` waits, directly or not, for each of `sources`.
  void require_after(MessageId message, std::span<const MessageId> sources);

 private:
  [[nodiscard]] std::uint32_t index_of(MessageId id) const;
  void refuse_cycles();
  bool waits_for(std::uint32_t message, std::uint32_t earlier);

  std::vector<MessageId> ids_;  ///< Sorted
  std::vector<std::vector<std::uint32_t>> prerequisites_;
  std::vector<std::uint32_t> position_;  ///< In some order in which the messages can be sent
  std::vector<std::uint64_t> visited_;   ///< The last search that came by
  std::uint64_t search_ = 0;
};

/// Runs one lane on symbols and compares the result with the goal. `order` is null unless the
/// schedule has dependencies. Throws ScheduleFault.
void verify_lane(const Schedule& schedule, const Request& request, std::uint32_t lane,
                 MessageOrder* order);

/// Ends a verification. It never leaves find_fault().
class ScheduleFault : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace fabricsim
