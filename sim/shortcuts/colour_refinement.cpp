#include "sim/shortcuts/colour_refinement.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "core/random.hpp"

namespace fabricsim {
namespace {

/// Hopcroft's way: when a class splits, the edges into its largest part follow from those into the
/// others, so each edge is looked at about log(vertices) times.
class Refinement {
 public:
  Refinement(std::size_t vertices, std::span<const LabelledEdge> edges)
      : first_arcs_(vertices + 1),
        arcs_(2 * edges.size()),
        order_(vertices),
        class_of_(vertices),
        sums_(vertices),
        classes_{{0, static_cast<std::uint32_t>(vertices), true}},
        splitters_{0} {
    std::iota(order_.begin(), order_.end(), 0);
    places_ = order_;
    for (const LabelledEdge& edge : edges) {
      ++first_arcs_[edge.a];
      ++first_arcs_[edge.b];
    }
    std::partial_sum(first_arcs_.begin(), first_arcs_.end(), first_arcs_.begin());
    for (const LabelledEdge& edge : edges) {
      const std::uint64_t hash = mix(0, edge.label);
      arcs_[--first_arcs_[edge.a]] = {edge.b, hash};
      arcs_[--first_arcs_[edge.b]] = {edge.a, hash};
    }
  }

  std::optional<std::vector<std::uint32_t>> run(std::span<const std::uint64_t> colours,
                                                std::size_t most_classes) {
    for (std::uint32_t vertex = 0; vertex < colours.size(); ++vertex)
      mark(vertex, mix(0, colours[vertex]));
    split_marked();
    while (!splitters_.empty() && classes_.size() <= most_classes) {
      Class& splitter = classes_[splitters_.back()];
      splitters_.pop_back();
      splitter.waits = false;
      for (std::uint32_t place = splitter.begin; place < splitter.end; ++place) {
        const std::uint32_t vertex = order_[place];
        for (std::uint32_t arc = first_arcs_[vertex]; arc < first_arcs_[vertex + 1]; ++arc)
          mark(arcs_[arc].to, arcs_[arc].hash);
      }
      split_marked();
    }
    if (classes_.size() > most_classes) return std::nullopt;
    return std::move(class_of_);
  }

 private:
  struct Arc {
    std::uint32_t to;
    std::uint64_t hash;
  };
  /// A run of `order_`.
  struct Class {
    std::uint32_t begin;
    std::uint32_t end;
    bool waits = false;  ///< It is among the splitters
  };
  struct Mark {
    std::uint32_t in_class;
    std::uint32_t vertex;
    std::uint64_t sum = 0;
  };

  /// A sum of 64-bit hashes stands for the labels that were added.
  void mark(std::uint32_t vertex, std::uint64_t hash) {
    if (sums_[vertex] == 0) marks_.push_back({class_of_[vertex], vertex});
    sums_[vertex] += hash;
  }

  void split_marked() {
    for (Mark& each : marks_) each.sum = std::exchange(sums_[each.vertex], 0);
    std::ranges::sort(marks_, {},
                      [](const Mark& each) { return std::tie(each.in_class, each.sum); });
    for (auto first = marks_.begin(); first != marks_.end();) {
      const auto last = std::find_if(
          first, marks_.end(), [&](const Mark& each) { return each.in_class != first->in_class; });
      split({first, last});
      first = last;
    }
    marks_.clear();
  }

  /// The marks are of one class, and sorted.
  void split(std::span<const Mark> marks) {
    const std::uint32_t whole = marks[0].in_class;
    const auto size_of = [&](std::uint32_t id) { return classes_[id].end - classes_[id].begin; };
    const auto first_part = static_cast<std::uint32_t>(classes_.size());
    std::uint32_t largest = whole;
    while (!marks.empty()) {
      const auto alike = static_cast<std::uint32_t>(
          std::ranges::upper_bound(marks, marks[0].sum, {}, &Mark::sum) - marks.begin());
      if (alike == size_of(whole)) break;
      take_out(marks.first(alike));
      marks = marks.subspan(alike);
    }
    for (std::uint32_t part = first_part; part < classes_.size(); ++part) {
      if (!classes_[whole].waits && size_of(part) > size_of(largest)) largest = part;
    }
    const auto enqueue = [&](std::uint32_t id) {
      if (id != largest && !std::exchange(classes_[id].waits, true)) splitters_.push_back(id);
    };
    enqueue(whole);
    for (std::uint32_t part = first_part; part < classes_.size(); ++part) enqueue(part);
  }

  /// Makes a new class of the vertices, at the end of their old one.
  void take_out(std::span<const Mark> marks) {
    Class& whole = classes_[marks[0].in_class];
    const std::uint32_t end = whole.end;
    for (const Mark& each : marks) {
      const std::uint32_t last = order_[--whole.end];
      std::swap(order_[places_[each.vertex]], order_[whole.end]);
      std::swap(places_[each.vertex], places_[last]);
      class_of_[each.vertex] = static_cast<std::uint32_t>(classes_.size());
    }
    classes_.push_back({whole.end, end});
  }

  std::vector<std::uint32_t> first_arcs_;  ///< By vertex
  std::vector<Arc> arcs_;
  std::vector<std::uint32_t> order_;   ///< The vertices, class by class
  std::vector<std::uint32_t> places_;  ///< By vertex: where it is in `order_`
  std::vector<std::uint32_t> class_of_;
  std::vector<std::uint64_t> sums_;  ///< By vertex; zero unless marked
  std::vector<Class> classes_;
  std::vector<std::uint32_t> splitters_;
  std::vector<Mark> marks_;
};

}  // namespace

std::optional<std::vector<std::uint32_t>> refine_colours(std::span<const std::uint64_t> colours,
                                                         std::span<const LabelledEdge> edges,
                                                         std::size_t most_classes) {
  return Refinement(colours.size(), edges).run(colours, most_classes);
}

}  // namespace fabricsim
