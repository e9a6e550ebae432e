#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/units.hpp"
#include "hwprobe/link_class.hpp"

namespace fabricsim {

/// The time of one iteration. Each repeat times `iterations` of them and takes their mean.
struct ProbeTiming {
  Duration median, min, max;
  int repeats = 0;
  int iterations = 0;
};

enum class TransferKind { one_way, both_ways, host_to_device, device_to_host, fan_out };
constexpr auto names_of(TransferKind /*kind*/) {
  return std::to_array<std::string_view>(
      {"one-way", "both-ways", "host-to-device", "device-to-host", "fan-out"});
}

/// Copies that run at once, and the sizes to try.
struct Transfer {
  TransferKind kind = TransferKind::one_way;
  int gpu = 0;             ///< the source, or the only GPU of a host copy
  std::vector<int> peers;  ///< none for a host copy, one for a pair, any number for a fan-out
  std::vector<Bytes> sizes;
};

struct PeerSample {
  Bytes size;  ///< of each copy
  ProbeTiming time;
};

struct MeasuredTransfer {
  Transfer transfer;
  LinkClass link = LinkClass::unknown;  ///< the worst among its pairs; `host` for a host copy
  bool peer_access = false;             ///< if not, copies between GPUs went through the host
  bool verified = false;                ///< every byte arrived intact
  std::vector<PeerSample> samples;      ///< smallest first; none unless verified
  std::string error;                    ///< why there are no samples
  bool corrupt = false;                 ///< the reason is wrong data, not a failed call
  /// The GPU began only once the copies were queued. If not, a small copy's time is the host's cost
  /// of issuing it.
  bool held = false;
};

struct PeerDevice {
  std::string name;
  std::string bus_id;
  int index = 0;
};

/// The output of `probe peer`.
struct PeerResult {
  std::string host;
  std::string runtime;  ///< "hip" or "cuda"
  int runtime_version = 0;
  std::vector<PeerDevice> gpus;
  std::vector<MeasuredTransfer> transfers;
  std::optional<std::string> scale_up;  ///< "switch" or "mesh", if the fan-outs tell
  std::vector<std::string> flags;       ///< what is wrong with the machine
  std::vector<std::string> notes;
  std::string library;               ///< the runtime's file
  std::optional<std::string> error;  ///< why the probe stopped early
};

enum class NetOperation { send, write };
constexpr auto names_of(NetOperation /*kind*/) {
  return std::to_array<std::string_view>({"send", "write"});
}

struct NetSample {
  Bytes size;
  /// Half a round trip. Absent when several NICs run at once.
  std::optional<ProbeTiming> latency;
  /// Per message on each NIC, from the first send of a window to the receiver's answer. So it holds
  /// a share of one round trip.
  ProbeTiming stream;
};

/// One operation on some NICs at once. Its data has been checked.
struct NetSeries {
  NetOperation operation = NetOperation::send;
  std::vector<std::string> nics;
  std::vector<NetSample> samples;  ///< smallest first
};

/// The output of `probe net`.
struct NetResult {
  std::string host;       ///< the sender
  std::string peer_host;  ///< the receiver
  bool loopback = false;  ///< both ends on one machine, so the figures describe no network
  std::string provider;   ///< "efa", "tcp;ofi_rxm", "shm", ...
  std::string libfabric_version;
  std::string memory;  ///< "host", "cuda" or "hip"
  int window = 0;
  bool pinned = false;                  ///< every thread of both ends ran near its NIC
  std::optional<bool> emulated_writes;  ///< known only on EFA
  std::vector<NetSeries> series;
  /// Whether the NICs reach GPU memory with no copy through the host. Empty if nothing says.
  std::optional<bool> gpu_direct;
  std::vector<std::string> libraries;  ///< the sender's libfabric, and its GPU runtime if used
  std::vector<std::string> flags;      ///< what is wrong with the machine
  std::vector<std::string> notes;
  std::optional<std::string> error;  ///< why the probe stopped early
};

using ProbeResult = std::variant<PeerResult, NetResult>;

/// The copies of one iteration: 2 both ways, one per peer in a fan-out, else 1.
[[nodiscard]] int copy_count(const Transfer& transfer);

/// The median rate, summed over all copies or NICs.
[[nodiscard]] Bandwidth total_rate(const Transfer& transfer, const PeerSample& sample);
[[nodiscard]] Bandwidth total_rate(const NetSeries& series, const NetSample& sample);

[[nodiscard]] std::string to_json_text(const PeerResult& result);
[[nodiscard]] std::string to_json_text(const NetResult& result);

/// Reads what to_json_text wrote. Throws InputError, naming `source`, on anything else.
[[nodiscard]] ProbeResult read_probe_result(std::string_view json, const std::string& source);

/// How the most NICs that ran one operation at once compare with one alone.
struct NicScaling {
  bool capped = false;  ///< something that they share limits them
  std::string sentence;
};
[[nodiscard]] std::optional<NicScaling> nic_scaling(const NetResult& result,
                                                    NetOperation operation);

/// What the figures do and do not describe, and how the rate grows with NICs, as sentences.
[[nodiscard]] std::vector<std::string> net_notes(const NetResult& result);

}  // namespace fabricsim
