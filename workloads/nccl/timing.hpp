#pragma once

#include <cstdint>

#include "workloads/nccl/chain.hpp"
#include "workloads/nccl/choice.hpp"

namespace fabricsim {

/// Which of a profile's `algorithms` a schedule is costed as. One that NCCL lacks is taken to be
/// written as well as its ring is.
enum class Kernel : std::uint8_t { ring, tree, nvls, pat, alltoall, sendrecv };

/// One schedule over one group of a fabric, surveyed.
struct NcclCandidate {
  Communicator group;
  Kernel kernel = Kernel::ring;
  std::uint32_t channels = 0;    ///< The user's; 0 leaves them to the library
  std::uint32_t chunks = 0;      ///< Likewise
  double phases = 1;             ///< Launched one after another
  double posts_per_message = 1;  ///< Between nodes, in an all-to-all
  Bytes size;                    ///< Of the buffer that was surveyed
  ByPath<LinkCosts> links;       ///< The costs that the fabric was built with
  ChainSurvey chain;
  LoadSurvey loads;  ///< See needs_loads()
};

/// Sends between pairs are not forwarded chunk by chunk, so their pace does not depend on loads.
[[nodiscard]] constexpr bool needs_loads(Kernel kernel) { return kernel < Kernel::alltoall; }

/// What the library does to a streamed schedule. The engine finds what the links make of it.
struct Pace {
  ByPath<Duration> wait;      ///< Before a connection drains, besides its path's latency
  ByPath<double> efficiency;  ///< Of the algorithm and the protocol together
  Duration least;             ///< The whole time on links of any rate
  Duration latency;           ///< The longest wait and path
};

/// `costs` need not have the links, nor `size` be the one, that the candidate was surveyed with.
[[nodiscard]] Pace pace_of(const NcclCandidate& candidate, const Costs& costs, Protocol protocol,
                           Bytes size);

/// The time for which the busiest link works.
[[nodiscard]] Duration drain_of(const NcclCandidate& candidate, const Costs& costs,
                                Protocol protocol, Bytes size);

/// How long before the end of a stage its flows would be done, on links of their own.
[[nodiscard]] Duration slack_of(const NcclCandidate& candidate, const Costs& costs,
                                Protocol protocol);

/// The engine's time in closed form, from the busiest link, for fitting and for choosing.
[[nodiscard]] Duration estimate_of(const NcclCandidate& candidate, const Costs& costs,
                                   Protocol protocol, Bytes size);

}  // namespace fabricsim
