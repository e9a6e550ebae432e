#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/boykov_kolmogorov_max_flow.hpp>

#include "fabrics/wiring.hpp"

namespace fabricsim {
namespace {

using FlowTraits = boost::adjacency_list_traits<boost::vecS, boost::vecS, boost::bidirectionalS>;

struct FlowArc {
  double capacity = 0;
  double residual = 0;
  FlowTraits::edge_descriptor reverse;
};

using FlowGraph = boost::adjacency_list<boost::vecS, boost::vecS, boost::bidirectionalS,
                                        boost::no_property, FlowArc>;

void add_arc_pair(FlowGraph& graph, std::uint32_t from, std::uint32_t to, Bandwidth there,
                  Bandwidth back) {
  const auto arc = boost::add_edge(from, to, {there.bytes_per_s()}, graph).first;
  const auto reverse = boost::add_edge(to, from, {back.bytes_per_s(), 0, arc}, graph).first;
  graph[arc].reverse = reverse;
}

}  // namespace

Bandwidth narrowest_cut(std::uint32_t vertices, const std::vector<Edge>& edges,
                        std::span<const Halves> halves) {
  const std::uint32_t source = vertices;
  const std::uint32_t sink = vertices + 1;
  FlowGraph graph(vertices + 2);
  for (const Edge& edge : edges) {
    add_arc_pair(graph, edge.from, edge.to, edge.link.bandwidth, edge.link.bandwidth);
  }
  for (std::uint32_t vertex = 0; vertex < halves.size(); ++vertex) {
    const auto [first, second] = halves[vertex];
    if (first > Bandwidth()) add_arc_pair(graph, source, vertex, first, Bandwidth());
    if (second > Bandwidth()) add_arc_pair(graph, vertex, sink, second, Bandwidth());
  }
  return Bandwidth(boost::boykov_kolmogorov_max_flow(
      graph, boost::get(&FlowArc::capacity, graph), boost::get(&FlowArc::residual, graph),
      boost::get(&FlowArc::reverse, graph), boost::get(boost::vertex_index, graph), source, sink));
}

}  // namespace fabricsim
