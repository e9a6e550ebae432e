#include <utility>

#include "core/errors.hpp"
#include "core/files.hpp"
#include "tests/collectives/cases.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace fabricsim {
namespace {

std::pair<std::string, std::string> field_and_hint(const Request& request, const Layout& layout) {
  try {
    check_request(request, layout);
  } catch (const KeyError& error) {
    return {error.field(), error.hint()};
  }
  return {};
}

TEST_CASE("the manual has a row for every algorithm") {
  const std::string page = read_file(source_path("docs/collectives.md"), 1_MiB);
  for (const std::string& algorithm : algorithm_names()) {
    CHECK_THAT(page, mentions("`" + algorithm + "` |") || mentions("| `" + algorithm + "`, "));
  }
}

TEST_CASE("a bad request is blamed on its own field, with the advice apart") {
  using Blame = std::pair<std::string, std::string>;
  const Layout layout = node_layout(16, 2);
  CHECK(field_and_hint(request_for(Collective::moe, "tree"), layout) ==
        Blame("algorithm", "use direct or forwarded"));

  Request rooted = request_for(Collective::broadcast, "ring");
  rooted.root = 16;
  CHECK(field_and_hint(rooted, layout) == Blame("root", "use 0 to 15"));

  Request experts = request_for(Collective::moe, "direct");
  experts.moe = {.experts = 16, .top_k = 3, .node_limit = 1};  // A node holds 2
  CHECK(field_and_hint(experts, layout) == Blame("moe.node_limit", "raise node_limit or experts"));
}

TEST_CASE("an algorithm takes the options of its row, and of a pipeline between the nodes") {
  using enum AlgorithmOption;
  CHECK(takes_option(request_for(Collective::broadcast, "ring"), chunks));
  CHECK_FALSE(takes_option(allreduce_by("ring"), chunks));
  CHECK_FALSE(takes_option(allreduce_by("auto"), rebalance));

  Request levels = allreduce_by("hierarchical");
  CHECK_FALSE(takes_option(levels, chunks));
  levels.inter_node = "tree";
  CHECK(takes_option(levels, chunks));
}

}  // namespace
}  // namespace fabricsim
