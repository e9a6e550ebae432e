#include "collectives/algorithms/moe_traffic.hpp"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include <fmt/core.h>

#include "collectives/algorithms/token_router.hpp"
#include "core/errors.hpp"
#include "core/format.hpp"
#include "core/memory.hpp"

namespace fabricsim {
namespace {

/// How many of one sender's tokens reach each node and each rank.
struct Reached {
  std::vector<double> nodes;
  std::vector<double> ranks;
};

Reached sample_reach(TokenRouter& router, std::uint32_t tokens, Random random) {
  const ExpertHomes& homes = router.homes();
  Reached reached{std::vector<double>(homes.on_node.size()),
                  std::vector<double>(homes.on_rank.size())};
  std::vector<std::uint32_t> last_at_node(homes.on_node.size());
  std::vector<std::uint32_t> last_at_rank(homes.on_rank.size());
  for (std::uint32_t token = 1; token <= tokens; ++token) {
    for (const std::uint32_t expert : router.route(random)) {
      const std::uint32_t node = homes.node_of[expert];
      const Rank rank = homes.rank_of[expert];
      reached.nodes[node] += std::exchange(last_at_node[node], token) == token ? 0 : 1;
      reached.ranks[rank] += std::exchange(last_at_rank[rank], token) == token ? 0 : 1;
    }
  }
  return reached;
}

/// The tokens expected at each of some places, given the experts there, with no node limit.
std::vector<double> expected_tokens(const MoeSpec& moe, std::span<const std::uint32_t> experts) {
  std::vector<double> tokens;
  for (const std::uint32_t present : experts) {
    double misses = 1;
    for (std::uint32_t drawn = 0; drawn < moe.top_k; ++drawn) {
      misses *= std::max(0.0, 1 - static_cast<double>(present) / (moe.experts - drawn));
    }
    tokens.push_back(moe.tokens * (1 - misses));
  }
  return tokens;
}

/// Shares the sum of `counts`, times `scale`, among the places in proportion to their experts.
void even_out(std::vector<double>& counts, double scale, const MoeSpec& moe,
              std::span<const std::uint32_t> experts) {
  const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
  for (std::size_t place = 0; place < counts.size(); ++place) {
    counts[place] = total * scale * experts[place] / moe.experts;
  }
}

Reached expected_reach(const MoeSpec& moe, TokenRouter& router) {
  const std::vector<std::uint32_t>& by_node = router.homes().on_node;
  const std::vector<std::uint32_t>& by_rank = router.homes().on_rank;
  if (!router.limited()) return {expected_tokens(moe, by_node), expected_tokens(moe, by_rank)};

  // A node limit leaves no closed form. One fixed sample gives the means to about 0.1%.
  constexpr std::uint32_t sample_size = 16384;
  Reached reached = sample_reach(router, sample_size, Random(0));
  even_out(reached.nodes, static_cast<double>(moe.tokens) / sample_size, moe, by_node);
  even_out(reached.ranks, static_cast<double>(moe.tokens) / sample_size, moe, by_rank);
  return reached;
}

std::uint32_t largest_node(const Layout& layout) {
  std::uint32_t ranks = 0;
  for (std::uint32_t node = 0; node < layout.nodes(); ++node) {
    ranks = std::max(ranks, layout.ranks_in(node));
  }
  return ranks;
}

}  // namespace

CopyCounts::CopyCounts(std::uint32_t ranks, std::uint32_t destinations) : width_(destinations) {
  const Bytes needed = Bytes(sizeof(double)) * ranks * destinations;
  if (needed > 64_MiB && needed > available_memory() / 2) {
    throw Refusal(
        fmt::format("routing MoE tokens among {} ranks needs {}, over half of the {} available",
                    grouped(ranks), to_text(needed), to_text(available_memory())),
        "use fewer ranks, or workload.groups for the expert-parallel groups");
  }
  counts_.resize(ranks * width_);
}

CopyCounts direct_copies(const MoeSpec& moe, const Layout& layout, std::uint64_t seed) {
  CopyCounts copies(layout.ranks(), layout.ranks());
  TokenRouter router(moe, layout);
  const std::vector<Rank>& rank_of = router.homes().rank_of;
  for (Rank sender = 0; sender < layout.ranks(); ++sender) {
    if (moe.balanced) {
      const double per_expert = static_cast<double>(moe.tokens) * moe.top_k / moe.experts;
      for (const Rank rank : rank_of) copies.at(sender, rank) += per_expert;
      continue;
    }
    Random random(seed, sender);
    for (std::uint32_t token = 0; token < moe.tokens; ++token) {
      for (const std::uint32_t expert : router.route(random)) ++copies.at(sender, rank_of[expert]);
    }
  }
  return copies;
}

ForwardedCopies forwarded_copies(const MoeSpec& moe, const Layout& layout, std::uint64_t seed) {
  ForwardedCopies copies{{layout.ranks(), layout.nodes()}, {layout.ranks(), largest_node(layout)}};
  TokenRouter router(moe, layout);
  Reached reached = moe.balanced ? expected_reach(moe, router) : Reached{};
  for (Rank sender = 0; sender < layout.ranks(); ++sender) {
    if (!moe.balanced) reached = sample_reach(router, moe.tokens, Random(seed, sender));
    const std::uint32_t position = sender - layout.node_starts[layout.node_of(sender)];
    for (std::uint32_t node = 0; node < layout.nodes(); ++node) {
      copies.to_node.at(sender, node) = reached.nodes[node];
      const Rank relay = relay_of(layout, node, position);
      for (std::uint32_t gpu = 0; gpu < layout.ranks_in(node); ++gpu) {
        copies.in_node.at(relay, gpu) += reached.ranks[layout.node_starts[node] + gpu];
      }
    }
  }
  return copies;
}

}  // namespace fabricsim
