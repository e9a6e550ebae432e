// Sources: input/formats/ibnetdiscover.cpp fabrics/hosts.cpp fabrics/routing/shortest_paths.cpp
// Sources: fabrics/imported/audit.cpp fabrics/imported/cluster.cpp fabrics/imported/rails.cpp
// Sources: input/formats/cluster_text.cpp fabrics/health.cpp
// Sources: core/errors.cpp core/format.cpp core/host_list.cpp core/names.cpp
// Libraries: -lfmt -lz -Wl,--gc-sections,-z,start-stop-gc
#include "tests/fuzz/cluster.hpp"

void fabricsim::fuzz(std::string_view input) {
  if (auto map = parse_ibnetdiscover(cluster_text(std::string(input), "f"), "f", 100_Gbps))
    join_some_node(*map, input.size());
}
