#include "input/scenario.hpp"

#include <algorithm>

#include "fabrics/imported/cluster.hpp"
#include "input/formats/formats.hpp"
#include "input/sections/sections.hpp"

namespace fabricsim {
namespace {

const Keys<Scenario>& scenario_keys() {
  static const Keys<Scenario> keys{
      {"profile", takes::text().form, "A file that `calibrate` wrote, or a built-in profile"},
      {"node", node_keys().form(), "One scale-up domain; without it, one GPU with one NIC"},
      {"fabric", fabric_form(), "The network between nodes"},
      {"failures", failure_list().form, "Parts that are down or slow"},
      {"workload", &Scenario::workload, workload_section(), "What the GPUs do"},
      {"jobs", &Scenario::jobs, job_list(), "In place of workload: several that share the fabric"},
      {"occupied", occupied_share().form, "The share of the nodes that is already taken"},
      {"storage", storage_form(), "Nodes that are set aside to take checkpoints"},
      {"model", &Scenario::model, takes::section(model_keys()), "The timing model"},
      {"reliability", &Scenario::reliability, reliability_section(),
       "Node failures over a job's life"},
  };
  return keys;
}

template <class Whole>
auto workloads_of(Whole& scenario) {
  std::vector workloads = {&scenario.workload};
  for (auto& job : scenario.jobs) workloads.push_back(&job.workload);
  return workloads;
}

template <class Kind>
bool has_kind(const Scenario& scenario) {
  return std::ranges::any_of(workloads_of(scenario), [](const WorkloadSpec* workload) {
    return std::holds_alternative<Kind>(workload->kind);
  });
}

void check_checkpoint(const Scenario& scenario, const Section& checkpoint) {
  if (!scenario.reliability || !scenario.reliability->writes_to_storage) return;
  if (scenario.storage.nodes.empty()) checkpoint.fail(std::string(no_storage_problem));
  if (!scenario.reliability->checkpoint_size && !has_kind<TrainingSpec>(scenario)) {
    checkpoint.fail("only a training job has a state to write; give a size, as in {size: 1TB}");
  }
}

}  // namespace

FabricSpec Scenario::fabric_in_use() const {
  return has_kind<CheckpointSpec>(*this) ? with_storage_rate(fabric, storage) : fabric;
}

Form scenario_form() { return scenario_keys().form(); }

Scenario read_scenario(const Section& root) {
  root["workloads"].forbid(
      "only `fabricsim design` weighs several; to run each, make them variants");
  if (!root["fabric"]) root["fabric"].fail("missing; give one, such as {type: fat-tree, gpus: 64}");
  if (root["workload"]) {
    root["jobs"].forbid(
        "cannot stand beside workload; make that one of the jobs, or set it to null");
  } else if (!root["jobs"]) {
    root["workload"].fail("missing; give one, such as {collective: allreduce, size: 1GiB}");
  }
  return root.locating([&] {
    Scenario scenario{.fabric = read_fabric(root)};
    if (scenario.fabric.type == &imported_type && !root["node"]) {
      root["node"].fail(
          "missing, and the file of fabric.from describes no GPUs; give one, such as {preset: "
          "dgx-h100} or {gpus: 1}");
    }
    scenario.profile = read_profile(root, scenario.fabric);
    scenario_keys().read_into(scenario, root);
    std::optional<GpuSpec> gpu;
    if (root["node"]["gpu"]) gpu = gpu_section().read(root["node"]["gpu"]);
    scenario.storage = read_storage(root["storage"], scenario.fabric);
    const double occupied = root["occupied"] ? occupied_share().read(root["occupied"]) : 0;
    for (WorkloadSpec* const workload : workloads_of(scenario)) {
      workload->placement.reserved = {scenario.storage.nodes, occupied};
      if (auto* const step = std::get_if<TrainingSpec>(&workload->kind)) {
        step->gpu = gpu;
        step->gpu_efficiency = scenario.profile.gpu_efficiency;
      }
    }
    check_checkpoint(scenario, root["reliability"]["checkpoint"]);
    return scenario;
  });
}

}  // namespace fabricsim
