#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/units.hpp"

namespace fabricsim {

enum class TransportType : std::uint8_t { roce, infiniband, uec };
inline constexpr std::array<std::string_view, 3> transport_names{"roce", "infiniband", "uec"};

enum class CongestionControl : std::uint8_t { none, dcqcn, nscc };
inline constexpr std::array<std::string_view, 3> congestion_control_names{"none", "dcqcn", "nscc"};

/// A queue marks no packet below `min`, `probability` of them at `max`, and all above that.
struct EcnSpec {
  std::optional<Bytes> min;
  std::optional<Bytes> max;
  std::optional<double> probability;
};

/// The defaults are those of HPCC's ns-3 (Li et al., SIGCOMM 2019), which follows Mellanox's NICs.
struct DcqcnSpec {
  double gain = 1.0 / 256;
  Duration alpha_period = 1_us;
  Duration cut_period = 4_us;
  Duration increase_period = 300_us;
  std::optional<Bandwidth> additive_increase;
  std::optional<Bandwidth> hyper_increase;
  std::optional<Bandwidth> min_rate;
};

/// The most that a connection may have sent without an acknowledgement.
struct WindowSpec {
  enum class Kind : std::uint8_t { none, bdp, fixed };

  Kind kind = Kind::none;
  Bytes size;  ///< If fixed
};

/// `fabric.transport`. What is unset follows from each link's rate and latency.
struct TransportSpec {
  TransportType type = TransportType::roce;
  CongestionControl congestion_control = CongestionControl::none;
  Bytes mtu = 4_KiB;  ///< Payload
  std::optional<Bytes> header;
  std::optional<Bytes> buffer;  ///< Of one switch
  bool pfc = true;
  EcnSpec ecn;
  DcqcnSpec dcqcn;
  WindowSpec window;
  std::optional<Duration> timeout;

  /// Of a RoCE switch with ports of that rate.
  [[nodiscard]] static Bytes usual_buffer(Bandwidth rate) { return 32_MiB * (rate / 400_Gbps); }

  /// RoCE's is that of HPCC's ns-3, and Ultra Ethernet's that of htsim. InfiniBand has a local
  /// route header of 8 bytes, a base transport header of 12, and 6 of checksums.
  [[nodiscard]] Bytes header_size() const {
    constexpr std::array usual{36_B, 26_B, 64_B};
    return header.value_or(usual[static_cast<std::size_t>(type)]);
  }
  /// Of a full packet.
  [[nodiscard]] double payload_share() const { return mtu / (mtu + header_size()); }

  /// DCQCN's Kmin, which HPCC's scripts scale with the port's rate.
  [[nodiscard]] Bytes dcqcn_threshold(Bandwidth rate) const {
    return ecn.min.value_or(1'600'000_B * (rate / 400_Gbps));
  }
};

/// Whether a tier's links carry the transport's packets. Those inside a node do not.
[[nodiscard]] constexpr bool is_network_tier(std::string_view tier) {
  return tier != "scale_up" && tier != "pcie" && tier != "socket";
}

}  // namespace fabricsim
