#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace fabricsim {

/// Undirected.
struct LabelledEdge {
  std::uint32_t a = 0;
  std::uint32_t b = 0;
  std::uint64_t label = 0;
};

/// Splits the vertices of each colour until those of one class have equally many edges of each
/// label into each class: the coarsest equitable partition. Returns each vertex's class, dense from
/// 0, or nothing once there are more than `most_classes`.
[[nodiscard]] std::optional<std::vector<std::uint32_t>> refine_colours(
    std::span<const std::uint64_t> colours, std::span<const LabelledEdge> edges,
    std::size_t most_classes);

}  // namespace fabricsim
