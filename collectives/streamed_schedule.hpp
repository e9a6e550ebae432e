#pragma once

#include <cstdint>
#include <memory>

#include "collectives/schedule.hpp"

namespace fabricsim {

struct Streaming {
  /// If not 0, the ranks of a node: rings then cross to the next node from each node's last GPU, by
  /// its own NIC. NCCL runs them backwards in every other node, so they stay on one rail with no
  /// relay.
  std::uint32_t rails = 0;
  /// For phases that cannot overlap, as when experts compute between them.
  bool keeps_barriers = false;
};

/// The traffic of `stepped` when each chunk is forwarded on receipt: one step, or one from each
/// barrier that is kept, in which every connection carries all its chunks as one message. It loads
/// every link as `stepped` does, and leaves out the time that the pipeline takes to fill.
[[nodiscard]] std::shared_ptr<const Schedule> streamed(std::shared_ptr<const Schedule> stepped,
                                                       Streaming streaming = {});

}  // namespace fabricsim
