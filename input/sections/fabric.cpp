#include <algorithm>
#include <iterator>

#include <fmt/core.h>

#include "core/format.hpp"
#include "input/sections/fabric/families.hpp"
#include "input/sections/sections.hpp"

namespace fabricsim {
namespace {

const std::vector<FabricReader>& fabric_readers() {
  static const std::vector<FabricReader> readers = [] {
    std::vector<FabricReader> all;
    for (FabricFamily& family : fabric_families())
      std::ranges::move(family, std::back_inserter(all));
    return all;
  }();
  return readers;
}

const Takes<const FabricReader*>& fabric_type() {
  static const auto type = takes::choice(mapped(fabric_readers(), [](const FabricReader& reader) {
    return std::pair(reader.type->name, &reader);
  }));
  return type;
}

const Keys<FabricSpec>& common_fabric_keys() {
  static const Keys<FabricSpec> keys{
      {"preset", takes::preset(BuiltinKind::fabric).form,
       "Start from this fabric; keys beside it override"},
      {"type", fabric_type().form, "The kind of design"},
      {"link", &FabricSpec::link, takes::section(link_keys()), "Each link"},
      {"routing", &FabricSpec::routing, takes::one_of<Routing>(routing_names),
       "How a message picks its path"},
      {"transport", &FabricSpec::transport, transport_section(),
       "The protocol of the network: for the packet engine, and for the headers that it costs"},
      {"prices", &FabricSpec::prices, prices_section(),
       "Assumed; a network part's are at 400 Gb/s, and scale with its rate"},
      {"building", &FabricSpec::building, building_section(),
       "Limits that the design is checked against"},
  };
  return keys;
}

/// So that one file can compare types, a later choice of type may leave any key behind.
bool predates_type(const Section& value, const Section& fabric) {
  return value.layer() < fabric["type"].layer();
}

void refuse_other_types_keys(const Section& fabric, const FabricReader& reader) {
  for (const Form& key : fabric_form().parts) {
    const Section value = fabric[key.name];
    if (!value || std::ranges::count(common_fabric_keys().names(), key.name) > 0 ||
        std::ranges::count(reader.keys.names(), key.name) > 0) {
      continue;
    }
    if (predates_type(value, fabric) || (key.is_neutral && key.is_neutral(value))) continue;
    if (&reader == &imported_reader()) {
      const bool is_size = key.name == "nodes" || key.name == "gpus";
      value.fail(
          fmt::format("the file of fabric.from gives the whole fabric; {}",
                      is_size ? "to use a part, set workload.ranks or fabric.hosts" : "remove it"));
    }
    value.fail(fmt::format("it has no effect on a {} fabric; remove it", reader.type->name));
  }
}

/// The tiers of `tier_links` differ by family, as the keys beside it do.
void refuse_other_types_tiers(const Section& fabric, const FabricReader& reader) {
  const Section given = fabric["tier_links"];
  const std::vector<Form> keys = reader.keys.form().parts;
  const auto own = std::ranges::find(keys, "tier_links", &Form::name);
  if (!given || own == keys.end() || predates_type(given, fabric)) return;
  given["host"].forbid("host links are the NICs'; set node.nics");
  given.allow(own->key_names());
}

/// Another type's default routing, left behind, gives way to this type's.
bool is_left_behind(Routing routing, const Section& fabric, const FabricType& type) {
  const auto is_default = [routing](const FabricReader& other) {
    return other.type->routings.front() == routing;
  };
  return predates_type(fabric["routing"], fabric) &&
         std::ranges::count(type.routings, routing) == 0 &&
         std::ranges::any_of(fabric_readers(), is_default);
}

/// A preset's trays give way to a later number of GPUs that they do not divide.
void fit_trays(const Section& given, NodeSpec& node) {
  if (node.gpus % node.host_gpus() != 0 && given["gpus_per_host"].layer() < given["gpus"].layer()) {
    node.gpus_per_host.reset();
  }
}

void read_fabric_size(const Section& fabric, FabricSpec& spec) {
  const Section nodes = fabric["nodes"];
  const Section gpus = fabric["gpus"];
  if (!nodes && !gpus) fabric.fail("it has no size; add nodes or gpus");
  if (!gpus) {
    spec.nodes = nodes.count(1, most_gpus);
    return;
  }
  const std::uint32_t count = gpus.count(1, most_gpus);
  const std::uint32_t per_node = spec.node.gpus;
  spec.nodes = count / per_node;
  spec.sized_in_gpus = true;
  if (count % per_node != 0) {
    gpus.fail(fmt::format("{} GPUs do not make whole nodes of {}; use {}{}", grouped(count),
                          per_node,
                          spec.nodes == 0 ? "" : fmt::format("{} or ", spec.nodes * per_node),
                          (spec.nodes + 1) * per_node));
  }
  if (nodes && nodes.count(1, most_gpus) != spec.nodes) {
    gpus.fail(fmt::format("{} GPUs make {} nodes, not the {} of fabric.nodes; keep one of the two",
                          grouped(count), grouped(spec.nodes), nodes.text()));
  }
}

}  // namespace

Keys<FabricSpec> size_keys() {
  return {{"nodes", takes::count(1, most_gpus).form, "Size in nodes"},
          {"gpus", takes::count(1, most_gpus).form, "Size in GPUs"}};
}

Keys<FabricSpec> hashing_keys() {
  return {{"connections", &FabricSpec::connections, takes::count(1, 1024).neutral_at(1),
           "Connections that share each message, each with its own hash"}};
}

Keys<FabricSpec> tier_link_keys(Names tiers, std::string_view meaning) {
  const Keys<TierLink> link =
      link_keys().within<TierLink>(&TierLink::link) +
      Keys<TierLink>{{"length", &TierLink::length_m, link_length("30km"),
                      "Of one link; its fibre adds 5 us a km to the latency"}};
  Keys<FabricSpec> each{};
  for (const std::string_view tier : tiers) {
    const auto read = [link, tier](const Section& given, FabricSpec& spec) {
      spec.tier_links.push_back(link.read(given, {std::string(tier), spec.link}));
    };
    each.add({tier, link.form(), read, "By default like fabric.link"});
  }
  const auto read = [each](const Section& given, FabricSpec& spec) { each.read_into(spec, given); };
  return {{"tier_links", each.form(), read, meaning}};
}

const Form& fabric_form() {
  static const Form form = [] {
    Keys<FabricSpec> all = common_fabric_keys();
    for (const FabricReader& reader : fabric_readers()) all = std::move(all) + reader.keys;
    return Form::section((all + imported_reader().keys).form().parts);
  }();
  return form;
}

FabricSpec read_fabric(const Section& root) {
  const Section fabric = root["fabric"];
  if (!fabric) fabric.fail("the section is missing; add one, such as {type: fat-tree, gpus: 64}");
  fabric.allow(fabric_form().key_names());
  const FabricReader& named = *fabric_type().read(fabric["type"]);
  const bool imported = fabric["from"] && named.type->name == imported_reader().type->name;
  const FabricReader& reader = imported ? imported_reader() : named;
  refuse_other_types_keys(fabric, reader);
  refuse_other_types_tiers(fabric, reader);

  FabricSpec spec{.type = reader.type, .design = reader.design};
  common_fabric_keys().read_into(spec, fabric);
  if (spec.routing && is_left_behind(*spec.routing, fabric, *spec.type)) spec.routing.reset();
  if (!spec.routing && spec.transport && spec.transport->type == TransportType::uec &&
      std::ranges::count(spec.type->routings, Routing::ecmp) > 0 &&
      std::ranges::count(spec.type->routings, Routing::spray) > 0) {
    spec.routing = Routing::spray;  // As Ultra Ethernet does
  }
  spec.failures = failure_list().read(root["failures"]);
  if (std::ranges::any_of(spec.failures,
                          [](const Failure& one) { return one.share.has_value(); })) {
    spec.seed = model_keys().read(root["model"]).seed;
  }
  if (reader.has_nodes) {
    if (root["node"]["nics"]) spec.node.nic_link = spec.link;  // Unless they say otherwise
    spec.node = node_keys().read(root["node"], spec.node);
    fit_trays(root["node"], spec.node);
    if (!imported) read_fabric_size(fabric, spec);
  } else if (root["node"] && !predates_type(root["node"], fabric)) {
    root["node"].fail(fmt::format(
        "a {} fabric links GPUs directly and has no nodes; remove the section, or set node: null",
        spec.type->name));
  }
  reader.keys.read_into(spec, fabric);
  if (imported) import_fabric(root, spec);
  if (reader.finish != nullptr) reader.finish(fabric, spec);
  if (fabric["prices"]["gpu_w"] && !fabric["building"]["gpu_power"]) {
    spec.building.gpu_power_w = 0;  // building_warnings() then takes the bill's
  }
  if (!spec.building.host_link_length_m && !spec.building.link_length_m &&
      std::ranges::none_of(spec.tier_links,
                           [](const TierLink& own) { return own.length_m.has_value(); })) {
    fabric["building"]["link_reach"].forbid(
        "it has no effect alone; add link_length or host_link_length");
  }
  return spec;
}

}  // namespace fabricsim
