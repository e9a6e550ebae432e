#include "validate/testbed.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <fmt/core.h>

#include "collectives/algorithms.hpp"
#include "core/format.hpp"
#include "fabrics/build.hpp"
#include "input/formats/formats.hpp"
#include "input/sections/sections.hpp"
#include "sim/simulate.hpp"
#include "study/study.hpp"
#include "workloads/job.hpp"
#include "workloads/layout.hpp"
#include "workloads/nccl/group.hpp"

namespace fabricsim {
namespace {

Section hardware_of(const Study& study) {
  if (distinct_points(study, describes_cluster).size() == 1) return study.point(0).root();
  if (study.variants().size() > 1) {
    throw InputError(study.file_name() + ": variants: measurements come from one cluster",
                     "give a scenario without them");
  }
  const std::vector<std::string> keys = study.swept_keys();
  throw InputError(
      study.file_name() + ": sweep: measurements come from one cluster",
      "choose one value with --set " + *std::ranges::find_if(keys, describes_cluster) + "=VALUE");
}

std::optional<std::string> algorithm_of(const Section& root) {
  const Section given = root["workload"]["algorithm"];
  if (!given || given.layer() == Layer::sweep) return std::nullopt;
  for (const std::string& name : algorithm_names()) {
    if (name != "auto" && name != "best" && same_name(name, given.text())) return name;
  }
  return std::nullopt;
}

Costs lossless(Costs costs) {
  for (const Parameter& parameter : parameters_of(costs)) {
    if (parameter.kind == Parameter::Kind::share) parameter.set(1);
    if (parameter.kind == Parameter::Kind::rate) parameter.set(std::numeric_limits<double>::max());
  }
  return costs;
}

}  // namespace

bool describes_cluster(const std::string& key) {
  return !key.starts_with("workload") && key != "fabric.nodes" && key != "fabric.gpus";
}

Testbed::Testbed(const Study& study) : Testbed(hardware_of(study)) {
  // A smaller fabric is wired otherwise, so a failed part's name would mean another part.
  may_shrink_ = spec_.failures.empty();
}

Testbed::Testbed(Section root)
    : root_(std::move(root)),
      spec_(read_fabric(root_)),
      profile_(read_profile(root_, spec_)),
      model_(model_keys().read(root_["model"])),
      algorithm_(algorithm_of(root_)) {
  root_.locating([&] {
    const FabricShape shape = check_fabric(spec_);
    within_field("workload", [&] { check_auto({}, shape); });
  });
}

bool Testbed::named_algorithm_runs(const Measurement& table) const {
  return algorithm_ && table.timed == Timed::collective &&
         std::ranges::count(algorithms_for(table.collective), *algorithm_) > 0;
}

Testbed::Seating Testbed::seating_of(const Measurement& table) const {
  const std::uint32_t domain = spec_.node.gpus;
  if (domain > most_gpus_in_a_host && table.gpus_per_host <= most_gpus_in_a_host) {
    const std::uint32_t hosts_per_domain = domain / table.gpus_per_host;
    const std::uint32_t nodes = (table.hosts + hosts_per_domain - 1) / hosts_per_domain;
    const std::uint32_t hosts_in_each = (table.hosts + nodes - 1) / nodes;
    return {nodes, {table.ranks(), hosts_in_each * table.gpus_per_host}};
  }
  return {table.hosts, {table.ranks(), table.gpus_per_host}};
}

/// A dragonfly grows by whole groups. A design that cannot shrink, such as a graph, stays as it is.
FabricSpec Testbed::spec_for(std::uint32_t nodes) const {
  if (!may_shrink_ && nodes <= check_fabric(spec_).nodes) return spec_;
  FabricSpec spec = spec_;
  const std::uint32_t group = check_fabric(spec_).node_step;
  spec.nodes = (nodes + group - 1) / group * group;
  try {
    check_fabric(spec);
  } catch (const KeyError&) {
    if (nodes > spec_.nodes) throw;
    return spec_;
  }
  return spec;
}

void Testbed::check(const Measurement& table) {
  if (table.timed != Timed::collective) {
    if (table.hosts > 1 || spec_.node.scale_up != ScaleUp::none) return;
    throw InputError(table.file +
                     ": it measures the link between two GPUs of a node, and the "
                     "scenario has no node.scale_up");
  }
  if (table.gpus_per_host > spec_.node.gpus) {
    throw InputError(
        fmt::format("{}: it ran on {} GPUs per node, and the scenario's node.gpus is {}",
                    table.file, table.gpus_per_host, spec_.node.gpus));
  }
  try {
    (void)group(table);
  } catch (const KeyError& error) {
    root_.fail(error.field(), fmt::format("{} (for the {} nodes of {})", error.message(),
                                          table.hosts, table.file));
  }
}

NcclGroup& Testbed::group(const Measurement& table) {
  const std::tuple key(table.collective, table.hosts, table.gpus_per_host);
  if (const auto known = groups_.find(key); known != groups_.end()) return known->second;
  const Seating seating = seating_of(table);
  Site& site = sites_[{table.hosts, table.gpus_per_host}];
  if (!site.surveyor) {
    site.fabric = build_fabric(spec_for(seating.nodes));
    site.gpus = within_field("workload", [&] {
      return place_ranks(seating.placement, site.fabric->shape(), model_.seed);
    });
    site.surveyor.emplace(*site.fabric, profile_.costs.links, site.gpus, model_);
  }
  return groups_
      .try_emplace(key, site.surveyor.value(), Request{.collective = table.collective},
                   first_ranks(site.gpus.size()), layout_of(*site.fabric, site.gpus))
      .first->second;
}

Duration Testbed::time_pair(const Measurement& table, Bytes size, const Costs& costs) const {
  const bool network = table.hosts > 1;
  const LinkCosts& link = network ? costs.links.network : costs.links.scale_up;
  const Bandwidth nominal =
      network ? profile_.nominal_rate.network : profile_.nominal_rate.scale_up;
  const Duration drain = size / (nominal * link.efficiency);
  if (table.timed == Timed::peak) return drain;
  if (table.timed == Timed::stream) {
    // Posting one message overlaps with sending the one before, but never wholly.
    return Duration(std::hypot(link.per_message.seconds(), drain.seconds()));
  }
  const double links = network || spec_.node.scale_up == ScaleUp::switched ? 2 : 1;
  return model_.overhead + links * link.latency + drain;
}

Prediction Testbed::predict(const Measurement& table, Bytes size, const Profile& profile) {
  if (table.timed != Timed::collective) return {time_pair(table, size, profile.costs)};
  return simulate_as(std::string(auto_algorithm), table, size, profile);
}

Prediction Testbed::simulate_named(const Measurement& table, Bytes size, const Profile& profile) {
  return simulate_as(algorithm_.value(), table, size, profile);
}

Prediction Testbed::simulate_as(const std::string& algorithm, const Measurement& table, Bytes size,
                                const Profile& profile) const {
  const auto [nodes, placement] = seating_of(table);
  FabricSpec spec = spec_for(nodes);
  apply_link_costs(profile, spec);
  const std::unique_ptr<Fabric> fabric = build_fabric(spec);
  const Request request{.collective = table.collective, .algorithm = algorithm, .size = size};
  const WorkloadSpec workload{placement, OpsSpec{{{.request = request}}}};
  TimingOptions model = model_;
  if (algorithm == auto_algorithm) model.costs = CostModel::library;
  const Job job = within_field(
      "workload", [&] { return plan_jobs(workload, *fabric, model, profile).front(); });
  const Outcome outcome = simulate({*fabric, job.workload, job.placement, model});
  return {outcome.time, job.algorithm, job.protocol, time_range_of(job, outcome)};
}

Duration Testbed::least_time(const Measurement& table, Bytes size) {
  const Costs ideal = lossless(profile_.costs);
  if (table.timed != Timed::collective) {
    return time_pair({.timed = Timed::peak, .hosts = table.hosts}, size, ideal);
  }
  NcclGroup& ranks = group(table);
  std::vector<Duration> drains;
  for (const Choice choice : possible_choices(ranks.communicator(), {.nvls = true}, size)) {
    drains.push_back(drain_of(ranks.candidate(choice.algorithm), ideal, choice.protocol, size));
  }
  return std::ranges::min(drains);
}

std::set<std::string> Testbed::tiers_used(const Measurement& table, const Profile& profile) {
  if (table.timed != Timed::collective) {
    return {std::string(table.hosts > 1 ? fitted_tiers.network : fitted_tiers.scale_up)};
  }
  std::set<std::string> tiers;
  NcclGroup& ranks = group(table);
  for (const Sample& sample : table.samples) {
    const LoadSurvey& survey = ranks.candidate(ranks.choose(profile, sample.size).algorithm).loads;
    tiers.insert(survey.tiers.begin(), survey.tiers.end());
  }
  return tiers;
}

Warnings find_impossible(Testbed& testbed, const Measurement& table) {
  constexpr double timing_noise = 1.03;
  const auto excess = [&](const Sample& sample) {
    return testbed.least_time(table, sample.size) / sample.time;
  };
  const Sample worst = std::ranges::max(table.samples, {}, excess);
  if (excess(worst) <= timing_noise) return {};
  return {
      {"too-fast",
       fmt::format("{}: {} of {} took {}, and no algorithm could take less than {} on the "
                   "scenario's links; the scenario may be wrong: check its bandwidths, its count "
                   "of NICs and its routing",
                   table.file, table.timed == Timed::collective ? table.subject() : "a message",
                   to_text(worst.size), to_text(worst.time), to_text(worst.time * excess(worst)))}};
}

}  // namespace fabricsim
