#include "hwprobe/topology/groups.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/lists.hpp"
#include "hwprobe/topology/index_list.hpp"
#include "hwprobe/topology/pci.hpp"

namespace fabricsim {
namespace {

bool nearer(const NicPath& a, const NicPath& b) {
  return a.link != b.link ? a.link < b.link : a.closeness > b.closeness;
}

GpuGroup nearest_nics(const NodeTopology& node, const NodeGpu& gpu,
                      const std::vector<bool>& left_out) {
  GpuGroup group;
  NicPath best{LinkClass::host, 0};
  for (std::size_t nic = 0; nic < node.nics.size(); ++nic) {
    const NicPath& path = gpu.nic_paths[nic];
    const bool taken =
        path.link >= LinkClass::host && std::ranges::any_of(node.gpus, [&](const NodeGpu& other) {
          return nearer(other.nic_paths[nic], path);
        });
    if (left_out[nic] || taken || nearer(best, path)) continue;
    if (nearer(path, best)) group.nics.clear();
    best = path;
    group.nic_class = path.link;
    group.nics.push_back(static_cast<int>(nic));
  }
  return group;
}

/// One of several takers.
struct Turn {
  std::size_t place = 0;
  std::size_t takers = 0;
};

/// Equal shares, leaving any remainder out. With too few items, neighbours share one.
std::vector<int> even_share(const std::vector<int>& items, Turn turn) {
  if (items.empty()) return {};
  const std::size_t each = items.size() / turn.takers;
  if (each == 0) return {items[turn.place * items.size() / turn.takers]};
  const auto first = items.begin() + static_cast<std::ptrdiff_t>(turn.place * each);
  return {first, first + static_cast<std::ptrdiff_t>(each)};
}

/// Linux numbers second threads in a run of their own, as in 0-47,96-143. Sharing out each run
/// keeps a core's threads with one GPU.
std::vector<int> share_of_threads(const std::vector<int>& threads, Turn turn) {
  const std::vector<std::vector<int>> runs = consecutive_runs(threads);
  if (runs.size() != 2 || runs[0].size() != runs[1].size()) return even_share(threads, turn);
  std::vector<int> share = even_share(runs[0], turn);
  for (const int sibling : even_share(runs[1], turn)) share.push_back(sibling);
  return share;
}

template <class Item, class Key>
Turn turn_among_equals(const std::vector<Item>& items, std::size_t own, Key key) {
  Turn turn;
  for (std::size_t other = 0; other < items.size(); ++other) {
    if (items[other].*key != items[own].*key) continue;
    ++turn.takers;
    if (other < own) ++turn.place;
  }
  return turn;
}

}  // namespace

std::vector<bool> slow_nics(const NodeTopology& node) {
  const bool by_port = std::ranges::all_of(node.nics, is_plausible, &NodeDevice::port_rate);
  const auto rate_of = [&](const NodeDevice& nic) {
    return by_port ? nic.port_rate : nic.pcie_rate;
  };
  std::map<Bandwidth, Bandwidth> totals;
  const NodeDevice* main_kind = nullptr;
  for (const NodeDevice& nic : node.nics) {
    if (!is_plausible(rate_of(nic))) continue;
    const Bandwidth total = totals[rate_of(nic)] += rate_of(nic);
    if (main_kind == nullptr || total > totals[rate_of(*main_kind)]) main_kind = &nic;
  }
  std::vector<bool> slow;
  for (const NodeDevice& nic : node.nics) {
    const bool halved = main_kind != nullptr && is_plausible(rate_of(nic)) &&
                        rate_of(nic) <= rate_of(*main_kind) / 2;
    // A slow PCIe link on a card of the main kind is a fault, which slow_links flags.
    slow.push_back(halved &&
                   (by_port || nic.vendor != main_kind->vendor || nic.model != main_kind->model));
  }
  return slow;
}

std::vector<GpuGroup> gpu_groups(const NodeTopology& node) {
  const std::vector<bool> slow = slow_nics(node);
  std::vector<GpuGroup> groups;
  groups.reserve(node.gpus.size());
  for (const NodeGpu& gpu : node.gpus) {
    groups.push_back(nearest_nics(node, gpu, slow));
    if (groups.back().nics.empty())
      groups.back() = nearest_nics(node, gpu, std::vector<bool>(slow.size()));
  }
  for (std::size_t i = 0; i < groups.size(); ++i) {
    groups[i].nic_share = even_share(groups[i].nics, turn_among_equals(groups, i, &GpuGroup::nics));
    const std::vector<int>& local = node.gpus[i].local_cpus;
    const Turn turn = turn_among_equals(node.gpus, i, &NodeGpu::local_cpus);
    groups[i].cpus = node.knows_cores ? even_share(local, turn) : share_of_threads(local, turn);
  }
  return groups;
}

WorstPair worst_pair(const NodeTopology& node, const std::vector<int>& gpus) {
  if (gpus.size() < 2) throw InputError("a group needs at least two GPUs");
  const std::vector<int> known = gpu_indices(node);
  WorstPair worst{gpus, gpus[0], gpus[1]};
  for (const int src : gpus) {
    if (std::ranges::count(known, src) == 0) {
      throw InputError(
          fmt::format("there is no GPU {}; the node has {}", src, index_list_text(known)));
    }
    for (const int dst : gpus) {
      const LinkClass link = node.pair(src, dst).link;
      if (src != dst && link > worst.link) worst = {gpus, src, dst, link};
    }
  }
  return worst;
}

std::vector<int> gpu_indices(const NodeTopology& node) {
  return mapped(node.gpus, &NodeGpu::index);
}

}  // namespace fabricsim
