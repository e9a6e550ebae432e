// Sources: input/formats/ibnetdiscover.cpp fabrics/hosts.cpp fabrics/routing/shortest_paths.cpp
// Sources: fabrics/imported/audit.cpp fabrics/imported/cluster.cpp fabrics/imported/rails.cpp
// Sources: core/errors.cpp core/format.cpp core/host_list.cpp core/names.cpp
// Libraries: -lfmt -Wl,--unresolved-symbols=ignore-all
// The symbols that those lack are in functions that this never calls.
#include "tests/fuzz/cluster.hpp"

void fabricsim::fuzz(std::string_view input) {
  if (auto map = parse_ibnetdiscover(input, "f", 100_Gbps)) join_some_node(*map, input.size());
}
