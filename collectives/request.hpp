#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/ids.hpp"
#include "core/units.hpp"

namespace fabricsim {

enum class Collective : std::uint8_t {
  allreduce,
  reducescatter,
  allgather,
  alltoall,
  broadcast,
  reduce,
  sendrecv,
  moe,
};

/// In the order of Collective.
inline constexpr std::array<std::string_view, 8> collective_names = {
    "allreduce", "reducescatter", "allgather", "alltoall",
    "broadcast", "reduce",        "sendrecv",  "moe"};

[[nodiscard]] constexpr std::string_view name_of(Collective collective) {
  return collective_names[static_cast<std::size_t>(collective)];
}

/// NCCL's wire formats, from the quickest to start to the fastest.
enum class Protocol : std::uint8_t { ll, ll128, simple };
inline constexpr std::array<std::string_view, 3> protocol_names = {"ll", "ll128", "simple"};

/// One mixture-of-experts layer.
struct MoeSpec {
  std::uint32_t experts = 1;
  std::uint32_t top_k = 1;
  std::uint32_t tokens = 0;  ///< Per GPU
  std::uint32_t hidden = 0;
  std::uint32_t node_limit = 0;  ///< 0 for none
  double dispatch_bytes = 2;     ///< Per value
  double combine_bytes = 2;
  double skew = 0;        ///< Expert e is (e + 1)^-skew times as popular as expert 0
  bool balanced = false;  ///< Send the expected volumes instead of routing each token

  auto operator<=>(const MoeSpec&) const = default;
};

/// What each rank sends to each rank.
struct ByteMatrix {
  std::uint32_t ranks = 0;
  std::vector<Bytes> cells;  ///< Row by row; a row is a sender
  /// The node that each rank's label names, from 0. Empty if the labels name none.
  std::vector<std::uint32_t> nodes;

  [[nodiscard]] Bytes at(Rank from, Rank to) const {
    return cells[static_cast<std::size_t>(from) * ranks + to];
  }
};

/// One collective, with the choices that shape its schedule. Fields are named like workload keys.
struct Request {
  Collective collective = Collective::allreduce;
  std::string algorithm = "ring";  ///< As algorithm_names() spells it
  Bytes size;                      ///< The whole buffer on one rank, as in nccl-tests

  std::optional<bool> multiport;  ///< Unset: only on a torus
  std::uint32_t channels = 0;     ///< 0: for rings and trees one per NIC in use, otherwise 1
  std::uint32_t chunks = 0;       ///< In the pipeline of a tree or a chain; 0: chosen by size
  bool rebalance = false;         ///< Share the buffer among channels by their NICs' health
  std::string inter_node;         ///< Empty unless given; see inter_node_of()
  Rank root = 0;                  ///< Of broadcast and reduce
  std::uint32_t shift = 1;        ///< In sendrecv, rank r sends to r + shift
  MoeSpec moe;
  std::shared_ptr<const ByteMatrix> matrix;  ///< If set, an all-to-all's sizes
  std::optional<Protocol> protocol;  ///< Under the library's costs. Unset: the library's choice

  // From the scenario's model.
  bool on_receipt = false;  ///< Trees and chains pace themselves by dependencies
  bool serial_relay = false;
  std::uint64_t seed = 1;

  /// Matrices compare by address.
  auto operator<=>(const Request&) const = default;
};

/// The size that results report: `size`, a matrix's largest row, or all copies of one GPU's tokens
/// there and back.
[[nodiscard]] Bytes nominal_size(const Request& request);

/// Bus bandwidth over algorithm bandwidth, as nccl-tests defines it.
[[nodiscard]] double bus_factor(Collective collective, std::uint32_t ranks);

}  // namespace fabricsim
