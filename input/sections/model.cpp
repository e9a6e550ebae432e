#include "core/parse.hpp"
#include "input/sections/sections.hpp"

namespace fabricsim {

Keys<TimingOptions> model_keys() {
  return {
      {"costs", &TimingOptions::costs, takes::one_of<CostModel>(cost_model_names),
       "Whether collectives pay for the links alone, or for the library too"},
      {"overhead", &TimingOptions::overhead, takes::time(), "A wait before every message"},
      {"sync", &TimingOptions::sync,
       takes::choice<Sync>(
           {{"rank", Sync::rank}, {"barrier", Sync::barrier}, {"receipt", Sync::receipt}}),
       "When a rank starts its next step"},
      {"relay", &TimingOptions::relay,
       takes::choice<Relay>({{"pipelined", Relay::pipelined}, {"serial", Relay::serial}}),
       "Whether a relayed message's hops overlap"},
      {"tolerance", &TimingOptions::tolerance,
       takes::share().only_if(
           [](double share) { return share <= 0.25; },
           "{} allows an error of over 25%; write a percentage with its sign, as in 0.5%"),
       "The error that the engine may spend on speed, at most 25%"},
      {"seed", &TimingOptions::seed, takes::number(parse_count),
       "For hashes and everything random"},
      {"reduce_rate", &TimingOptions::reduce_rate, takes::rate(),
       "How fast a GPU adds what it receives; by default unlimited"},
      {"reroute_delay", &TimingOptions::reroute_delay, takes::time(),
       "From a link going down until its messages take another path"},
  };
}

}  // namespace fabricsim
