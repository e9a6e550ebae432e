#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "workloads/nccl/choice.hpp"

namespace fabricsim {

// The figures are the corners of the regions in aws-ofi-nccl's src/tuner/nccl_ofi_regions.cpp, as
// of August 2026, rounded to four digits. Its p6 is the p6-b200.

namespace {

struct Corner {
  double ranks;
  double mib;
};

/// A choice for the sizes up to a line through the corners, which is straight on log scales. It
/// begins at the first corner's ranks and, unless it `ends`, goes on past the last corner.
struct Band {
  std::optional<Choice> choice;  ///< Unset: left to NCCL
  std::vector<Corner> corners;   ///< None: any size
  bool ends = false;

  [[nodiscard]] bool covers(double ranks, double mib) const {
    if (corners.empty()) return true;
    if (ranks < corners.front().ranks || (ends && ranks > corners.back().ranks)) return false;
    const auto high = std::find_if(corners.begin() + 1, corners.end() - 1,
                                   [&](const Corner& corner) { return corner.ranks >= ranks; });
    const Corner& low = high[-1];
    const double along = std::log(ranks / low.ranks) / std::log(high->ranks / low.ranks);
    // A size on the line goes to the side that has a choice.
    constexpr double rounding = 1e-9;
    return mib <=
           low.mib * std::pow(high->mib / low.mib, along) * (choice ? 1 + rounding : 1 - rounding);
  }
};

/// The first band that covers a point has it.
struct AwsMap {
  TunerPlugin tuner;
  std::uint32_t ranks_per_node;
  Collective collective;
  std::vector<Band> bands;
};

const std::vector<AwsMap>& aws_maps() {
  using enum TunerPlugin;
  using enum Collective;
  constexpr Choice tree_ll{LibraryAlgorithm::tree, Protocol::ll};
  constexpr Choice tree_ll128{LibraryAlgorithm::tree, Protocol::ll128};
  constexpr Choice tree{LibraryAlgorithm::tree};
  constexpr Choice ring_ll{LibraryAlgorithm::ring, Protocol::ll};
  constexpr Choice ring_ll128{LibraryAlgorithm::ring, Protocol::ll128};
  constexpr Choice ring{LibraryAlgorithm::ring};
  constexpr Choice nvls{LibraryAlgorithm::nvls};
  constexpr Choice pat{LibraryAlgorithm::pat};
  constexpr std::optional<Choice> left_to_nccl;
  constexpr bool ends = true;
  // clang-format off
  static const std::vector<AwsMap> maps = {
      {aws_p5, 8, allreduce, {
          {tree_ll128, {{16, 30}, {32, 36}, {64, 112}, {128, 288}, {256, 288}, {512, 320},
              {1024, 512}, {2048, 384}, {4096, 384}}},
          {nvls, {{160, 424}, {256, 1025}}, ends},
          {left_to_nccl, {{128, 288}, {160, 424}}, ends},
          {ring_ll128, {{17, 1024}, {64, 2048}, {128, 2048}, {160, 1280}, {256, 2048}}, ends},
          {left_to_nccl, {{160, 1280}, {224, 2048}, {255, 2544}}, ends},
          {nvls, {{128, 6144}, {160, 7680}, {192, 9216}}},
          {left_to_nccl, {{17, 1024}, {32, 1536}, {64, 2560}, {160, 7680}}, ends},
          {ring}}},
      {aws_p5, 2, allreduce, {
          {tree_ll128, {{4, 1.254}, {8, 1.003}, {12, 1.003}, {16, 2.258}, {32, 5.27}, {64, 9.034},
              {128, 84.08}, {256, 169.9}}},
          {ring_ll128, {{4, 18.82}, {8, 39.9}, {64, 283}, {128, 245.2}, {256, 257}}, ends},
          {nvls, {{4, 78.05}, {8, 263}, {48, 263}, {64, 283}}, ends},
          {left_to_nccl, {{128, 245.2}, {256, 257}}},
          {tree, {{64, 283}, {128, 751}, {256, 1024}}},
          {ring, {{5, 102400}, {32, 102400}, {40, 1024}, {128, 1024}}, ends},
          {nvls}}},
      {aws_p5, 1, allreduce, {
          {tree_ll128, {{16, 2.258}, {64, 9.536}, {128, 113.9}}},
          {ring_ll128, {{2, 4.517}, {128, 257}}},
          {ring}}},
      {aws_p5, 1, allgather, {
          {left_to_nccl, {{2, 4}, {2048, 8192}}},
          {ring}}},
      {aws_p5, 1, reducescatter, {
          {left_to_nccl, {{2, 8}, {1024, 4096}}},
          {ring}}},
      {aws_p5en, 8, allreduce, {
          {tree_ll, {{16, 0.1875}, {1024, 0.1875}}},
          {tree_ll128, {{16, 12.5}, {127, 123.5}, {1024, 208}}},
          {ring_ll128, {{16, 28.5}, {32, 280}, {64, 562}, {127, 524.2}}, ends},
          {nvls, {{16, 102400}, {32, 486}, {256, 7168}, {448, 16384}}},
          {ring}}},
      {aws_p5en, 8, allgather, {
          {ring_ll, {{16, 0.75}, {128, 4.5}, {384, 13}, {512, 19}, {768, 26.99}, {1024, 32}}},
          {ring_ll128, {{16, 226}, {64, 912}, {384, 6912}, {896, 16383}}},
          {ring}}},
      {aws_p5en, 8, reducescatter, {
          {ring_ll, {{16, 0.75}, {128, 4.5}, {256, 7}, {512, 18}}},
          {ring_ll128, {{16, 278}, {32, 562}, {128, 2304}, {256, 6912}, {640, 16384}}},
          {ring}}},
      {aws_p5en, 1, allreduce, {
          {tree_ll, {{2, 0.0625}, {64, 0.0625}}},
          {tree_ll128, {{2, 0.25}, {4, 1}, {16, 16}, {32, 32}}, ends},
          {tree_ll128, {{32, 1}, {96, 1}, {1152, 2}}},
          {tree, {{32, 32}, {128, 32}, {256, 64}}},
          {ring_ll128, {{2, 6}, {16, 48}, {128, 288}}},
          {ring}}},
      {aws_p5en, 1, allgather, {
          {pat, {{2, 1}, {8, 8}, {16, 16}, {32, 16}, {64, 48}, {128, 112}}},
          {ring_ll128, {{2, 4}, {16, 48}, {128, 288}}},
          {ring}}},
      {aws_p5en, 1, reducescatter, {
          {pat, {{2, 1}, {32, 16}, {64, 48}, {128, 112}}},
          {ring_ll128, {{2, 4}, {16, 48}, {128, 288}}},
          {ring}}},
      {aws_p6, 8, allreduce, {
          {tree_ll, {{16, 0.375}, {1024, 0.375}}},
          {tree_ll128, {{16, 4.5}, {32, 17.5}, {64, 38.5}, {128, 54.5}, {256, 69.5}, {1024, 92.5},
              {2048, 101.5}}},
          {nvls, {{32, 17.5}, {64, 48.5}, {128, 86.5}}, ends},
          {ring_ll128, {{32, 127.5}, {64, 114.5}, {128, 86.5}}, ends},
          {nvls, {{16, 102400}, {32, 415}, {64, 1023}, {512, 10240}, {1500, 32768}}},
          {ring}}},
      {aws_p6, 8, allgather, {
          {ring_ll, {{16, 0.75}, {32, 1.5}, {64, 2.5}, {128, 4.5}, {256, 16.5}, {1024, 71.5},
              {2048, 203.5}}},
          {ring_ll128, {{16, 189.5}, {32, 435}, {64, 831}, {512, 7936}, {2048, 30720}}},
          {ring}}},
      {aws_p6, 8, reducescatter, {
          {ring_ll, {{16, 0.75}, {32, 1.5}, {64, 2.5}, {128, 4.5}, {256, 16.5}, {512, 33.5},
              {1024, 70.5}, {2048, 199.5}}},
          {ring_ll128, {{16, 209.5}, {32, 485}, {64, 565}, {256, 4096}, {512, 8192}}},
          {ring}}},
      {aws_p6, 1, allreduce, {
          {tree_ll, {{2, 0.03125}, {128, 0.03125}}},
          {tree_ll128, {{2, 0.125}, {128, 8}, {131072, 8192}}},
          {tree, {{49, 20.89}, {128, 157}, {59831, 102400}}},
          {ring_ll128, {{2, 3}, {128, 284}, {45916, 102400}}},
          {ring}}},
      {aws_p6, 1, allgather, {
          {pat, {{3, 2e-6}, {4, 0.06249}}, ends},
          {ring_ll, {{2, 0.0625}, {4, 0.0625}}, ends},
          {pat, {{4, 1}, {16, 4}, {48, 12}}, ends},
          {pat, {{48, 84}, {128, 237}, {17137, 32768}}},
          {ring_ll128, {{2, 2}, {8, 16}, {128, 278}, {15008, 32768}}},
          {ring}}},
      {aws_p6, 1, reducescatter, {
          {pat, {{3, 2e-6}, {4, 0.06249}}, ends},
          {ring_ll, {{2, 0.0625}, {4, 0.0625}}, ends},
          {pat, {{4, 1}, {8, 3.19}, {16, 18.18}, {48, 64}}, ends},
          {pat, {{48, 102}, {121928, 262144}}},
          {ring_ll128, {{2, 2}, {8, 16}, {48, 102}}, ends},
          {ring}}},
  };
  // clang-format on
  return maps;
}

}  // namespace

std::optional<Choice> aws_choice(TunerPlugin tuner, const Communicator& group, Bytes size) {
  if (group.nodes <= 2 || !group.equal_nodes || size > 100_GiB) return std::nullopt;
  for (const AwsMap& map : aws_maps()) {
    if (map.tuner != tuner || map.ranks_per_node != group.ranks_per_node ||
        map.collective != group.collective)
      continue;
    const auto covers = [&](const Band& band) { return band.covers(group.ranks, size / 1_MiB); };
    const std::optional<Choice> choice = std::ranges::find_if(map.bands, covers)->choice;
    const bool needs_switch = choice && choice->algorithm == LibraryAlgorithm::nvls;
    return needs_switch && !group.switch_can_reduce() ? std::nullopt : choice;
  }
  return std::nullopt;
}

}  // namespace fabricsim
