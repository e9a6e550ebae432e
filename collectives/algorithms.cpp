#include "collectives/algorithms.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include <fmt/core.h>

#include "collectives/algorithms/token_router.hpp"
#include "core/errors.hpp"
#include "core/format.hpp"
#include "core/names.hpp"

namespace fabricsim {
namespace {

bool serves(const AlgorithmForm& form, Collective collective) {
  return std::ranges::count(form.collectives, collective) > 0;
}

bool has_option(const AlgorithmForm& form, AlgorithmOption option) {
  return std::ranges::count(form.options, option) > 0;
}

const AlgorithmForm* find_form(std::string_view algorithm, Collective collective) {
  for (const AlgorithmForm& form : algorithm_table()) {
    if (form.algorithm == algorithm && serves(form, collective)) return &form;
  }
  return nullptr;
}

/// The names of the rows that `wanted` accepts, each once.
template <class Predicate>
std::vector<std::string> algorithms_where(Predicate wanted) {
  std::vector<std::string> names;
  for (const AlgorithmForm& form : algorithm_table()) {
    if (wanted(form) && std::ranges::count(names, form.algorithm) == 0) {
      names.emplace_back(form.algorithm);
    }
  }
  return names;
}

std::string use_one_of(const std::vector<std::string>& names) {
  return "use " + list_names(std::vector<std::string_view>(names.begin(), names.end()));
}

void check_moe(const MoeSpec& moe, const Layout& layout) {
  if (moe.top_k > moe.experts) {
    throw KeyError("top_k", fmt::format("{} is more than the {} experts", moe.top_k, moe.experts));
  }
  constexpr double most_copies = 0x1p33;  // A few minutes of routing
  const double copies = static_cast<double>(layout.ranks()) * moe.tokens * moe.top_k;
  if (!moe.balanced && copies > most_copies) {
    throw KeyError("tokens",
                   fmt::format("{} copies are too many to route one by one (at most {})",
                               grouped(copies), grouped(most_copies)),
                   "use fewer tokens, or balanced: true");
  }
  if (moe.node_limit == 0) return;
  std::vector<std::uint32_t> counts = ExpertHomes(moe.experts, layout).on_node;
  std::erase(counts, 0);
  std::ranges::sort(counts);
  counts.resize(std::min<std::size_t>(counts.size(), moe.node_limit));
  const std::uint32_t within_reach = std::accumulate(counts.begin(), counts.end(), 0U);
  if (within_reach < moe.top_k) {
    throw KeyError("node_limit",
                   fmt::format("{} nodes may hold only {} experts, fewer than top_k ({})",
                               moe.node_limit, within_reach, moe.top_k),
                   "raise node_limit or experts");
  }
}

}  // namespace

std::vector<std::string> algorithm_names() {
  return algorithms_where([](const AlgorithmForm&) { return true; });
}

std::vector<std::string> algorithms_for(Collective collective) {
  return algorithms_where([&](const AlgorithmForm& form) { return serves(form, collective); });
}

std::vector<std::string> inter_node_algorithms(Collective collective) {
  return algorithms_where([&](const AlgorithmForm& form) {
    return serves(form, collective) && !has_option(form, AlgorithmOption::inter_node);
  });
}

std::string inter_node_of(const Request& request) {
  const AlgorithmForm* form = find_form(request.algorithm, request.collective);
  if (form == nullptr || !has_option(*form, AlgorithmOption::inter_node)) return "";
  return request.inter_node.empty() ? "ring" : request.inter_node;
}

bool takes_option(const Request& request, AlgorithmOption option) {
  const AlgorithmForm* form = find_form(request.algorithm, request.collective);
  if (form == nullptr) return std::ranges::count(algorithm_names(), request.algorithm) > 0;
  if (has_option(*form, option)) return true;
  // A pipeline between the nodes passes its options on.
  const AlgorithmForm* inner = find_form(inter_node_of(request), request.collective);
  return inner != nullptr && has_option(*inner, AlgorithmOption::chunks) &&
         has_option(*inner, option);
}

std::vector<Request> candidate_requests(const Request& request, const Layout& layout) {
  const bool teams = layout.team_size() > 1;
  const bool switched = teams && layout.wiring == NodeWiring::switched;
  std::vector<Request> candidates;
  for (const AlgorithmForm& form : algorithm_table()) {
    const bool suits =
        form.need == NodeNeed::none || (form.need == NodeNeed::teams ? teams : switched);
    if (!suits || form.alias || !serves(form, request.collective)) continue;
    Request candidate = request;
    candidate.algorithm = form.algorithm;
    if (form.inter_node_rivals.empty() || !request.inter_node.empty() || layout.nodes() == 1) {
      candidates.push_back(std::move(candidate));
      continue;
    }
    for (const std::string_view rival : form.inter_node_rivals) {
      candidate.inter_node = rival;
      if (find_form(rival, request.collective) != nullptr) candidates.push_back(candidate);
    }
  }
  return candidates;
}

void check_request(const Request& request, const Layout& layout) {
  const std::string_view collective = name_of(request.collective);
  const AlgorithmForm* form = find_form(request.algorithm, request.collective);
  if (form == nullptr) {
    throw KeyError("algorithm", fmt::format("{} has no form for {}", request.algorithm, collective),
                   use_one_of(algorithms_for(request.collective)));
  }
  if (has_option(*form, AlgorithmOption::inter_node)) {
    const std::vector<std::string> flat = inter_node_algorithms(request.collective);
    if (std::ranges::count(flat, inter_node_of(request)) == 0) {
      throw KeyError(
          "inter_node",
          fmt::format("{} cannot run {} between the nodes", request.inter_node, collective),
          use_one_of(flat));
    }
  }
  if (form->need == NodeNeed::reducing_switch && layout.wiring != NodeWiring::switched) {
    throw KeyError("algorithm", request.algorithm + " needs a switch inside the node",
                   "set node.scale_up.type: switch, or use hierarchical");
  }
  if (request.collective == Collective::moe) {
    within_field("moe", [&] { check_moe(request.moe, layout); });
  }
  if (request.root >= layout.ranks()) {
    throw KeyError("root", fmt::format("rank {} is not in the group", request.root),
                   fmt::format("use 0 to {}", layout.ranks() - 1));
  }
  if (request.matrix && request.matrix->ranks != layout.ranks()) {
    throw KeyError("matrix",
                   fmt::format("the matrix is for {} ranks, but {} take part",
                               grouped(request.matrix->ranks), grouped(layout.ranks())),
                   fmt::format("set workload.ranks: {}", request.matrix->ranks));
  }
}

SchedulePtr make_schedule(const Request& request, const Layout& layout) {
  check_request(request, layout);
  return find_form(request.algorithm, request.collective)->make(request, layout);
}

}  // namespace fabricsim
