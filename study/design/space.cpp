#include "study/design/space.hpp"

#include <cmath>
#include <map>

#include "input/value.hpp"
#include "study/analysis/grid.hpp"
#include "study/design/built_in_space.hpp"
#include "study/results/token_prices.hpp"
#include "study/sweep.hpp"

namespace fabricsim {
namespace {

/// Whether a swept key is the buyer's to choose. The others describe the work and its conditions.
bool is_design_key(const std::string& key) {
  if (key.starts_with("fabric") || key.starts_with("node")) return true;
  const std::size_t inner = key.starts_with("workloads") ? key.find("workload.") : 0;
  return inner != std::string::npos && role_of_key(key.substr(inner)) == Factor::Role::software;
}

/// The points of a study that differ only in keys that are not the buyer's to choose.
struct Candidacy {
  std::string variant;
  Params params;
  std::map<std::string, std::size_t> points;  ///< By the values of those keys
};

std::vector<Candidacy> candidacies_of(const Study& study) {
  std::vector<Candidacy> all;
  std::map<std::string, std::size_t> positions;
  for (std::size_t index = 0; index < study.size(); ++index) {
    Params chosen;
    Params given;
    for (const Param& param : study.params(index)) {
      (is_design_key(param.key) ? chosen : given).push_back(param);
    }
    const auto [entry, fresh] =
        positions.emplace(values_key(chosen) + study.variant(index), all.size());
    if (fresh) all.push_back({study.variant(index), std::move(chosen)});
    all[entry->second].points.emplace(values_key(given), index);
  }
  return all;
}

struct WorkloadMix {
  std::vector<WeightedWorkload> workloads;
  std::vector<Point> points;
};

/// The keys of a `workload` beside the list apply to each of its entries.
void add_workloads(const Point& point, const std::string& label, WorkloadMix& work) {
  const Section list = point.root()["workloads"];
  if (!list) {
    work.workloads.push_back({label});
    work.points.push_back(point);
    return;
  }
  point.root()["jobs"].forbid("cannot stand beside workloads");
  const std::vector<Section> entries = list.items();
  if (entries.empty()) list.fail("the list is empty; give at least one {name, workload}");
  for (std::size_t index = 0; index < entries.size(); ++index) {
    const Section& entry = entries[index];
    entry.allow({"name", "weight", "workload"});
    const std::string name =
        joined(std::array{entry["name"].text("workload " + std::to_string(index)), label}, ", ");
    if (std::ranges::count(work.workloads, name, &WeightedWorkload::name) > 0) {
      entry["name"].fail("two workloads have this name");
    }
    const double weight = entry["weight"] ? entry["weight"].real() : 1;
    if (weight < 1e-9 || weight > 1e9) entry["weight"].reject("found {}; use 1e-9 to 1e9");
    if (!entry["workload"].is_map()) {
      entry["workload"].fail("need a section, such as {collective: allreduce, size: 1GiB}");
    }
    const ValuePtr own = point.value()->find("workloads")->items[index]->find("workload");
    const ValuePtr whole = point.root()["workload"] ? point.value()->find("workload") : nullptr;
    work.workloads.push_back({name, weight});
    work.points.push_back(point.without("workloads").with({{"workload"}, merged(own, whole)}));
  }
}

WorkloadMix work_of(const Study& study, const Candidacy& candidacy) {
  auto indices = mapped(candidacy.points, [](const auto& entry) { return entry.second; });
  std::ranges::sort(indices);
  WorkloadMix work;
  for (const std::size_t index : indices) {
    Params given = study.params(index);
    std::erase_if(given, [](const Param& param) { return is_design_key(param.key); });
    add_workloads(study.point(index), indices.size() > 1 ? point_label("", given) : "", work);
  }
  const double total = sum_of(work.workloads, &WeightedWorkload::weight);
  for (WeightedWorkload& workload : work.workloads) workload.weight /= total;
  return work;
}

void exclude(DesignSpace& space, const Warning& cause) {
  auto same = std::ranges::find(space.excluded, cause.code, &Remark::code);
  if (same == space.excluded.end()) same = space.excluded.insert(same, {cause.code, cause.message});
  ++same->points;
}

/// Returns whether it can be built within the building's limits.
bool add_design(DesignSpace& space, const std::string& variant, Params params,
                std::vector<Point> points) {
  Design design{.points = std::move(points)};
  const std::vector<Scenario> scenarios =
      mapped(design.points, [](const Point& point) { return read_scenario(point.root()); });
  const Scenario& first = scenarios.front();
  const std::unique_ptr<Topology> fabric =
      design.points.front().root().locating([&] { return build_topology(first.fabric); });
  design.fabric = inspect(*fabric);
  design.fabric.variant = variant;
  design.fabric.params = std::move(params);
  design.fabric.inventory = cluster_inventory(first, fabric->shape());
  design.fabric.warnings = cluster_warnings(*fabric, first.fabric, first.storage);
  design.routing = fabric->routing();
  for (const Warning& warning : design.fabric.warnings) {
    if (warning.code != "building-power" && warning.code != "link-reach") continue;
    exclude(space, warning);
    return false;
  }
  for (const Scenario& each : scenarios) {
    space.tolerance = std::max(space.tolerance, each.model.tolerance);
    if (const auto* const step = std::get_if<TrainingSpec>(&each.workload.kind))
      add_warnings(space.gpu_prices, gpu_price_warnings(*step, each.fabric.prices));
  }
  space.designs.push_back(std::move(design));
  return true;
}

void add_built_in_designs(DesignSpace& space, const WorkloadMix& work) {
  const std::vector<RoutedWiring> wirings = built_in_wirings(work.points.front());
  if (sum_of(wirings, &RoutedWiring::size) * work.points.size() > most_study_runs) {
    throw InputError("the built-in designs, each with every workload, are over the limit of runs",
                     "sweep fewer values, or give more of the fabric's keys");
  }
  space.built_in = true;
  space.fixed_keys = fixed_fabric_keys(work.points.front());
  space.workloads = work.workloads;
  for (const RoutedWiring& wiring : wirings) {
    std::optional<std::size_t> best_routed;
    for (const KeyValues& settings : wiring) {
      const auto param = [](const auto& setting) {
        return make_param(setting.first, *setting_value(setting.second));
      };
      const auto fitted = [&](const Point& point) { return point.with(settings); };
      if (!add_design(space, "", mapped(settings, param), mapped(work.points, fitted))) continue;
      space.designs.back().best_routed = best_routed;
      if (!best_routed) best_routed = space.designs.size() - 1;
    }
  }
}

void add_own_design(DesignSpace& space, const Study& study, const Candidacy& candidacy) {
  try {
    WorkloadMix work = work_of(study, candidacy);
    if (space.designs.empty()) space.workloads = work.workloads;
    const auto same = [](const auto& a, const auto& b) {
      return a.name == b.name && a.weight == b.weight;
    };
    if (!std::ranges::equal(space.workloads, work.workloads, same)) {
      throw InputError("variant " + in_quotes(candidacy.variant) + " weighs other workloads");
    }
    add_design(space, candidacy.variant, candidacy.params, std::move(work.points));
  } catch (const InputError& error) {
    exclude(space, {"invalid", error.what()});
  }
}

}  // namespace

DesignSpace design_space(const Study& study) {
  DesignSpace space{.name = study.name()};
  const std::vector<Candidacy> candidacies = candidacies_of(study);
  if (candidacies[0].variant.empty() && candidacies[0].params.empty()) {
    add_built_in_designs(space, work_of(study, candidacies[0]));
  } else {
    for (const Candidacy& candidacy : candidacies) add_own_design(space, study, candidacy);
  }
  if (!space.designs.empty()) return space;
  const Remark& cause = space.excluded.front();
  throw InputError(cause.code == "invalid"
                       ? cause.message
                       : "no design fits the building; the first: " + cause.message);
}

double weighted_mean(const std::vector<WeightedWorkload>& workloads,
                     const std::vector<double>& figures) {
  double mean = 1;
  for (std::size_t index = 0; index < figures.size(); ++index) {
    mean *= std::pow(figures[index], workloads[index].weight);
  }
  return mean;
}

}  // namespace fabricsim
