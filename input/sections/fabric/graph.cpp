#include "fabrics/graph/spec.hpp"
#include "input/sections/fabric/families.hpp"
#include "input/sections/sections.hpp"

namespace fabricsim {

FabricFamily graph_family() {
  using Link = GraphSpec::Link;
  const Keys<Link> link =
      Keys<Link>{
          {"from", &Link::from, takes::text().required(), "A switch, or gpu0, gpu1 and so on"},
          {"to", &Link::to, takes::text().required(), "A switch, or gpu0, gpu1 and so on"},
          {"count", &Link::count, takes::count(1, 1024), "Parallel links"},
      } +
      link_keys().within<Link>(&Link::link);
  const auto read_links = [link](const Section& links, FabricSpec& spec) {
    for (const Section& item : links.items()) {
      spec.as<GraphSpec>().links.push_back(link.read(item, {.link = spec.link}));
    }
  };
  const Keys<FabricSpec> keys =
      design_keys<GraphSpec>({{"switches", &GraphSpec::switches, takes::list(takes::text()),
                               "The names of a graph's switches"}}) +
      Keys<FabricSpec>{
          {"gpus", &FabricSpec::nodes, takes::count(1, most_gpus).required(), "Size in GPUs"},
          {"links", Form::list(link.form()), read_links,
           "The links of a graph; by default like fabric.link"},
      };
  const auto finish = [](const Section&, FabricSpec& spec) { spec.sized_in_gpus = true; };
  return {{&graph_type, GraphSpec(), hashing_keys() + keys, false, finish}};
}

}  // namespace fabricsim
