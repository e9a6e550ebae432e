#include "workloads/nccl/choice.hpp"

#include <algorithm>
#include <set>

namespace fabricsim {
namespace {

/// NCCL_P2P_LL_THRESHOLD: sends inside a node up to this size use LL. Connections over the network
/// have no buffers for it unless NCCL_ALLOC_P2P_NET_LL_BUFFERS is set.
constexpr Bytes largest_ll_send = 16_KiB;

Choice point_to_point_choice(const Communicator& group, Bytes size) {
  const bool alltoall = group.collective == Collective::alltoall;
  const Bytes send = alltoall ? size / group.ranks : size;
  // PXN relays only within a host, so in a rack it gathers few of a rail's messages.
  const bool relays =
      alltoall && group.switched_rails() && group.ranks_per_node <= most_gpus_in_host;
  return {relays ? LibraryAlgorithm::pxn : LibraryAlgorithm::direct,
          group.nodes == 1 && send <= largest_ll_send ? Protocol::ll : Protocol::simple};
}

bool can_use_ll128(const Communicator& group, const Library& library) {
  if (group.ranks_per_node > 1 && group.wiring == NodeWiring::none) return false;
  return group.nodes == 1 || library.ll128_on_network;
}

bool can_use_nvls(const Communicator& group, const Library& library) {
  if (!library.nvls || !group.switch_can_reduce() || group.ranks_per_node <= 2) return false;
  if (group.nodes > 1 && group.nic_owners == 1) return false;  // It needs two heads
  // Between nodes, all-gather and reduce-scatter would need a network that reduces.
  return group.collective == Collective::allreduce ||
         (!group.rooted() && group.nodes == 1 && group.ranks <= most_nvls_heads);
}

bool can_use_pat(const Communicator& group, const Library& library) {
  return !library.before_2_23 && group.collective != Collective::allreduce && !group.rooted() &&
         group.nodes > 1 && group.ranks_per_node == 1;
}

}  // namespace

Communicator communicator_of(Collective collective, const Layout& layout) {
  Communicator group{.collective = collective, .ranks = layout.ranks(), .nodes = layout.nodes()};
  for (std::uint32_t node = 0; node < group.nodes; ++node) {
    group.ranks_per_node = std::max(group.ranks_per_node, layout.ranks_in(node));
  }
  group.equal_nodes = group.ranks == group.nodes * group.ranks_per_node;
  group.nics = static_cast<std::uint32_t>(layout.rails.size());
  std::set<std::uint32_t> owners;
  for (std::uint32_t rail = 0; rail < group.nics; ++rail) owners.insert(layout.owner(0, rail));
  group.nic_owners = static_cast<std::uint32_t>(owners.size());
  group.wiring = layout.wiring;
  return group;
}

std::vector<Choice> possible_choices(const Communicator& group, const Library& library,
                                     Bytes size) {
  if (group.collective == Collective::alltoall || group.collective == Collective::sendrecv) {
    return {point_to_point_choice(group, size)};
  }
  const bool allreduce = group.collective == Collective::allreduce;
  std::vector<Choice> choices;
  for (const Protocol protocol : {Protocol::ll, Protocol::ll128, Protocol::simple}) {
    if (protocol == Protocol::ll128 && !can_use_ll128(group, library)) continue;
    choices.push_back({LibraryAlgorithm::ring, protocol});
    if (allreduce) choices.push_back({LibraryAlgorithm::tree, protocol});
  }
  if (can_use_nvls(group, library)) choices.push_back({LibraryAlgorithm::nvls, Protocol::simple});
  if (can_use_pat(group, library)) choices.push_back({LibraryAlgorithm::pat, Protocol::simple});
  return choices;
}

std::vector<Choice> tuned_choices(const Communicator& group, const Profile& profile, Bytes size) {
  // These instances have NVLS, LL128 and PAT, whether or not a fit saw evidence of them.
  if (const auto imposed = aws_choice(profile.library.tuner, group, size)) return {*imposed};
  std::vector<Choice> choices = possible_choices(group, profile.library, size);
  if (choices.size() == 1 || profile.library.tuning == Tuning::fastest) return choices;
  if (group.ranks == 1) return {choices.front()};
  return {std::ranges::min(
      choices, {}, [&](Choice choice) { return tuner_estimate(group, profile, choice, size); })};
}

}  // namespace fabricsim
