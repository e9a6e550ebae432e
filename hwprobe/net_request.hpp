#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hwprobe/probe_process.hpp"
#include "hwprobe/results.hpp"
#include "hwprobe/sampling.hpp"

namespace fabricsim {

inline constexpr int largest_window = 256;
inline constexpr int most_nics = 64;
inline constexpr Bytes largest_message = 1_GiB;

enum class NetRole { listen, connect, loopback };
constexpr auto names_of(NetRole /*kind*/) {
  return std::to_array<std::string_view>({"listen", "connect", "loopback"});
}

enum class MemoryKind { automatic, host, cuda, hip };
constexpr auto names_of(MemoryKind /*kind*/) {
  return std::to_array<std::string_view>({"auto", "host", "cuda", "hip"});
}

/// At most one is set. With none, the provider's first NIC is used.
struct NicChoice {
  std::vector<std::string> names;
  std::optional<int> gpu;
  bool all = false;

  [[nodiscard]] bool empty() const { return names.empty() && !gpu && !all; }
};

/// What to measure. The connecting end also sends it to the listening one.
struct NetRequest {
  NetRole role = NetRole::loopback;
  std::string address;
  std::string provider;  ///< empty: efa if present, else libfabric's first choice
  MemoryKind memory = MemoryKind::automatic;
  NicChoice nics;
  std::vector<NetOperation> operations;
  std::vector<Bytes> sizes;  ///< smallest first
  int window = 32;
  Effort effort;
  Duration timeout = 15_s;  ///< the longest wait without progress
};

[[nodiscard]] std::string to_json_text(const NetRequest& request);

/// Checks every limit, since the text may come from the network.
[[nodiscard]] NetRequest read_net_request(std::string_view text);

/// Plays the request's role. After each size, both ends report the whole NetResult so far.
void measure_network(const NetRequest& request, const ProbeReport& report);

}  // namespace fabricsim
