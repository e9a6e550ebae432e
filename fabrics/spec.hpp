#pragma once

#include <any>
#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/units.hpp"
#include "fabrics/fabric.hpp"
#include "fabrics/transport_spec.hpp"

namespace fabricsim {

inline constexpr std::uint32_t most_gpus = 4'194'304;

/// One direction of a link.
struct LinkSpec {
  Bandwidth bandwidth = 400_Gbps;  ///< Nominal: what is bought and priced
  Duration latency = 500_ns;
  double efficiency = 1;

  [[nodiscard]] Bandwidth usable() const { return bandwidth * efficiency; }
};

/// Measured costs that replace the stated ones on every link of a tier.
struct TierFit {
  std::string tier;  ///< One of Fabric::tier_names(); any other has no effect
  std::optional<Duration> latency;
  std::optional<double> efficiency;
};

/// A cloud's instance type, which comes with a network plug-in that steers NCCL.
enum class Platform : std::uint8_t { none, aws_p4d, aws_p5, aws_p5en, aws_p6 };
inline constexpr std::array<std::string_view, 5> platform_names{"none", "aws-p4d", "aws-p5",
                                                                "aws-p5en", "aws-p6"};

/// One scale-up domain. GPUs that no scale-up link joins talk over PCIe if it has a stated rate,
/// and over the network otherwise.
struct NodeSpec {
  std::uint32_t gpus = 1;
  ScaleUp scale_up = ScaleUp::none;
  LinkSpec scale_up_link;               ///< Per GPU on a switch, per pair in a mesh
  std::optional<std::uint32_t> island;  ///< Consecutive GPUs that scale-up joins; all if unset
  std::optional<std::uint32_t> nics;    ///< One per GPU if unset
  std::optional<LinkSpec> nic_link;     ///< All of a NIC's ports together; as the fabric's if unset
  std::optional<LinkSpec> pcie;         ///< Per GPU; unlimited if unset
  bool gpudirect = true;
  std::uint32_t sockets = 1;
  LinkSpec socket_link;  ///< Between each two sockets
  Platform platform = Platform::none;

  [[nodiscard]] std::uint32_t nic_count() const { return nics.value_or(gpus); }
};

enum class Routing : std::uint8_t { ecmp, spray, adaptive, dimension_order, minimal, valiant };

/// In the order of Routing.
inline constexpr std::array<std::string_view, 6> routing_names{
    "ecmp", "spray", "adaptive", "dimension-order", "minimal", "valiant"};

[[nodiscard]] constexpr std::string_view name_of(Routing routing) {
  return routing_names[static_cast<std::size_t>(routing)];
}

struct FabricSpec;
class Topology;

/// One value of `fabric.type`. A family defines its types in its own folder.
struct FabricType {
  std::string_view name;
  std::span<const Routing> routings;  ///< Those that it accepts, its usual default first
  /// Names the fields of a KeyError within the `fabric` section.
  std::unique_ptr<Topology> (*build)(const FabricSpec& spec);
};

enum class Medium : std::uint8_t { single_mode, multi_mode, copper };

/// At 400 Gb/s. The defaults are from Wang et al., "Rail-only" (2023).
struct Prices {
  double port_usd = 694;
  double port_w = 18;
  double transceiver_usd = 199;
  double transceiver_w = 9;
  Medium host_medium = Medium::single_mode;
  Medium medium = Medium::single_mode;
};

/// The limits that a design is checked against.
struct Building {
  std::optional<double> power_w;
  double gpu_power_w = 1200;  ///< With the GPU's share of hosts, network and cooling
  std::optional<double> host_link_length_m;
  std::optional<double> link_length_m;
  std::optional<double> link_reach_m;  ///< What the medium allows if unset
};

struct Failure {
  enum class Part : std::uint8_t { link, network_switch, gpu, node, cube };

  Part part = Part::link;
  std::string name;         ///< Of a link or switch
  std::uint32_t index = 0;  ///< Of a GPU, node or cube
  Duration at;
  std::optional<Duration> until;
  double bandwidth = 0;  ///< The share that is left

  [[nodiscard]] bool down_throughout() const {
    return at == Duration() && !until && bandwidth == 0;
  }
};

/// A scenario's `node`, `fabric` and `failures`. Errors name its fields by those three parts.
struct FabricSpec {
  const FabricType* type = nullptr;
  std::any design;             ///< The spec of the type's family, such as a ClosSpec
  std::uint32_t nodes = 0;     ///< Unless the design sets the size
  bool sized_in_gpus = false;  ///< So that errors name the key that the user wrote
  NodeSpec node;
  LinkSpec link;
  std::optional<Routing> routing;  ///< The type's own default if unset
  std::uint32_t connections = 1;   ///< That share each message, each with its own hash
  std::optional<TransportSpec> transport;
  Prices prices;
  Building building;
  std::vector<Failure> failures;
  std::vector<TierFit> fits;

  template <class Design>
  [[nodiscard]] const Design& as() const {
    return std::any_cast<const Design&>(design);
  }
  template <class Design>
  [[nodiscard]] Design& as() {
    return std::any_cast<Design&>(design);
  }

  [[nodiscard]] Routing chosen_routing() const { return routing.value_or(type->routings.front()); }
  [[nodiscard]] const char* size_key() const { return sized_in_gpus ? "gpus" : "nodes"; }
  /// `count` nodes, in the unit of size_key().
  [[nodiscard]] std::uint64_t size_of(std::uint64_t count) const {
    return count * (sized_in_gpus ? node.gpus : 1);
  }

  /// `stated` less the transport's headers; or with the fit for its tier, which has paid for them.
  [[nodiscard]] LinkSpec fitted(std::string_view tier, LinkSpec stated) const {
    if (transport && is_network_tier(tier)) stated.efficiency *= transport->payload_share();
    for (const TierFit& fit : fits) {
      if (fit.tier != tier) continue;
      stated.latency = fit.latency.value_or(stated.latency);
      stated.efficiency = fit.efficiency.value_or(stated.efficiency);
    }
    return stated;
  }
};

}  // namespace fabricsim
