#include "collectives/algorithms/token_router.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace fabricsim {

ExpertHomes::ExpertHomes(std::uint32_t experts, const Layout& layout)
    : on_rank(layout.ranks()), on_node(layout.nodes()) {
  for (std::uint64_t expert = 0; expert < experts; ++expert) {
    rank_of.push_back(static_cast<Rank>(expert * layout.ranks() / experts));
    node_of.push_back(layout.node_of(rank_of.back()));
    ++on_rank[rank_of.back()];
    ++on_node[node_of.back()];
  }
}

TokenRouter::TokenRouter(const MoeSpec& moe, const Layout& layout)
    : top_k_(moe.top_k),
      node_limit_(moe.node_limit),
      homes_(moe.experts, layout),
      drawn_by_(moe.experts),
      nodes_(layout.nodes()) {
  if (node_limit_ >= layout.nodes() - std::ranges::count(homes_.on_node, 0)) node_limit_ = 0;
  for (std::uint32_t expert = 0; expert < moe.experts; ++expert) {
    popularity_.push_back(std::pow(expert + 1, -moe.skew));
  }
  const double mean = std::accumulate(popularity_.begin(), popularity_.end(), 0.0) / moe.experts;
  for (double& popularity : popularity_) popularity /= mean;
  build_alias_table();
}

void TokenRouter::build_alias_table() {
  std::vector<double> fill = popularity_;
  std::vector<std::uint32_t> under;
  std::vector<std::uint32_t> over;
  for (std::uint32_t expert = 0; expert < fill.size(); ++expert) {
    columns_.push_back({.alias = expert});
    (fill[expert] < 1 ? under : over).push_back(expert);
  }
  while (!under.empty() && !over.empty()) {
    const std::uint32_t taker = under.back();
    const std::uint32_t giver = over.back();
    under.pop_back();
    columns_[taker] = {static_cast<std::uint32_t>(fill[taker] * 0x1p32), giver};
    fill[giver] = (fill[giver] + fill[taker]) - 1;
    if (fill[giver] < 1) {
      over.pop_back();
      under.push_back(giver);
    }
  }
}

/// Draws by popularity among the allowed experts that this token has not drawn yet.
template <class Allowed>
std::uint32_t TokenRouter::draw(Random& random, Allowed allowed) {
  constexpr int tries_before_scan = 64;
  const auto open = [&](std::uint32_t expert) {
    return drawn_by_[expert] != token_ && allowed(expert);
  };
  const auto take = [&](std::uint32_t expert) {
    drawn_by_[expert] = token_;
    drawn_.push_back(expert);
    return expert;
  };
  for (int attempt = 0; attempt < tries_before_scan; ++attempt) {
    const std::uint64_t bits = random.bits();
    const std::uint32_t own = pick(bits, static_cast<std::uint32_t>(columns_.size()));
    // Selecting by index avoids a branch that no processor could predict.
    const std::uint32_t choices[] = {columns_[own].alias, own};
    const std::uint32_t expert =
        choices[static_cast<std::uint32_t>(bits) < columns_[own].threshold];
    if (open(expert)) return take(expert);
  }
  return take(draw_by_scan(random, open));
}

/// For when nearly all popularity is taken. Also clears the rounding error in what is left.
template <class Allowed>
std::uint32_t TokenRouter::draw_by_scan(Random& random, Allowed allowed) {
  popularity_left_ = 0;
  for (std::uint32_t expert = 0; expert < popularity_.size(); ++expert) {
    if (allowed(expert)) popularity_left_ += popularity_[expert];
  }
  double target = random.unit() * popularity_left_;
  std::uint32_t chosen = 0;
  for (std::uint32_t expert = 0; expert < popularity_.size() && target > 0; ++expert) {
    if (!allowed(expert)) continue;
    chosen = expert;
    target -= popularity_[expert];
  }
  return chosen;
}

std::span<const std::uint32_t> TokenRouter::route(Random& random) {
  ++token_;
  drawn_.clear();
  if (!limited()) {
    while (drawn_.size() < top_k_) draw(random, [](std::uint32_t) { return true; });
    return drawn_;
  }
  choose_nodes(random);
  const auto kept = [&](std::uint32_t expert) {
    return nodes_[homes_.node_of[expert]].kept_by == token_;
  };
  std::erase_if(drawn_, [&](std::uint32_t expert) { return !kept(expert); });
  while (drawn_.size() < top_k_) draw(random, kept);
  return std::span(drawn_).first(top_k_);
}

/// Draws scores in falling order until no other node's best two can beat the leaders'.
void TokenRouter::choose_nodes(Random& random) {
  seen_nodes_.clear();
  best_nodes_.clear();
  popularity_left_ = static_cast<double>(popularity_.size());
  double log_score = 0;
  std::size_t rival = 0;  // In seen_nodes_, the first that lacks its second score
  while (drawn_.size() < popularity_.size()) {
    const std::uint32_t expert = draw(random, [](std::uint32_t) { return true; });
    log_score += std::log(random.unit()) / std::max(popularity_left_, popularity_[expert]);
    popularity_left_ -= popularity_[expert];
    const double score = std::exp(log_score);
    add_score(homes_.node_of[expert], score);

    while (rival < seen_nodes_.size() && nodes_[seen_nodes_[rival]].complete) ++rival;
    const double bound =
        score + (rival < seen_nodes_.size() ? nodes_[seen_nodes_[rival]].sum : score);
    if (best_nodes_.size() == node_limit_ && nodes_[best_nodes_.back()].sum >= bound) break;
  }
  for (const std::uint32_t node : best_nodes_) nodes_[node].kept_by = token_;
}

void TokenRouter::add_score(std::uint32_t node, double score) {
  NodeScore& entry = nodes_[node];
  if (entry.seen_by != token_) {
    entry = {.seen_by = token_, .sum = score};
    seen_nodes_.push_back(node);
    if (homes_.on_node[node] > 1) return;
  } else if (entry.complete) {
    return;
  } else {
    entry.sum += score;
  }
  entry.complete = true;
  const auto worse = [&](std::uint32_t other) { return nodes_[other].sum < entry.sum; };
  best_nodes_.insert(std::ranges::find_if(best_nodes_, worse), node);
  if (best_nodes_.size() > node_limit_) best_nodes_.pop_back();
}

}  // namespace fabricsim
