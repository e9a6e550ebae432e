#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "collectives/layout.hpp"
#include "collectives/request.hpp"
#include "workloads/profile.hpp"

namespace fabricsim {

/// The algorithms of NCCL that `auto` models. `nvls` is its NVLS tree when there are several nodes.
enum class LibraryAlgorithm : std::uint8_t { ring, tree, nvls, direct, pxn, pat };
inline constexpr std::array<std::string_view, 6> library_algorithm_names = {
    "ring", "tree", "nvls", "direct", "pxn", "pat"};

struct Choice {
  LibraryAlgorithm algorithm = LibraryAlgorithm::ring;
  Protocol protocol = Protocol::simple;

  bool operator==(const Choice&) const = default;

  [[nodiscard]] std::string_view algorithm_name() const {
    return library_algorithm_names[static_cast<std::size_t>(algorithm)];
  }
  [[nodiscard]] std::string_view protocol_name() const {
    return protocol_names[static_cast<std::size_t>(protocol)];
  }
};

/// NCCL_MAX_NVLS_ARITY: the GPUs of a node that can each have the switch reduce a share.
inline constexpr std::uint32_t most_nvls_heads = 32;

/// A collective over one group, as the library sees it.
struct Communicator {
  Collective collective = Collective::allreduce;
  std::uint32_t ranks = 1;
  std::uint32_t nodes = 1;
  std::uint32_t ranks_per_node = 1;  ///< In the fullest node
  std::uint32_t nics = 1;            ///< In use, per node
  std::uint32_t nic_owners = 1;      ///< The GPUs of a node that those NICs hang from
  NodeWiring wiring = NodeWiring::none;
  bool equal_nodes = true;  ///< All hold as many ranks

  [[nodiscard]] double ring_steps() const {
    return (collective == Collective::allreduce ? 2.0 : 1.0) * (ranks - 1);
  }
  /// Several nodes whose GPUs share a scale-up switch, and each have a NIC.
  [[nodiscard]] bool switched_rails() const {
    return wiring == NodeWiring::switched && nodes > 1 && ranks_per_node > 1 && equal_nodes &&
           nic_owners == ranks_per_node;
  }
  [[nodiscard]] bool switch_can_reduce() const {
    return wiring == NodeWiring::switched && equal_nodes;
  }
  [[nodiscard]] bool rooted() const {
    return collective == Collective::broadcast || collective == Collective::reduce;
  }
};

[[nodiscard]] Communicator communicator_of(Collective collective, const Layout& layout);

/// Every algorithm and protocol that the library could use.
[[nodiscard]] std::vector<Choice> possible_choices(const Communicator& group,
                                                   const Library& library, Bytes size);

/// Those left after tuning, by the library or its plug-in: one, unless it takes whichever is
/// fastest.
[[nodiscard]] std::vector<Choice> tuned_choices(const Communicator& group, const Profile& profile,
                                                Bytes size);

/// The time that NCCL expects of a ring, a tree, NVLS or PAT. It chooses by this estimate, from
/// nominal rates and constants of its own, so its choice is not always the fastest.
[[nodiscard]] Duration tuner_estimate(const Communicator& group, const Profile& profile,
                                      Choice choice, Bytes size);

/// What AWS's plug-in imposes; nothing where it leaves the choice to NCCL.
[[nodiscard]] std::optional<Choice> aws_choice(TunerPlugin tuner, const Communicator& group,
                                               Bytes size);

}  // namespace fabricsim
