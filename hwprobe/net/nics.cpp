#include "hwprobe/net/nics.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>

#include <fmt/format.h>

#include "core/errors.hpp"
#include "core/names.hpp"
#include "hwprobe/net/libfabric.hpp"
#include "hwprobe/topology/groups.hpp"
#include "hwprobe/topology/readers.hpp"

namespace fabricsim::netprobe {
namespace {

using InfoList = std::shared_ptr<fi_info>;

InfoList query_fabrics(const std::string& provider, MemoryKind memory, const char* source_ip) {
  const InfoList hints(libfabric().dupinfo(nullptr), libfabric().freeinfo);
  hints->ep_attr->type = FI_EP_RDM;
  hints->caps = FI_MSG | FI_RMA;
  hints->mode = FI_CONTEXT | FI_CONTEXT2;
  hints->domain_attr->threading = FI_THREAD_DOMAIN;
  hints->domain_attr->mr_mode =
      FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT;
  if (memory != MemoryKind::host) {
    hints->caps |= FI_HMEM;
    hints->domain_attr->mr_mode |= FI_MR_HMEM;
  }
  if (!provider.empty()) hints->fabric_attr->prov_name = strdup(provider.c_str());
  // EFA keeps its RDMA hardware off for callers of an API before 1.18.
  const std::uint32_t version = std::min<std::uint32_t>(libfabric().version(), FI_VERSION(1, 18));
  fi_info* found = nullptr;
  if (libfabric().getinfo(version, source_ip, nullptr, source_ip ? FI_SOURCE : 0, hints.get(),
                          &found) != 0) {
    return nullptr;
  }
  return {found, libfabric().freeinfo};
}

FabricNic describe_domain(const InfoList& list, fi_info* info) {
  FabricNic nic{{list, info}, info->fabric_attr->prov_name, info->domain_attr->name};
  // EFA names a domain after its device and endpoint type.
  if (nic.name.ends_with("-rdm")) nic.name.resize(nic.name.size() - std::strlen("-rdm"));
  if (info->nic && info->nic->bus_attr && info->nic->bus_attr->bus_type == FI_BUS_PCI) {
    const fi_pci_attr& pci = info->nic->bus_attr->attr.pci;
    nic.bus_id = fmt::format("{:04x}:{:02x}:{:02x}.{:x}", pci.domain_id, pci.bus_id, pci.device_id,
                             pci.function_id);
  }
  return nic;
}

/// libfabric lists the best provider first, and each domain several times.
std::vector<FabricNic> domains_of_first_provider(const InfoList& list) {
  std::vector<FabricNic> nics;
  for (fi_info* info = list.get(); info != nullptr; info = info->next) {
    const FabricNic nic = describe_domain(list, info);
    // efa-direct limits sends to about 8 KiB.
    if (std::string_view(info->fabric_attr->name) == "efa-direct") continue;
    if (!nics.empty() && nic.provider != nics[0].provider) continue;
    if (std::ranges::count(nics, nic.name, &FabricNic::name) == 0) nics.push_back(nic);
  }
  std::ranges::stable_sort(nics, {}, &FabricNic::bus_id);
  return nics;
}

std::optional<int> position_in_node(const FabricNic& nic, const NodeTopology& node) {
  const auto found = std::ranges::find_if(node.nics, [&](const NodeDevice& device) {
    return device.bus_id == nic.bus_id || device.name == nic.name;
  });
  if (found == node.nics.end()) return std::nullopt;
  return static_cast<int>(found - node.nics.begin());
}

std::vector<FabricNic> named_nics(const std::vector<FabricNic>& nics,
                                  const std::vector<std::string>& names) {
  std::vector<FabricNic> chosen;
  for (const std::string& name : names) {
    const auto found = std::ranges::find(nics, name, &FabricNic::name);
    if (found == nics.end()) {
      std::vector<std::string_view> known(nics.size());
      std::ranges::transform(nics, known.begin(), &FabricNic::name);
      throw InputError(fmt::format("{} has no NIC {} to use here; it has {}", nics[0].provider,
                                   in_quotes(name), list_names(known, "and")));
    }
    chosen.push_back(*found);
  }
  return chosen;
}

std::vector<FabricNic> nics_of_gpu(std::vector<FabricNic> nics, const NodeTopology& node, int gpu) {
  if (node.gpus.empty()) throw MissingHardware("this machine has no GPU");
  const auto position = static_cast<std::size_t>(gpu);
  if (position >= node.gpus.size()) {
    throw InputError(fmt::format("there is no GPU {}; the last is {}", gpu, node.gpus.size() - 1));
  }
  const std::string provider = nics[0].provider;
  const std::vector<int> group = gpu_groups(node)[position].nics;
  std::erase_if(nics, [&](const FabricNic& nic) {
    return std::ranges::count(group, position_in_node(nic, node)) == 0;
  });
  if (nics.empty())
    throw MissingHardware(fmt::format("GPU {} has no {} NIC near it", gpu, provider));
  for (FabricNic& nic : nics) nic.gpu_bus_id = node.gpus[position].bus_id;
  return nics;
}

void place_nics(std::vector<FabricNic>& nics, const NodeTopology& node, bool listening) {
  const std::vector<GpuGroup> groups = gpu_groups(node);
  std::map<std::vector<int>, std::size_t> cores_taken;
  for (FabricNic& nic : nics) {
    const std::optional<int> position = position_in_node(nic, node);
    if (!position) continue;
    const std::vector<int>& cores = node.nics[static_cast<std::size_t>(*position)].local_cpus;
    if (!cores.empty()) {
      const std::size_t turn = cores_taken[cores]++ % cores.size();
      nic.cpu = cores[listening ? cores.size() - 1 - turn : turn];
    }
    for (std::size_t gpu = 0; gpu < groups.size() && nic.gpu_bus_id.empty(); ++gpu) {
      if (std::ranges::count(groups[gpu].nic_share, *position) > 0) {
        nic.gpu_bus_id = node.gpus[gpu].bus_id;
      }
    }
  }
}

}  // namespace

std::vector<FabricNic> list_nics(const std::string& provider, MemoryKind memory,
                                 const std::string& local_ip) {
  const auto query = [&](const std::string& name, const char* source_ip = nullptr) {
    return domains_of_first_provider(query_fabrics(name, memory, source_ip));
  };
  std::vector<FabricNic> nics = query(provider.empty() ? "efa" : provider);
  if (nics.empty() && provider.empty()) nics = query("");
  if (!nics.empty() && !local_ip.empty() && uses_kernel_sockets(nics[0].provider)) {
    nics = query(nics[0].provider, local_ip.c_str());
  }
  if (!nics.empty()) return nics;
  throw MissingHardware(
      fmt::format("libfabric {} ({}) finds no {}device for reliable sends and writes in {} memory; "
                  "fi_info lists what it finds",
                  libfabric().release(), libfabric().library.path(),
                  provider.empty() ? "" : printable(provider) + " ", name_of(memory)));
}

std::vector<FabricNic> choose_nics(std::vector<FabricNic> nics, const NicChoice& choice,
                                   bool listening) {
  const NodeTopology node = discover_with_hwloc();
  if (choice.empty()) nics.resize(1);
  if (!choice.names.empty()) nics = named_nics(nics, choice.names);
  if (choice.gpu) nics = nics_of_gpu(nics, node, *choice.gpu);
  place_nics(nics, node, listening);
  return nics;
}

bool uses_kernel_sockets(const std::string& provider) {
  const std::string core = provider.substr(0, provider.find(';'));
  return core == "tcp" || core == "net" || core == "sockets" || core == "udp";
}

bool has_rdma_nic(const std::string& provider) {
  return !uses_kernel_sockets(provider) && provider != "shm" && provider != "sm2";
}

bool signals_writes(const FabricNic& nic) {
  // cxi reports completion data for its sends, and has fi_writedata only in new releases, if asked.
  return nic.info->domain_attr->cq_data_size > 0 &&
         (nic.provider != "cxi" || std::getenv("FI_CXI_ENABLE_WRITEDATA") != nullptr);
}

}  // namespace fabricsim::netprobe
