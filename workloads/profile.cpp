#include "workloads/profile.hpp"

#include <algorithm>
#include <utility>

#include "fabrics/spec.hpp"

namespace fabricsim {
namespace {

Tuning tuning_for(const NodeSpec& node) {
  if (node.scale_up == ScaleUp::none) return Tuning::hopper;
  const double links_per_gpu = node.scale_up == ScaleUp::mesh ? node.gpus - 1 : 1;
  const Bandwidth per_gpu = node.scale_up_link.bandwidth * links_per_gpu;
  if (per_gpu <= 300_GBps) return Tuning::ampere;
  return per_gpu < 700_GBps ? Tuning::hopper : Tuning::blackwell;
}

/// From aws-ofi-nccl's src/platform-aws.cpp, in the order of Platform.
constexpr std::array<std::pair<TunerPlugin, Duration>, platform_names.size()> plugins = {{
    {TunerPlugin::nccl, 0_us},
    {TunerPlugin::nccl, 75_us},
    {TunerPlugin::aws_p5, 75_us},
    {TunerPlugin::aws_p5en, 35_us},
    {TunerPlugin::aws_p6, 35_us},
}};

Library library_for(const NodeSpec& node) {
  const auto [tuner, latency] = plugins.at(static_cast<std::size_t>(node.platform));
  // NVIDIA's racks have Grace CPUs.
  return {.tuning = tuning_for(node),
          .tuner = tuner,
          .arm_cpu = node.gpus > most_gpus_in_host,
          // Its EFA does not deliver 128 bytes in order.
          .ll128_on_network = node.platform != Platform::aws_p4d,
          .plugin_latency = latency};
}

}  // namespace

Profile default_profile(const FabricSpec& fabric) {
  const LinkSpec scale_up = fabric.fitted(fitted_tiers.scale_up, fabric.node.scale_up_link);
  const LinkSpec nic =
      fabric.fitted(fitted_tiers.network, fabric.node.nic_link.value_or(fabric.link));
  Profile profile;
  profile.costs.links = {{scale_up.latency, scale_up.efficiency}, {nic.latency, nic.efficiency}};
  profile.nominal_rate = {scale_up.bandwidth, nic.bandwidth};
  // NCCL doubles the channels that its search finds, and again if each is this fast (connect.cc).
  const std::uint32_t nics_per_gpu = std::max(fabric.node.nic_count() / fabric.node.gpus, 1U);
  profile.costs.channels_per_nic = nic.bandwidth * nics_per_gpu > 45_GBps ? 4 : 2;
  profile.library = library_for(fabric.node);
  return profile;
}

void apply_link_costs(const Profile& profile, FabricSpec& fabric) {
  const auto& [scale_up, network] = profile.costs.links;
  fabric.fits = {{std::string(fitted_tiers.scale_up), scale_up.latency, scale_up.efficiency},
                 {std::string(fitted_tiers.network), network.latency, network.efficiency}};
}

std::vector<std::string> unfitted_tiers(const Profile& profile,
                                        std::span<const std::string> used_tiers) {
  std::vector<std::string> unfitted;
  if (!profile.measured_tiers) return unfitted;
  for (const std::string& tier : used_tiers) {
    if (std::ranges::count(*profile.measured_tiers, tier) == 0) unfitted.push_back(tier);
  }
  return unfitted;
}

}  // namespace fabricsim
