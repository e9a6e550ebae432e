#include "fabrics/topology.hpp"

#include <charconv>
#include <cmath>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/format.hpp"
#include "core/host_list.hpp"
#include "core/names.hpp"
#include "core/text.hpp"
#include "fabrics/hosts.hpp"

namespace fabricsim {
namespace {

constexpr std::uint64_t failure_stream = 0x6661696c0000;

Wiring wiring_to_match(const Topology& fabric) {
  const std::uint64_t links =
      std::max<std::uint64_t>(fabric.inventory().links(), duplex_of(fabric.link_count()));
  if (links <= most_searched_cables) return fabric.wiring();
  throw InputError("the fabric has " + grouped(links) + " links, and patterns and tiers work on " +
                       "up to " + grouped(most_searched_cables),
                   "name each part");
}

/// Keeps a seeded choice of `parts` for the failure at `index`. A larger share only adds to it.
Warnings keep_share(std::vector<Parts>& parts, const FabricSpec& spec, std::size_t index) {
  const double share = spec.failures[index].share.value_or(1);
  const std::size_t all = parts.size();
  Random(spec.seed, failure_stream + index).shuffle(parts);
  parts.resize(std::llround(share * static_cast<double>(all)));
  if (share == 0 || !parts.empty()) return {};
  return {{"ignored-setting",
           fmt::format("failures[{}] has no effect, since {:g}% of {} parts rounds to none", index,
                       100 * share, grouped(all))}};
}

/// The single parts of a failure that names hosts, or has a host list's brackets in its name.
std::vector<Failure> single_parts(const Failure& failure, const FabricShape& shape) {
  using enum Failure::Part;
  std::vector<Failure> parts;
  if (failure.part == node && !failure.name.empty()) {
    for (const std::uint32_t host : hosts_named(shape, failure.name)) {
      const bool whole = shape.gpus_per_host == shape.gpus_per_node;
      const std::uint32_t count = whole ? 1 : shape.gpus_per_host;
      for (std::uint32_t index = host * count; index < (host + 1) * count; ++index) {
        parts.push_back({.part = whole ? node : gpu, .index = index});
      }
    }
    return parts;
  }
  if (!contains(failure.name, '[')) return {failure};
  return mapped(expand_host_list(failure.name), [&](const std::string& name) {
    return Failure{failure.part, name};
  });
}

}  // namespace

Inventory Topology::inventory() const {
  Inventory inventory{.type = spec_.type->name, .nodes = shape_.nodes, .gpus = shape_.gpus()};
  inventory.gpus_per_host = shape_.gpus_per_host;
  count(inventory);
  price(inventory, spec_.prices);
  return inventory;
}

Warnings Topology::warnings() const {
  Warnings all = building_warnings(inventory(), spec_);
  add_warnings(all, design_warnings());
  for (const TierLink& own : spec_.tier_links) {
    if (std::ranges::count(tier_names_, own.tier) > 0) continue;
    all.push_back({"ignored-setting",
                   fmt::format("fabric.tier_links.{} has no effect, since this design has no such "
                               "tier",
                               own.tier)});
  }
  add_warnings(all, failure_warnings_);
  return all;
}

std::string Topology::cable_name(const Cable& cable) const {
  const std::string name = link_name(outward(cable.duplex));
  return name.substr(0, name.find(':'));
}

void Topology::plan_failures() {
  constexpr std::array part_keys{"link", "switch", "gpu", "node", "cube", "tier"};
  std::optional<Wiring> spelled_out;
  for (std::size_t index = 0; index < spec_.failures.size(); ++index) {
    const Failure& failure = spec_.failures[index];
    try {
      if (failure.names_many() && !spelled_out) spelled_out = wiring_to_match(*this);
      std::vector<Parts> hit = failure.names_many()
                                   ? parts_matching(*this, *spelled_out, failure)
                                   : mapped(single_parts(failure, shape_),
                                            [&](const Failure& one) { return parts_hit(one); });
      if (failure.share) add_warnings(failure_warnings_, keep_share(hit, spec_, index));
      for (Parts& parts : hit) {
        // A part that a spare replaced leaves the fabric as good as new.
        if (parts.cables.empty() && parts.gpus.empty()) continue;
        damages_.push_back({std::move(parts), failure.at, failure.until, failure.bandwidth});
      }
    } catch (const InputError& error) {
      const char* part = part_keys.at(static_cast<std::size_t>(failure.part));
      throw KeyError(fmt::format("failures[{}].{}", index, part), error.problem(), error.hint());
    }
  }
  at_start_.emplace(damages_, link_count(), shape_.gpus());
}

FabricShape single_gpu_nodes(std::uint32_t gpus) { return {.nodes = gpus, .nics_of_gpu = {{0}}}; }

void check_gpu_count(const char* key, double gpus) {
  if (gpus >= 1 && gpus <= most_gpus) return;
  throw KeyError(key, "that makes " + grouped(gpus) + " GPUs",
                 "a fabric may have 1 to " + grouped(most_gpus));
}

void check_cable_count(const FabricSpec& spec, std::uint64_t cables, std::uint64_t limit) {
  if (cables <= limit) return;
  throw KeyError(spec.size_key(), "that makes " + grouped(cables) + " links",
                 "this fabric may have up to " + grouped(limit));
}

std::optional<std::vector<std::uint64_t>> match_name(std::string_view name, std::string_view form) {
  std::string plain = lower_case(name);
  std::erase(plain, ' ');
  const char* next = plain.data();
  const char* const end = next + plain.size();
  std::vector<std::uint64_t> numbers;
  for (const char expected : form) {
    if (expected == '#') {
      const auto [rest, error] = std::from_chars(next, end, numbers.emplace_back());
      if (error != std::errc()) return std::nullopt;
      next = rest;
    } else if (next == end || *next++ != expected) {
      return std::nullopt;
    }
  }
  if (next != end) return std::nullopt;
  return numbers;
}

std::uint32_t existing(std::string_view part, std::uint64_t index, std::uint64_t count) {
  if (index < count) return static_cast<std::uint32_t>(index);
  const std::string range = count == 0   ? "this fabric has none"
                            : count == 1 ? fmt::format("the only one is {}0", part)
                                         : fmt::format("use {0}0 to {0}{1}", part, count - 1);
  throw InputError(fmt::format("there is no {}{}", part, index), range);
}

void reject_name(std::string_view kind, std::string_view name, std::string_view forms) {
  throw InputError(fmt::format("{} names no {} of this fabric", in_quotes(name), kind),
                   std::string(forms));
}

}  // namespace fabricsim
