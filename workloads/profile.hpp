#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/units.hpp"
#include "core/warnings.hpp"
#include "workloads/nccl/costs.hpp"

namespace fabricsim {

struct FabricSpec;

/// How the library picks an algorithm: by NCCL's estimates for one generation of GPUs, which can
/// be wrong, or always the fastest.
enum class Tuning : std::uint8_t { ampere, hopper, blackwell, fastest };
inline constexpr std::array<std::string_view, 4> tuning_names = {"ampere", "hopper", "blackwell",
                                                                 "fastest"};

/// Who has the first word: NCCL's own tuner, or one of the maps in AWS's plug-in.
enum class TunerPlugin : std::uint8_t { nccl, aws_p5, aws_p5en, aws_p6 };
inline constexpr std::array<std::string_view, 4> tuner_names = {"nccl", "aws-p5", "aws-p5en",
                                                                "aws-p6"};

/// What decides the collective library's choice of algorithm and protocol.
struct Library {
  Tuning tuning = Tuning::hopper;
  TunerPlugin tuner = TunerPlugin::nccl;
  bool before_2_23 = false;  ///< NCCL then had no PAT, and expected slower hops of a Simple tree
  bool amd_cpu = false;
  bool arm_cpu = false;
  bool ll128_on_network = true;
  bool nvls = false;
  double tree_rating = 1;   ///< The rate that its search finds for trees, over that for rings
  Duration plugin_latency;  ///< What the network plug-in tells the library to expect of a hop

  bool operator==(const Library&) const = default;
};

/// One table of the logs that a profile was fitted to.
struct MeasuredRuns {
  Collective collective = Collective::allreduce;
  std::uint32_t hosts = 1;
  std::uint32_t gpus_per_host = 1;
  Bytes smallest;
  std::optional<Bytes> largest;
};

/// What is known about a cluster beyond its nominal design. Without a file it holds the defaults.
struct Profile {
  Costs costs;  ///< Its `links` are those of the fabric as built
  Library library;
  /// The time that the GPU's kernels should take, over what a measured step shows.
  std::optional<double> gpu_efficiency;
  bool has_library = false;  ///< Its file describes the library, and not the links alone
  /// Of one scale-up link and one NIC. The library plans with these, not with what they deliver.
  ByPath<Bandwidth> nominal_rate = {450_GBps, 400_Gbps};
  /// Unset without a file.
  std::optional<std::vector<std::string>> measured_tiers;
  std::vector<MeasuredRuns> measured;
  Warnings warnings;  ///< Of the measurements behind it
};

inline constexpr int profile_version = 1;

/// A larger node is a rack of several hosts.
inline constexpr std::uint32_t most_gpus_in_host = 16;

/// The tiers that Costs::links describes.
inline constexpr ByPath<std::string_view> fitted_tiers = {"scale_up", "host"};

/// The defaults for a fabric that nobody has measured.
[[nodiscard]] Profile default_profile(const FabricSpec& fabric);

/// Makes `fabric` use the profile's link costs.
void apply_link_costs(const Profile& profile, FabricSpec& fabric);

/// Those of the tiers that carried bytes which the profile never measured; none without a file.
[[nodiscard]] std::vector<std::string> unfitted_tiers(const Profile& profile,
                                                      std::span<const std::string> used_tiers);

}  // namespace fabricsim
