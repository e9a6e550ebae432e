#include <sstream>

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/graphml.hpp>
#include <boost/graph/graphviz.hpp>

#include "core/errors.hpp"
#include "core/format.hpp"
#include "fabrics/topology.hpp"

namespace fabricsim {
namespace {

constexpr std::uint64_t most_exported_links = 2'000'000;

struct ExportedLink {
  std::string name;
  std::string tier;
  double bytes_per_s = 0;
  double latency_s = 0;
};

using ExportedGraph = boost::adjacency_list<boost::vecS, boost::vecS, boost::undirectedS,
                                            Wiring::Device, ExportedLink>;

ExportedGraph exported_graph(const Topology& fabric) {
  const std::uint64_t links =
      std::max<std::uint64_t>(fabric.inventory().links(), duplex_of(fabric.link_count()));
  if (links > most_exported_links) {
    throw Refusal("the fabric has " + grouped(links) + " links and an export may have " +
                      grouped(most_exported_links),
                  "export one with fewer nodes");
  }
  const Wiring wiring = fabric.wiring();
  ExportedGraph graph;
  for (const Wiring::Device& device : wiring.devices) boost::add_vertex(device, graph);
  for (const Edge& edge : wiring.edges) {
    const LinkId link = outward(edge.cable.duplex);
    const std::string name = fabric.link_name(link);
    boost::add_edge(edge.from, edge.to,
                    {name.substr(0, name.find(':')), fabric.tier_names()[fabric.tier_of(link)],
                     edge.link.bandwidth.bytes_per_s(), edge.link.latency.seconds()},
                    graph);
  }
  for (const Wiring::Attachment& joint : wiring.attachments) {
    boost::add_edge(joint.from, joint.to, {.tier = "attachment"}, graph);
  }
  return graph;
}

boost::dynamic_properties attributes_of(ExportedGraph& graph, const char* device_name_key) {
  boost::dynamic_properties attributes;
  attributes.property(device_name_key, boost::get(&Wiring::Device::name, graph));
  attributes.property("kind", boost::get(&Wiring::Device::kind, graph));
  attributes.property("link", boost::get(&ExportedLink::name, graph));
  attributes.property("tier", boost::get(&ExportedLink::tier, graph));
  attributes.property("bytes_per_s", boost::get(&ExportedLink::bytes_per_s, graph));
  attributes.property("latency_s", boost::get(&ExportedLink::latency_s, graph));
  return attributes;
}

}  // namespace

std::string to_dot(const Topology& fabric) {
  ExportedGraph graph = exported_graph(fabric);
  std::ostringstream out;
  // A name such as "graph" or "node" is a keyword of DOT, so devices go by number.
  boost::dynamic_properties attributes = attributes_of(graph, "label");
  attributes.property("node_id", boost::get(boost::vertex_index, graph));
  boost::write_graphviz_dp(out, graph, attributes);
  return out.str();
}

std::string to_graphml(const Topology& fabric) {
  ExportedGraph graph = exported_graph(fabric);
  std::ostringstream out;
  boost::write_graphml(out, graph, attributes_of(graph, "name"), true);
  return out.str();
}

}  // namespace fabricsim
