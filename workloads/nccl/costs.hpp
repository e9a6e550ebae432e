#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "collectives/request.hpp"
#include "core/units.hpp"

namespace fabricsim {

/// One value for each class of path.
template <class T>
struct ByPath {
  T scale_up{};
  T network{};

  [[nodiscard]] T& operator[](bool remote) { return remote ? network : scale_up; }
  [[nodiscard]] const T& operator[](bool remote) const { return remote ? network : scale_up; }
};

/// The links of one class: those inside a node, or those between a NIC and its first switch.
struct LinkCosts {
  Duration latency;  ///< Of one link
  double efficiency = 1;
  Duration per_message;  ///< The least time between two messages of one sender
};

/// What a protocol adds to one hop.
struct HopCosts {
  Duration latency;
  double efficiency = 1;
  Bandwidth channel_rate;  ///< How fast one channel passes a chunk on
};

struct ProtocolCosts {
  Duration launch;
  ByPath<HopCosts> hop;
};

/// Every number that calibration can fit. The library's defaults are NCCL 2.30's own estimates
/// (src/graph/tuning.cc) less a path of 1 us, or round guesses where it has none.
struct Costs {
  ByPath<LinkCosts> links;
  std::array<ProtocolCosts, 3> protocols = {{
      {6600_ns, {{0_ns, 0.5, 5_GBps}, {1700_ns, 0.5, 2_GBps}}},
      {14_us, {{900_ns, 0.92, 15_GBps}, {5_us, 0.92, 15_GBps}}},
      {8400_ns, {{2400_ns, 1, 25_GBps}, {13_us, 1, 25_GBps}}},
  }};
  double channels_per_nic = 4;
  /// The CPU posts the messages of a NIC's channels in turn.
  Duration per_post = 700_ns;
  double simple_posts = 2;  ///< Per channel and step of a ring; the other protocols make one
  ByPath<double> tree_efficiency = {0.92, 0.92};
  /// NCCL expects 85% of the rate, on seven of eight channels.
  ByPath<double> nvls_efficiency = {0.74, 0.92};
  Duration nvls_launch = 25_us;
  /// PAT takes few steps, but its kernel still walks through every rank.
  Duration pat_per_rank = 2800_ns;
  double pat_efficiency = 0.75;
  ByPath<double> alltoall_efficiency = {1, 1};
  ByPath<double> sendrecv_efficiency = {1, 1};
  /// What a hop over the network adds to a send, in an all-to-all too. It takes the place of the
  /// protocol's, which is of a step inside a collective.
  Duration send_latency = 13_us;
  /// Among many ranks a peer gets one channel. NCCL finds one for each NIC, and doubles them.
  double sendrecv_channels_per_nic = 2;
  Bandwidth sendrecv_channel_rate = 25_GBps;
  /// What a GPU spends on each peer of an all-to-all.
  ByPath<Duration> per_peer = {300_ns, 1_us};
  /// On top of that, if the NIC takes the bytes inline, which the CPU must copy from the GPU.
  Duration per_inline_send;
  Bytes largest_inline_send;

  [[nodiscard]] const ProtocolCosts& of(Protocol protocol) const {
    return protocols[static_cast<std::size_t>(protocol)];
  }
};

/// One number of a Costs, under its dotted key in a profile.
struct Parameter {
  enum class Kind : std::uint8_t { time, rate, share, count, size };

  std::string key;
  Kind kind = Kind::time;
  std::variant<Duration*, Bandwidth*, double*, Bytes*> target;

  /// In seconds, in bytes a second, in bytes, or bare.
  [[nodiscard]] double value() const;
  void set(double value) const;
  /// As a profile spells it.
  [[nodiscard]] std::string text() const;
};

/// In the order of a profile. They point into `costs`.
[[nodiscard]] std::vector<Parameter> parameters_of(Costs& costs);

}  // namespace fabricsim
