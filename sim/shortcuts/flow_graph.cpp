#include "sim/shortcuts/flow_graph.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "core/random.hpp"

namespace fabricsim {
namespace {

enum class VertexKind : std::uint8_t { rank, flow, link };

/// Leaves out the last digits, in which sums taken in another order differ.
std::uint64_t rounded_bits(double figure) {
  constexpr int dropped = 12;
  return (std::bit_cast<std::uint64_t>(figure) + (1U << (dropped - 1))) >> dropped;
}

std::uint64_t colour_of(VertexKind kind, std::uint64_t first) {
  return mix(mix(0, static_cast<std::uint64_t>(kind)), first);
}

}  // namespace

std::uint32_t FlowGraph::add_ranks(std::size_t count, std::uint64_t colour) {
  const auto first = static_cast<std::uint32_t>(colours_.size());
  colours_.insert(colours_.end(), count, colour_of(VertexKind::rank, colour));
  return first;
}

std::uint32_t FlowGraph::vertex_of(LinkId link) {
  std::uint32_t& number = link_vertices_.touch(link);
  if (number == 0) {
    links_.push_back(link);
    colours_.push_back(
        colour_of(VertexKind::link, rounded_bits(paths_.router().rate(link).bytes_per_s())));
    number = static_cast<std::uint32_t>(colours_.size());
  }
  return number - 1;
}

void FlowGraph::add(const RoutedMessage& routed, const Owner& owner) {
  constexpr std::uint64_t sends_label = 1;
  constexpr std::uint64_t receives_label = 2;
  for (const Route::Flow& flow : routed.route.flows) {
    const Duration wait = routed.cost.wait + flow.latency;
    const Bytes size = flow.share * routed.message.size / routed.cost.efficiency;
    const auto vertex = static_cast<std::uint32_t>(colours_.size());
    colours_.push_back(
        mix(mix(colour_of(VertexKind::flow, owner.colour), rounded_bits(wait.seconds())),
            rounded_bits(size.count())));
    flows_.push_back({wait, size, flow.share, owner.sender, owner.receiver, owner.tag,
                      routed.repeats(), vertex, static_cast<std::uint32_t>(edges_.size()),
                      flow.link_count});
    for (const auto [link, fraction] : routed.route.links_of(flow))
      edges_.push_back({vertex, vertex_of(link), std::bit_cast<std::uint64_t>(fraction)});
    if (owner.sender != no_rank) edges_.push_back({vertex, owner.sender, sends_label});
    if (owner.receiver != no_rank) edges_.push_back({vertex, owner.receiver, receives_label});
  }
}

std::optional<FlowGraph::Quotient> FlowGraph::fold(double most_share) const {
  const auto most_classes =
      static_cast<std::size_t>(most_share * static_cast<double>(colours_.size()));
  auto found = refine_colours(colours_, edges_, most_classes);
  if (!found || flows_.empty()) return std::nullopt;
  Quotient made{.classes = *std::move(found)};
  const std::vector<std::uint32_t>& classes = made.classes;
  std::vector<double> sizes(std::ranges::max(classes) + 1);
  for (const std::uint32_t each : classes) ++sizes[each];

  constexpr std::uint32_t unnumbered = std::numeric_limits<std::uint32_t>::max();
  std::vector<std::uint32_t> numbers(sizes.size(), unnumbered);  // By class, among its own kind
  for (const LinkId link : links_) {
    std::uint32_t& number = numbers[classes[link_vertices_[link] - 1]];
    if (number != unnumbered) continue;
    number = static_cast<std::uint32_t>(made.rates.size());
    made.rates.push_back(paths_.router().rate(link));
  }
  const auto rank_number = [&](std::uint32_t rank) {
    if (rank == no_rank) return no_rank;
    std::uint32_t& number = numbers[classes[rank]];
    return number = number == unnumbered ? made.ranks++ : number;
  };
  for (const RoutedFlow& flow : flows_) {
    const std::uint32_t own = classes[flow.vertex];
    if (numbers[own] == unnumbered) {
      numbers[own] = static_cast<std::uint32_t>(made.flows.size());
      Flow& one = made.flows.emplace_back(Flow{flow.wait, flow.size, rank_number(flow.sender),
                                               rank_number(flow.receiver), flow.steps});
      std::map<std::uint32_t, double> fractions;  // By class
      for (const LabelledEdge& edge : std::span(edges_).subspan(flow.first_edge, flow.link_count))
        fractions[classes[edge.b]] += std::bit_cast<double>(edge.label);
      for (const auto& [link, fraction] : fractions)
        one.links.push_back({numbers[link], fraction * sizes[own] / sizes[link]});
    }
    Flow& one = made.flows[numbers[own]];
    one.messages += flow.messages;
    if (one.tags.empty() || one.tags.back() != flow.tag) one.tags.push_back(flow.tag);
  }
  return made;
}

}  // namespace fabricsim
