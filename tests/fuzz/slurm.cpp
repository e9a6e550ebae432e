// Sources: input/formats/slurm.cpp input/section.cpp input/value.cpp input/yaml.cpp core/parse.cpp
// Sources: fabrics/imported/tree.cpp fabrics/imported/cluster.cpp fabrics/imported/rails.cpp
// Sources: fabrics/imported/audit.cpp fabrics/routing/shortest_paths.cpp fabrics/health.cpp
// Sources: fabrics/hosts.cpp core/errors.cpp core/format.cpp core/host_list.cpp core/names.cpp
// Libraries: -lfmt -lyaml-cpp -Wl,--gc-sections,-z,start-stop-gc
#include "tests/fuzz/cluster.hpp"

void fabricsim::fuzz(std::string_view input) {
  std::optional<SchedulingTree> tree = parse_slurm_conf(input, "f");
  if (!tree) tree = read_slurm_yaml(parse_section(input), "");
  const std::uint32_t rails = input.size() % 4 == 0 ? 1 : 2;
  join_some_node(cable_tree(*tree, {100_Gbps, 2, rails, {2}}), input.size());
}
