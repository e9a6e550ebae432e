#include <memory>
#include <set>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include "core/files.hpp"
#include "core/parse.hpp"
#include "fabrics/topology.hpp"
#include "input/formats/profile.hpp"
#include "input/sections/sections.hpp"
#include "study/analysis/inspection.hpp"
#include "workloads/profile.hpp"

namespace fabricsim {
namespace {

/// Whether a swept key can change what `inspect` prints.
bool shapes_inspection(const std::string& key, bool with_path) {
  const std::string section = key.substr(0, key.find('.'));
  if (section == "node" || section == "fabric" || section == "failures") return true;
  static const std::set<std::string> path_keys{
      "profile",  "model",          "model.seed",         "model.relay",
      "workload", "workload.ranks", "workload.placement", "workload.gpus_per_node"};
  return with_path && path_keys.contains(key);
}

struct Design {
  std::size_t point;
  Params params;
};

/// One point for each design, however many workloads it is crossed with.
std::vector<Design> distinct_designs(const Study& study, const InspectRequest& request) {
  std::vector<Design> designs;
  std::set<std::vector<std::string>> seen;
  for (std::size_t point = 0; point < study.size(); ++point) {
    if (!request.variant.empty() && study.variant(point) != request.variant) continue;
    Params params = study.params(point);
    std::erase_if(params, [&](const Param& param) {
      return !shapes_inspection(param.key, !request.path.empty());
    });
    std::vector<std::string> identity{study.variant(point)};
    for (const Param& param : params) identity.push_back(param.json);
    if (seen.insert(identity).second) designs.push_back({point, std::move(params)});
  }
  if (designs.empty()) {
    const std::vector<std::string> variants = study.variants();
    const std::vector<std::string_view> names(variants.begin(), variants.end());
    throw InputError(fmt::format(
        "--variant: found {}; {}", in_quotes(request.variant),
        names.empty() ? "the scenario has no variants" : "use " + printable(list_names(names))));
  }
  return designs;
}

Rank path_rank(const std::string& text, std::size_t ranks) {
  try {
    if (const std::uint64_t rank = parse_count(text); rank < ranks) return static_cast<Rank>(rank);
  } catch (const InputError& error) {
    throw InputError(std::string("--path: ") + error.what());
  }
  throw InputError(fmt::format("--path: there is no rank {}; use 0 to {}", text, ranks - 1));
}

TracedPath trace_ranks(const Section& root, const Fabric& fabric,
                       const std::vector<std::string>& ranks) {
  const TimingOptions model = model_keys().read(root["model"]);
  const std::vector<GpuId> gpus = within_field("workload", [&] {
    return place_ranks(read_placement(root["workload"]), fabric.shape(), model.seed);
  });
  return trace_path(fabric, {model.seed, model.relay == Relay::serial, gpus},
                    path_rank(ranks[0], gpus.size()), path_rank(ranks[1], gpus.size()));
}

Inspection inspect_design(const Section& root, const InspectRequest& request) {
  FabricSpec spec = read_fabric(root);
  std::ignore = read_profile(root, spec);
  const std::unique_ptr<Topology> fabric = build_topology(spec);
  Inspection inspection = inspect(*fabric);
  if (!request.path.empty()) inspection.path = trace_ranks(root, *fabric, request.path);
  if (!request.dot.empty()) write_file(request.dot, to_dot(*fabric));
  if (!request.graphml.empty()) write_file(request.graphml, to_graphml(*fabric));
  return inspection;
}

}  // namespace

std::vector<Inspection> inspect_study(const Study& study, const InspectRequest& request) {
  const std::vector<Design> designs = distinct_designs(study, request);
  if (designs.size() > 1 && !(request.dot.empty() && request.graphml.empty())) {
    throw InputError(fmt::format(
        "a file holds one fabric and the scenario has {}; choose one with --variant or --set",
        designs.size()));
  }
  std::vector<Inspection> inspections;
  for (const Design& design : designs) {
    const Section root = study.point(design.point).root();
    inspections.push_back(root.locating([&] { return inspect_design(root, request); }));
    inspections.back().variant = study.variant(design.point);
    inspections.back().params = design.params;
  }
  return inspections;
}

}  // namespace fabricsim
