
#include "input/sections/sections.hpp"

namespace fabricsim {
namespace {

Takes<Duration> lasting(const char* example) {
  return takes::time({example}).only_if(
      [](Duration time) { return time > Duration(); },
      std::string("found zero; give a time above zero, such as ") + example);
}

}  // namespace

Takes<ReliabilitySpec> reliability_section() {
  const Keys<ReliabilitySpec> keys{
      {"node_mtbf", &ReliabilitySpec::node_mtbf, lasting("40000h").required(),
       "Mean time between one node's failures"},
      {"job_length", &ReliabilitySpec::job_length, lasting("168h").required(), "By the clock"},
      {"checkpoint", &ReliabilitySpec::checkpoint, takes::time({"1min"}), "The pause to write one"},
      {"restart", &ReliabilitySpec::restart, takes::time({"10min"}),
       "The pause after each failure"},
      {"interval", &ReliabilitySpec::interval, lasting("1h"),
       "Of work between checkpoints; by default the best"},
  };
  return takes::section(keys).then([](const Section& section, const ReliabilitySpec& spec) {
    if (spec.checkpoint) return;
    for (const char* key : {"restart", "interval"}) {
      section[key].forbid(
          "counts only toward goodput; also give checkpoint, the time to write one");
    }
  });
}

}  // namespace fabricsim
