#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "sim/analysis/schedule_walk.hpp"
#include "sim/shortcuts/colour_refinement.hpp"

namespace fabricsim {

/// Sorts ranks, flows and links into classes that cannot be told apart. Two ranks are alike if they
/// send and await alike flows, two flows if they have one wait and size and join alike ranks over
/// alike links, and two links if they have one rate and carry alike flows. What is alike starts
/// alike and so stays alike. A hash collision that only some of them meet tells them apart.
class FlowGraph {
 public:
  static constexpr std::uint32_t no_rank = std::numeric_limits<std::uint32_t>::max();

  /// It stands for its class. Ranks and links are classes too, each dense from 0.
  struct Flow {
    Duration wait;
    Bytes size;  ///< On the wire
    std::uint32_t sender = no_rank;
    std::uint32_t receiver = no_rank;
    std::uint32_t steps = 0;
    double messages = 0;  ///< That it stands for in each step
    /// It loads one link of each class for all the flows of its own class that cross that link.
    std::vector<LinkShare> links;
    std::vector<std::uint32_t> tags;  ///< Of its class
  };
  struct Quotient {
    std::vector<Flow> flows;
    std::vector<Bandwidth> rates;
    std::uint32_t ranks = 0;             ///< That send or receive
    std::vector<std::uint32_t> classes;  ///< By what add_ranks() returns; not dense
  };
  /// Whose flows they are. Those of different colours are never alike; a tag is only passed on.
  struct Owner {
    std::uint32_t sender = no_rank;
    std::uint32_t receiver = no_rank;
    std::uint32_t tag = 0;
    std::uint64_t colour = 0;
  };

  explicit FlowGraph(MessageRouter& paths) : paths_(paths), link_vertices_(paths.adder_of(0)) {}

  /// Ranks, or whatever else times flows, such as ops. Returns the first one's number.
  std::uint32_t add_ranks(std::size_t count, std::uint64_t colour);
  /// Two that are alike must then be tied to alike ones. A tie has no direction.
  void tie(std::uint32_t one, std::uint32_t other) { edges_.push_back({one, other}); }
  /// Tags must not fall from call to call.
  void add(const RoutedMessage& routed, const Owner& owner);

  /// Nothing if there are more classes than `most_share` of the ranks, flows and links.
  [[nodiscard]] std::optional<Quotient> fold(double most_share) const;
  [[nodiscard]] std::size_t flow_count() const { return flows_.size(); }

 private:
  struct RoutedFlow {
    Duration wait;
    Bytes size;
    double messages;  ///< Its share of one
    std::uint32_t sender;
    std::uint32_t receiver;
    std::uint32_t tag;
    std::uint32_t steps;
    std::uint32_t vertex;
    std::uint32_t first_edge;  ///< To its links
    std::uint32_t link_count;
  };

  std::uint32_t vertex_of(LinkId link);

  MessageRouter& paths_;
  std::vector<std::uint64_t> colours_;  ///< By vertex
  std::vector<LabelledEdge> edges_;
  std::vector<RoutedFlow> flows_;
  LazyArray<std::uint32_t> link_vertices_;  ///< By LinkId: its vertex + 1, or 0
  std::vector<LinkId> links_;
};

}  // namespace fabricsim
