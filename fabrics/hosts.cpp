#include "fabrics/hosts.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/host_list.hpp"
#include "core/names.hpp"
#include "core/text.hpp"
#include "fabrics/topology.hpp"

namespace fabricsim {
namespace {

std::uint32_t trays_of(const FabricShape& shape) {
  return shape.gpus_per_node / shape.gpus_per_host;
}

/// "a/b/c" is "a", "b" and "/c".
struct PartName {
  explicit PartName(const std::string& name) {
    const std::size_t first = std::min(name.find('/'), name.size());
    const std::size_t second = std::min(name.find('/', first + 1), name.size());
    owner = name.substr(0, first);
    if (first < name.size()) part = name.substr(first + 1, second - first - 1);
    rest = name.substr(second);
  }

  std::string owner;
  std::string part;
  std::string rest;
};

std::uint32_t simulated_host(const FabricShape& shape, std::string_view name) {
  const HostTable& table = *shape.hosts;
  const std::uint32_t host = table.hosts.at(name);
  const std::uint32_t simulated = shape.nodes * trays_of(shape);
  if (host < simulated) return host;
  throw InputError(fmt::format("{} is not simulated, since {}", table.hosts.names()[host],
                               table.why_left_out[host - simulated]),
                   "leave it out");
}

}  // namespace

std::string plain_name(std::string_view name) {
  std::string plain(name);
  std::ranges::replace_if(
      plain, [](char c) { return !is_letter(c) && !is_digit(c) && c != '.' && c != '-'; }, '_');
  return plain;
}

HostIndex::HostIndex(std::vector<std::string> names) : names_(std::move(names)) {
  for (std::uint32_t host = 0; host < names_.size(); ++host) {
    by_lower_case_.emplace(lower_case(names_[host]), host);
  }
}

std::optional<std::uint32_t> HostIndex::find(std::string_view name) const {
  const std::string plain = plain_name(name);
  const std::string lower = lower_case(plain);
  const auto& all = by_lower_case_;
  // '/' follows '.', so the second range is the name with any domain.
  for (const auto& [first, end] :
       {all.equal_range(lower),
        std::pair(all.lower_bound(lower + "."), all.lower_bound(lower + "/")),
        all.equal_range(lower.substr(0, lower.find('.')))}) {
    for (auto at = first; at != end; ++at) {
      if (names_[at->second] == plain || std::next(first) == end) return at->second;
    }
  }
  return std::nullopt;
}

std::uint32_t HostIndex::at(std::string_view name) const {
  if (const auto host = find(name)) return *host;
  const auto nearest =
      nearest_name(name, std::vector<std::string_view>(names_.begin(), names_.end()));
  throw InputError(
      in_quotes(name) + " names no host of this fabric",
      nearest ? fmt::format("did you mean {}?", *nearest) : "names look like " + names_[0]);
}

std::vector<std::uint32_t> hosts_named(const FabricShape& shape, std::string_view list) {
  if (!shape.hosts) {
    throw InputError(
        "found " + in_quotes(list) + ", but only a fabric read with fabric.from names its hosts",
        "give whole numbers, from 0");
  }
  const std::vector<std::string> names = expand_host_list(list);
  if (names.empty()) throw InputError("the host list is empty", "name at least one host");
  return mapped(names, [&](const std::string& name) { return simulated_host(shape, name); });
}

std::string node_name(const FabricShape& shape, std::uint32_t node) {
  return shape.hosts ? shape.hosts->hosts.names()[std::size_t{node} * trays_of(shape)]
                     : fmt::format("node{}", node);
}

std::string with_host_name(const FabricShape& shape, const std::string& part) {
  const PartName name(part);
  const auto node = shape.hosts ? match_name(name.owner, "node#") : std::nullopt;
  if (!node) return part;
  const std::vector<std::string>& hosts = shape.hosts->hosts.names();
  const std::uint64_t first = node->front() * trays_of(shape);
  if (const auto nic = match_name(name.part, "nic#")) {
    return hosts[first + nic->front() * trays_of(shape) / shape.nics_per_node] + "/" +
           shape.hosts->adapters[node->front() * shape.nics_per_node + nic->front()];
  }
  if (const auto gpu = match_name(name.part, "gpu#")) {
    return fmt::format("{}/gpu{}{}", hosts[first + gpu->front() / shape.gpus_per_host],
                       gpu->front() % shape.gpus_per_host, name.rest);
  }
  return hosts[first] + "/" + name.part + name.rest;
}

std::optional<std::string> with_node_number(const FabricShape& shape, const std::string& part) {
  if (!shape.hosts) return part;
  const PartName name(part);
  if (!shape.hosts->hosts.find(name.owner)) return std::nullopt;
  const std::uint32_t host = simulated_host(shape, name.owner);
  const std::uint32_t tray = host % trays_of(shape);
  const std::uint32_t nics = shape.nics_per_node / trays_of(shape);
  const auto in_node = [&](std::string_view kind, std::uint64_t index, std::uint32_t per_tray) {
    return fmt::format("node{}/{}{}{}", host / trays_of(shape), kind,
                       tray * per_tray + existing(kind, index, per_tray), name.rest);
  };
  for (std::uint32_t nic = 0; nic < nics; ++nic) {
    if (same_name(shape.hosts->adapters[host * nics + nic], name.part))
      return in_node("nic", nic, nics);
  }
  if (const auto nic = match_name(name.part, "nic#")) return in_node("nic", nic->front(), nics);
  if (const auto gpu = match_name(name.part, "gpu#"))
    return in_node("gpu", gpu->front(), shape.gpus_per_host);
  return fmt::format("node{}/{}{}", host / trays_of(shape), name.part, name.rest);
}

}  // namespace fabricsim
