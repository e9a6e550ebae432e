#include <numeric>
#include <set>

#include <fmt/core.h>

#include "fabrics/build.hpp"
#include "fabrics/hosts.hpp"
#include "input/sections/workload_kinds.hpp"

namespace fabricsim {
namespace {

Takes<std::uint32_t> node_count() { return takes::count(1, most_gpus); }
Takes<std::vector<std::uint32_t>> node_list() { return takes::list(takes::count(0, most_gpus)); }

const Keys<StorageSpec>& storage_keys() {
  static const Keys<StorageSpec> keys{
      {"nodes", Form::either({node_count().form, node_list().form, host_list().form}),
       "How many of the fabric's last nodes; or a list of nodes, or a Slurm host list"},
      {"bandwidth", &StorageSpec::bandwidth, takes::rate(),
       "At which one node writes; by default that of its NICs"},
  };
  return keys;
}

std::vector<std::uint32_t> nodes_of_hosts(const Section& given, const FabricShape& shape) {
  const std::string list = host_list().read(given);
  std::set<std::uint32_t> nodes;
  try {
    for (const std::uint32_t host : hosts_named(shape, list))
      nodes.insert(shape.node_of(host * shape.gpus_per_host));
  } catch (const InputError& error) {
    given.fail(error.what());
  }
  return {nodes.begin(), nodes.end()};
}

const Form& checkpoint_form() {
  static const Form form = placement_keys().form().with(
      {checkpoint_section().form.named("checkpoint", "What the ranks write to storage")});
  return form;
}

WorkloadSpec read_checkpoint_workload(const Section& workload) {
  allow_only(workload, checkpoint_form(), "checkpoint",
             "cannot be given with checkpoint, which is a workload of its own");
  return {read_placement(workload),
          CheckpointSpec{checkpoint_section().read(workload["checkpoint"])}};
}

}  // namespace

WorkloadReader checkpoint_reader() {
  return {"checkpoint", checkpoint_form(), read_checkpoint_workload};
}

Takes<Bytes> checkpoint_section() {
  constexpr Bytes largest = 1024 * 1024 * 1_GiB;
  const auto size = takes::size().only_if([=](Bytes all) { return all > 0_B && all <= largest; },
                                          "found {}; give a size above zero, of at most 1PiB");
  const auto read_model = [](const Section& given, Bytes& all) {
    all = checkpoint_bytes_per_parameter * model_shape().read(given).parameters;
  };
  const Keys<Bytes> keys{
      {"size", std::identity(), size, "Of the whole checkpoint"},
      {"model", model_shape().form, read_model,
       "In place of size: its weights and optimizer state"},
  };
  return takes::section(keys).then([](const Section& section, Bytes /*size*/) {
    if (section.keys().size() != 1) section.fail("give either size or model, as in {size: 1TB}");
  });
}

Form storage_form() { return storage_keys().form(); }

StorageSpec read_storage(const Section& storage, const FabricSpec& fabric) {
  if (!storage) return {};
  StorageSpec spec = storage_keys().read(storage);
  const FabricShape shape = check_fabric(fabric);
  const Section nodes = storage["nodes"];
  const bool listed = nodes.is_list() || names_hosts(nodes);
  if (listed)
    spec.nodes = names_hosts(nodes) ? nodes_of_hosts(nodes, shape) : node_list().read(nodes);
  const std::size_t count = listed ? spec.nodes.size() : node_count().read(nodes);
  if (count >= shape.nodes) {
    nodes.fail(
        fmt::format("{} would leave none of the fabric's {} for jobs; storage nodes count "
                    "among them, so enlarge the fabric",
                    count, shape.nodes));
  }
  if (!listed) {
    spec.nodes.resize(count);
    std::iota(spec.nodes.begin(), spec.nodes.end(), shape.nodes - count);
  }
  check_listed_nodes("storage.nodes", spec.nodes, shape.nodes);
  if (!shape.torus_dims.empty()) {
    storage["bandwidth"].forbid(
        "on a torus it would also slow the traffic that passes through; remove it");
  }
  return spec;
}

}  // namespace fabricsim
