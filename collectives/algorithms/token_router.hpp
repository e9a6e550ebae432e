#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "collectives/layout.hpp"
#include "collectives/request.hpp"
#include "core/random.hpp"

namespace fabricsim {

/// Experts are spread evenly over the ranks, in order.
struct ExpertHomes {
  ExpertHomes(std::uint32_t experts, const Layout& layout);

  std::vector<Rank> rank_of;  ///< By expert
  std::vector<std::uint32_t> node_of;
  std::vector<std::uint32_t> on_rank;  ///< How many experts each has
  std::vector<std::uint32_t> on_node;
};

/// Picks each token's experts. By definition a token gives an expert of popularity w, whose mean is
/// 1, the score u^(1/w) for a uniform u. Experts in falling order of score are then draws by
/// popularity without replacement (Efraimidis and Spirakis, 2006), so only the first few are drawn.
class TokenRouter {
 public:
  TokenRouter(const MoeSpec& moe, const Layout& layout);

  /// The next token's experts, valid until the next call.
  [[nodiscard]] std::span<const std::uint32_t> route(Random& random);

  /// Whether the node limit can keep a token from any expert.
  [[nodiscard]] bool limited() const { return node_limit_ > 0; }
  [[nodiscard]] const ExpertHomes& homes() const { return homes_; }

 private:
  /// A column of Walker's alias table.
  struct Column {
    std::uint32_t threshold = 0;
    std::uint32_t alias = 0;
  };
  struct NodeScore {
    std::uint64_t seen_by = 0;  ///< The last token that scored an expert here
    std::uint64_t kept_by = 0;
    double sum = 0;
    bool complete = false;  ///< The sum has all the scores that count
  };

  void build_alias_table();
  template <class Allowed>
  std::uint32_t draw(Random& random, Allowed allowed);
  template <class Allowed>
  std::uint32_t draw_by_scan(Random& random, Allowed allowed);
  void choose_nodes(Random& random);
  void add_score(std::uint32_t node, double score);

  std::uint32_t top_k_;
  std::uint32_t node_limit_;
  std::vector<double> popularity_;
  std::vector<Column> columns_;
  ExpertHomes homes_;

  std::uint64_t token_ = 0;
  std::vector<std::uint64_t> drawn_by_;  ///< By expert: the last token that drew it
  std::vector<std::uint32_t> drawn_;
  double popularity_left_ = 0;
  std::vector<NodeScore> nodes_;
  std::vector<std::uint32_t> seen_nodes_;  ///< By falling best score
  std::vector<std::uint32_t> best_nodes_;  ///< Complete, by falling sum; at most the limit
};

}  // namespace fabricsim
