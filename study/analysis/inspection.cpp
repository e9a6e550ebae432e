#include "study/analysis/inspection.hpp"

#include <numeric>
#include <set>
#include <tuple>

#include <fmt/core.h>

#include "core/files.hpp"
#include "core/format.hpp"
#include "core/parse.hpp"
#include "fabrics/imported/cluster.hpp"
#include "fabrics/simgrid_platform.hpp"
#include "input/formats/formats.hpp"
#include "input/scenario.hpp"
#include "input/sections/sections.hpp"
#include "study/results/token_prices.hpp"
#include "workloads/job.hpp"
#include "workloads/profile.hpp"

namespace fabricsim {
namespace {

/// Whether a swept key can change what `inspect` prints.
bool shapes_inspection(const std::string& key, bool with_path) {
  const std::string section = key.substr(0, key.find('.'));
  if (section == "node" || section == "fabric" || section == "failures") return true;
  if (section == "storage") return key != "storage.bandwidth";
  if (with_path && key.starts_with("workload.training")) return true;
  static const std::set<std::string> path_keys{"occupied",
                                               "profile",
                                               "model",
                                               "model.seed",
                                               "model.relay",
                                               "workload",
                                               "workload.ranks",
                                               "workload.placement",
                                               "workload.gpus_per_node"};
  return with_path && path_keys.contains(key);
}

/// One point for each design, however many workloads it is crossed with.
std::vector<DistinctPoint> distinct_designs(const Study& study, const InspectRequest& request) {
  std::vector<DistinctPoint> designs = distinct_points(study, [&](const std::string& key) {
    return shapes_inspection(
        key, !request.path.empty() || !request.simgrid.empty() || !request.hostfile.empty());
  });
  std::erase_if(designs, [&](const DistinctPoint& design) {
    return !request.variant.empty() && study.variant(design.index) != request.variant;
  });
  if (!designs.empty()) return designs;
  const std::vector<std::string> variants = study.variants();
  const std::vector<std::string_view> names(variants.begin(), variants.end());
  throw InputError(
      "--variant: found " + in_quotes(request.variant),
      names.empty() ? "the scenario has no variants" : "use " + printable(list_names(names)));
}

Rank path_rank(const std::string& text, std::size_t ranks) {
  try {
    if (const std::uint64_t rank = parse_count(text); rank < ranks) return static_cast<Rank>(rank);
  } catch (const InputError& error) {
    throw InputError(std::string("--path: ") + error.what());
  }
  throw InputError(fmt::format("--path: there is no rank {}; use 0 to {}", text, ranks - 1));
}

/// Only a training job needs a whole workload, since its layout decides its GPUs.
std::vector<GpuId> gpus_of_ranks(const Section& root, const Topology& fabric, std::uint64_t seed) {
  if (root["workload"]["training"]) {
    const WorkloadSpec workload = read_scenario(root).workload;
    return within_field("workload", [&] { return check_jobs(workload, fabric, seed); });
  }
  PlacementSpec placement = read_placement(root["workload"]);
  placement.reserved = {read_storage(root["storage"], fabric.spec()).nodes,
                        root["occupied"] ? occupied_share().read(root["occupied"]) : 0};
  return within_field("workload", [&] { return place_ranks(placement, fabric.shape(), seed); });
}

TracedPath trace_ranks(const Section& root, const Topology& fabric,
                       const std::vector<std::string>& ranks) {
  const TimingOptions model = model_keys().read(root["model"]);
  const std::vector<GpuId> gpus = gpus_of_ranks(root, fabric, model.seed);
  const Rank source = path_rank(ranks[0], gpus.size());
  const Rank destination = path_rank(ranks[1], gpus.size());
  TracedPath path{source, destination, gpus[source], gpus[destination]};
  if (source == destination) return path;

  const std::unique_ptr<Router> router =
      fabric.make_router({model.seed, model.relay == Relay::serial, gpus});
  const std::vector<std::uint32_t> idle(router->adaptive() ? fabric.link_count() : 0);
  Route route;
  path.reachable = router->route({path.source_gpu, path.destination_gpu}, idle, route);
  if (!path.reachable) return path;
  path.hops = route.hops;
  for (const Route::Flow& flow : route.flows) {
    path.flows.push_back({flow.leg, flow.share, flow.latency});
    for (const auto [link, fraction] : route.links_of(flow)) {
      path.flows.back().links.push_back({fabric.link_name(link),
                                         fabric.tier_names()[fabric.tier_of(link)], fraction,
                                         router->rate(link)});
    }
  }
  return path;
}

/// Of all GPUs; or, where those are too many, of the workload's.
void write_platform(const Section& root, const Topology& fabric, const std::string& path,
                    Warnings& warnings) {
  const std::uint64_t seed = model_keys().read(root["model"]).seed;
  std::vector<GpuId> gpus(fabric.shape().gpus());
  std::iota(gpus.begin(), gpus.end(), 0);
  if (gpus.size() > most_platform_gpus) {
    gpus = gpus_of_ranks(root, fabric, seed);
    warnings.push_back(
        {"partial-platform", fmt::format("the SimGrid platform has only the workload's {} GPUs",
                                         grouped(gpus.size()))});
  }
  if (gpus.size() > most_platform_gpus) {
    throw Refusal(fmt::format("--simgrid: {} GPUs are over a platform's limit of {}",
                              grouped(gpus.size()), grouped(most_platform_gpus)),
                  "choose some with workload.ranks or workload.placement");
  }
  const auto router = fabric.make_router({});
  if (router->adaptive()) {
    warnings.push_back(
        {"static-platform",
         "SimGrid's routes do not adapt, so flows collide as under ECMP and may take "
         "several times too long; export with fabric.routing: spray for the best case"});
  }
  if (!router->change_dates().empty()) {
    warnings.push_back({"static-platform",
                        "the SimGrid platform has the rates of time zero, so nothing in it fails "
                        "later or is repaired"});
  }
  write_file(path, to_simgrid_platform(fabric, gpus, seed));
}

std::string hostfile_of(const Section& root, const Topology& fabric) {
  std::string lines;
  for (const GpuId gpu : gpus_of_ranks(root, fabric, model_keys().read(root["model"]).seed))
    lines += fmt::format("gpu{}\n", gpu);
  return lines;
}

Inspection inspect_design(const Section& root, const InspectRequest& request) {
  FabricSpec spec = read_fabric(root);
  std::ignore = read_profile(root, spec);
  const std::unique_ptr<Topology> fabric = build_topology(spec);
  Inspection inspection = inspect(*fabric);
  const StorageSpec storage = read_storage(root["storage"], spec);
  inspection.inventory.bill = cluster_inventory(spec, storage, fabric->shape()).bill;
  inspection.warnings = cluster_warnings(*fabric, spec, storage);
  if (!request.path.empty()) inspection.path = trace_ranks(root, *fabric, request.path);
  if (!request.dot.empty()) write_file(request.dot, to_dot(*fabric));
  if (!request.graphml.empty()) write_file(request.graphml, to_graphml(*fabric));
  if (!request.simgrid.empty()) write_platform(root, *fabric, request.simgrid, inspection.warnings);
  if (!request.hostfile.empty()) write_file(request.hostfile, hostfile_of(root, *fabric));
  if (spec.type == &imported_type) inspection.survey = spec.as<ImportedSpec>().cluster->survey;
  return inspection;
}

}  // namespace

Inspection inspect(const Topology& fabric) {
  return {.inventory = fabric.inventory(),
          .bisection = fabric.bisection(),
          .diameter = fabric.diameter(),
          .warnings = fabric.warnings()};
}

std::vector<Inspection> inspect_study(const Study& study, const InspectRequest& request) {
  const std::vector<DistinctPoint> designs = distinct_designs(study, request);
  if (designs.size() > 1 && request.writes_files()) {
    throw InputError(fmt::format(
        "a file holds one fabric and the scenario has {}; choose one with --variant or --set",
        designs.size()));
  }
  std::vector<Inspection> inspections;
  for (const DistinctPoint& design : designs) {
    const Section root = study.point(design.index).root();
    inspections.push_back(root.locating([&] { return inspect_design(root, request); }));
    inspections.back().variant = study.variant(design.index);
    inspections.back().params = design.params;
  }
  return inspections;
}

}  // namespace fabricsim
