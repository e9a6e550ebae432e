#pragma once

#include "workloads/nccl/choice.hpp"

namespace fabricsim {

/// Like channels, with the rate of each in GB/s.
struct ChannelSet {
  double count = 1;
  double within_node = 0;
  double between_nodes = 0;
};

/// What NCCL's search of a node's links (src/graph/search.cc) finds where all GPUs are alike.
struct FoundChannels {
  ChannelSet rings;
  ChannelSet trees;  ///< PAT uses these too
  ChannelSet nvls;   ///< One for each GPU that heads a reduction in the switch
};

/// The profile's tuning must be that of a generation of GPUs.
[[nodiscard]] FoundChannels search_channels(const Communicator& group, const Profile& profile);

}  // namespace fabricsim
