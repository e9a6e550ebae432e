#include <algorithm>
#include <charconv>
#include <set>

#include <fmt/core.h>
#include <pugixml.hpp>

#include "core/errors.hpp"
#include "core/names.hpp"
#include "core/text.hpp"
#include "hwprobe/topology/known_parts.hpp"
#include "hwprobe/topology/pci.hpp"
#include "hwprobe/topology/readers.hpp"

namespace fabricsim {
namespace {

/// "00000000,00ffffff": hexadecimal words of 32 CPUs, highest first.
std::vector<int> cpus_in_mask(std::string_view mask) {
  constexpr std::size_t longest = 4096;
  std::vector<int> cpus;
  std::string_view rest = mask;
  for (int base = 0; !rest.empty(); base += 32) {
    const std::size_t comma = rest.rfind(',');
    const std::string_view word = rest.substr(comma + 1);
    std::uint32_t bits = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), bits, 16);
    if (error != std::errc() || end != word.data() + word.size() || mask.size() > longest) {
      throw InputError(
          fmt::format("affinity {} is not a CPU mask such as 00000000,00ffffff", in_quotes(mask)));
    }
    for (int bit = 0; bit < 32; ++bit) {
      if ((bits >> bit & 1U) != 0) cpus.push_back(base + bit);
    }
    rest = comma == std::string_view::npos ? "" : rest.substr(0, comma);
  }
  return cpus;
}

/// The attribute also holds a programming interface, in its low byte.
unsigned pci_class_in(pugi::xml_attribute attribute) { return attribute.as_uint() >> 8; }

class NcclReader {
 public:
  NodeTopology read(pugi::xml_node root) {
    for (const pugi::xml_node cpu : root.children("cpu")) {
      NodeDevice place;
      if (const int numa = cpu.attribute("numaid").as_int(-1); numa >= 0) place.numa = numa;
      place.local_cpus = cpus_in_mask(cpu.attribute("affinity").value());
      add_children(cpu, place);
    }
    if (node_.gpus.empty()) throw InputError("this NCCL topology lists no GPU");
    number_gpus();
    add_direct_links();
    class_by_pci_tree(node_);
    node_.slow_links = links_slower_than_twins(node_);
    return node_;
  }

 private:
  void add_children(pugi::xml_node parent, NodeDevice place) {
    place.bridges.push_back(bridge_count_++);
    for (const pugi::xml_node pci : parent.children("pci")) {
      add_device(pci, place);
      add_children(pci, place);
    }
  }

  void add_device(pugi::xml_node pci, NodeDevice device) {
    device.name = device.bus_id = lower_case(pci.attribute("busid").value());
    device.vendor = pci.attribute("vendor").as_uint();
    device.model = pci.attribute("device").as_uint();
    device.pcie_rate =
        pcie_rate(pci.attribute("link_speed").as_double(), pci.attribute("link_width").as_int());
    const unsigned pci_class = pci_class_in(pci.attribute("class"));
    if (pci.child("gpu") || is_gpu(pci_class, device)) {
      if (!gpu_elements_.emplace(device.bus_id, pci.child("gpu")).second) {
        throw InputError(fmt::format("two GPUs have the busid {}", in_quotes(device.bus_id)));
      }
      node_.gpus.push_back({device});
      node_.gpus.back().nvlink_rate =
          nvlink_rate_of_capability(pci.child("gpu").attribute("sm").as_int());
    } else if (pci.child("nic").child("net")) {
      add_ports(pci.child("nic"), device);
    } else if (is_rdma_nic(pci_class, device)) {
      node_.nics.push_back(device);
    }
    check_device_count(node_.gpus.size() + node_.nics.size());
  }

  void add_ports(pugi::xml_node nic, NodeDevice device) {
    for (const pugi::xml_node net : nic.children("net")) {
      // NCCL's socket transport reports port 0 and no GPUDirect.
      const bool rdma = net.attribute("gdr").as_bool() || net.attribute("port").as_int() > 0;
      if (!rdma) continue;
      device.name = net.attribute("name").as_string(device.bus_id.c_str());
      device.port_rate = 1_Gbps * net.attribute("speed").as_double() / 1000;
      node_.nics.push_back(device);
      check_device_count(node_.nics.size());
    }
  }

  /// By the runtime's numbers if the file gives each GPU its own, else in bus order.
  void number_gpus() {
    std::ranges::sort(node_.gpus, {}, &NodeDevice::bus_id);
    std::set<int> numbers;
    for (NodeGpu& gpu : node_.gpus) {
      gpu.index = gpu_elements_[gpu.bus_id].attribute("dev").as_int(-1);
      if (gpu.index >= 0) numbers.insert(gpu.index);
    }
    for (int position = 0; NodeGpu & gpu : node_.gpus) {
      if (numbers.size() != node_.gpus.size()) gpu.index = position++;
      gpu.name = fmt::format("GPU {}", gpu.index);
    }
    std::ranges::sort(node_.gpus, {}, &NodeGpu::index);
  }

  void add_direct_links() {
    std::map<int, int> into_switches;
    for (const NodeGpu& gpu : node_.gpus) {
      for (const pugi::xml_node link : gpu_elements_[gpu.bus_id].children()) {
        const std::string_view kind = link.name();
        if (kind != "nvlink" && kind != "xgmi") continue;
        const int count = std::clamp(link.attribute("count").as_int(), 0, 1024);
        const int nvlinks = kind == "nvlink" ? count : 0;
        const auto peer = std::ranges::find(
            node_.gpus, lower_case(link.attribute("target").value()), &NodeDevice::bus_id);
        if (pci_class_in(link.attribute("tclass")) == nvswitch_class) {
          into_switches[gpu.index] += nvlinks;
        } else if (peer != node_.gpus.end() && peer->index != gpu.index) {
          node_.pairs[{gpu.index, peer->index}] = {
              .link = LinkClass::direct, .nvlinks = nvlinks, .xgmi = kind == "xgmi"};
        }
      }
    }
    for (const auto& [src, up] : into_switches) {
      for (const auto& [dst, down] : into_switches) {
        if (src == dst) continue;
        node_.pairs[{src, dst}] = {
            .link = LinkClass::direct, .nvlinks = std::min(up, down), .switched = true};
      }
    }
    // Vendors' files give the PCIe tree alone; NCCL adds the GPUs and their links when it runs.
    node_.knows_direct_links =
        std::ranges::all_of(gpu_elements_, [](const auto& gpu) { return !gpu.second.empty(); });
  }

  NodeTopology node_{"NCCL topology"};
  std::map<std::string, pugi::xml_node> gpu_elements_;
  int bridge_count_ = 0;
};

}  // namespace

NodeTopology read_nccl_xml(pugi::xml_node root) { return NcclReader().read(root); }

}  // namespace fabricsim
