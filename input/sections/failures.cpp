
#include "core/format.hpp"
#include "input/sections/sections.hpp"

namespace fabricsim {
namespace {

Takes<std::string> part_name(std::vector<std::string> examples) {
  return takes::text(std::move(examples))
      .only_if(
          [](const std::string& name) { return !name.ends_with(":out") && !name.ends_with(":in"); },
          "a failure takes both directions; leave off the :out or :in");
}

void read_failed_node(const Section& given, Failure& failure) {
  if (!names_hosts(given)) {
    failure.index = given.count(0, most_gpus);
    return;
  }
  failure.name = host_list().read(given);
  if (failure.names_many()) given.reject("{} is a pattern; give a host list, as in gpu[01-04]");
}

/// In the order of Failure::Part.
const Keys<Failure>& failed_part_keys() {
  static const Keys<Failure> keys{
      {"link", &Failure::name, part_name({"node0/nic3/port0", "leaf0/up2", "gpu5/+x", "leaf*/up0"}),
       "A link, or a pattern of links"},
      {"switch", &Failure::name, part_name({"spine3", "spine*"}),
       "A switch, or a pattern of switches"},
      {"gpu", &Failure::index, takes::count(0, most_gpus), "A GPU"},
      {"node", Form::either({takes::count(0, most_gpus).form, host_list().form}), read_failed_node,
       "A node; in an imported fabric, also a Slurm host list"},
      {"cube", &Failure::index, takes::count(0, most_gpus), "A cube of a torus"},
      {"tier", &Failure::name, takes::text({"leaf_spine"}), "Each link of a tier"},
  };
  return keys;
}

void finish_failure(const Section& entry, Failure& failure) {
  const Names parts = failed_part_keys().names();
  bool named = false;
  for (std::size_t kind = 0; kind < parts.size(); ++kind) {
    if (!entry[parts[kind]]) continue;
    if (named) entry[parts[kind]].fail("one entry fails one part; give this an entry of its own");
    failure.part = static_cast<Failure::Part>(kind);
    named = true;
  }
  if (!named) entry.fail("it names nothing to fail; add " + list_names(parts));
  if (!failure.names_many()) {
    entry["share"].forbid("it picks among several parts; name a tier, or a pattern as leaf*/up*");
  }
  if (failure.share && entry["share"].text() == "1") {
    entry["share"].fail("1 could be one part, 1% or all; write 1% or 100%");
  }
  if (failure.until && *failure.until <= failure.at) {
    entry["until"].fail("the failure would end at " + to_text(*failure.until) + " and start at " +
                        to_text(failure.at) +
                        "; give a later date, counted from the start of the run");
  }
}

}  // namespace

const Takes<std::vector<Failure>>& failure_list() {
  static const Keys<Failure> effect{
      {"at", &Failure::at, takes::time(), "When it fails; by default from the start"},
      {"until", &Failure::until, takes::time(), "When it is back; by default never"},
      {"bandwidth", &Failure::bandwidth, takes::share(),
       "The share of its rate that is left; by default none"},
      {"share", &Failure::share, takes::share(),
       "Of the parts that a pattern or tier names, picked by model.seed; by default all"},
  };
  static const auto list =
      takes::list(takes::section(failed_part_keys() + effect).then(finish_failure));
  return list;
}

}  // namespace fabricsim
