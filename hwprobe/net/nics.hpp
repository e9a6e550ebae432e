#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "hwprobe/net_request.hpp"

struct fi_info;

namespace fabricsim::netprobe {

/// A libfabric domain that carries reliable sends and writes.
struct FabricNic {
  std::shared_ptr<fi_info> info;
  std::string provider;
  std::string name;
  std::string bus_id;      ///< empty if it is no PCI device
  std::optional<int> cpu;  ///< a core near it, for its thread
  std::string gpu_bus_id;  ///< the GPU that it serves, if any
};

/// The NICs of one provider, in bus order. Given `local_ip`, a provider that opens the kernel's
/// sockets is held to that address. Throws MissingHardware if there is none.
[[nodiscard]] std::vector<FabricNic> list_nics(const std::string& provider, MemoryKind memory,
                                               const std::string& local_ip);

/// Picks from `nics`, and gives each a core and a GPU. Listeners take cores from the far end, so
/// that two ends on one machine do not share any.
[[nodiscard]] std::vector<FabricNic> choose_nics(std::vector<FabricNic> nics,
                                                 const NicChoice& choice, bool listening);

[[nodiscard]] bool uses_kernel_sockets(const std::string& provider);
[[nodiscard]] bool has_rdma_nic(const std::string& provider);
/// Whether the target of a write can learn that it has arrived.
[[nodiscard]] bool signals_writes(const FabricNic& nic);

}  // namespace fabricsim::netprobe
