#include "validate/library_fit.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>

#include <spdlog/spdlog.h>

#include "core/format.hpp"

namespace fabricsim {
namespace {

/// What aws-ofi-nccl reports for EFA on p4 and p5 instances (src/platform-aws.cpp).
constexpr Duration slow_plugin_latency = 75_us;

/// The misfit that a setting must save to be believed: that of about two outliers.
constexpr double price_of_a_setting = 12;

/// One sample, with what the library would choose for it.
struct Trial {
  NcclGroup* group;
  Sample sample;
  std::vector<Choice> choices;
};

/// Copies each library once for each value of one setting.
template <class Value>
void vary(std::vector<Library>& libraries, Value Library::*setting,
          std::initializer_list<Value> values) {
  std::vector<Library> varied;
  for (Library library : libraries) {
    for (const Value value : values) {
      library.*setting = value;
      varied.push_back(library);
    }
  }
  libraries = std::move(varied);
}

/// `usual` has what the scenario implies.
std::vector<Library> all_libraries(const Library& usual) {
  std::vector<Library> libraries = {usual};
  vary(libraries, &Library::tuning,
       {Tuning::ampere, Tuning::hopper, Tuning::blackwell, Tuning::fastest});
  vary(libraries, &Library::before_2_23, {false, true});
  vary(libraries, &Library::amd_cpu, {false, true});
  vary(libraries, &Library::ll128_on_network, {true, false});
  vary(libraries, &Library::nvls, {false, true});
  if (usual.plugin_latency == 0_us) {
    vary(libraries, &Library::plugin_latency, {0_us, slow_plugin_latency});
  }
  // NCCL takes 15% off for one shape of tree, and its search may find fewer channels than for
  // rings.
  vary(libraries, &Library::tree_rating, {1.0, 0.85, 0.75, 0.65});
  std::erase_if(libraries, [](const Library& library) {
    return library.nvls && library.tuning == Tuning::ampere;
  });
  return libraries;
}

/// Taking the fastest choice bends to fit any curve, so it must earn more than the others.
double price_of(const Library& library, const Library& usual, std::size_t samples) {
  const int changes =
      (library.before_2_23 != usual.before_2_23) + (library.amd_cpu != usual.amd_cpu) +
      (library.ll128_on_network != usual.ll128_on_network) + (library.nvls != usual.nvls) +
      (library.tree_rating != usual.tree_rating) + (library.plugin_latency != usual.plugin_latency);
  // The scale-up rate is good evidence of the generation.
  const int tunings = library.tuning == usual.tuning ? 0 : 3;
  const double bending = library.tuning == Tuning::fastest ? static_cast<double>(samples) / 2 : 0;
  return price_of_a_setting * (changes + tunings) + bending;
}

std::vector<Trial> trials_under(const Library& library, Testbed& testbed, Tables tables) {
  Profile profile = testbed.profile();
  profile.library = library;
  std::vector<Trial> trials;
  for (const Measurement* table : tables) {
    NcclGroup& group = testbed.group(*table);
    for (const Sample& sample : table->samples) {
      trials.push_back({&group, sample, tuned_choices(group.communicator(), profile, sample.size)});
    }
  }
  return trials;
}

/// The largest sizes depend on little but the links' rates, so they scatter about half as much.
double weight_of(const Sample& sample) { return sample.size >= 1_GiB ? 2 : 1; }

FitProblem problem_of(const std::vector<Trial>& trials, const Costs& defaults,
                      const ParameterKeys& fixed) {
  return {defaults, fixed, trials.size(), [&trials](const Costs& costs, std::span<double> errors) {
            for (std::size_t index = 0; index < trials.size(); ++index) {
              const auto& [group, sample, choices] = trials[index];
              errors[index] =
                  weight_of(sample) *
                  std::log(group->fastest(choices, costs, sample.size).second / sample.time);
            }
          }};
}

/// A ring that is slow for its posting looks much like one that is slow for its hops, and a search
/// seldom crosses from one reading to the other.
Fit best_of_two_starts(const FitProblem& problem) {
  Costs slow_posts = problem.defaults;
  slow_posts.per_post = 10 * slow_posts.per_post;
  Fit first = fit_costs(problem, problem.defaults);
  if (!first.fitted.contains("algorithms.ring.per_post")) return first;
  const Fit second = fit_costs(problem, slow_posts);
  return second.misfit < first.misfit ? second : first;
}

/// A NIC takes small sends with the command itself, which the CPU must first copy from the GPU. So
/// an all-to-all gets quicker where its blocks outgrow that: midway between two sizes.
std::optional<Bytes> inline_limit(Tables tables) {
  constexpr double clearly_slower = 1.25;
  constexpr Bytes largest_command = 4_KiB;
  for (const Measurement* table : tables) {
    if (table->collective != Collective::alltoall || table->hosts == 1) continue;
    const std::span samples(table->samples);
    // The first size alone may be slow for warming up.
    for (std::size_t index = 2; index < samples.size(); ++index) {
      const Bytes limit = (samples[index - 1].size + samples[index].size) / (2.0 * table->ranks());
      const Duration before = std::ranges::min(samples.first(index), {}, &Sample::time).time;
      if (limit <= largest_command && before > clearly_slower * samples[index].time) return limit;
    }
  }
  return std::nullopt;
}

/// One all-to-all shows only the sum of a send's latency and the costs of its peers. It takes runs
/// with different numbers of peers, or with one, to tell them apart.
bool shows_send_latency(Testbed& testbed, Tables tables) {
  std::set<std::uint32_t> peers;
  for (const Measurement* table : tables) {
    const Communicator& group = testbed.group(*table).communicator();
    if (group.nodes == 1) continue;
    if (group.collective == Collective::sendrecv) peers.insert(1);
    if (group.collective == Collective::alltoall) peers.insert(group.ranks - group.ranks_per_node);
  }
  return peers.size() > 1 || peers.contains(1);
}

/// With larger blocks the links' time hides the peers', which would be fitted to its small errors.
bool shows_peer_costs(Testbed& testbed, Tables tables) {
  constexpr Bytes small_block = 64_KiB;
  return std::ranges::any_of(tables, [&](const Measurement* table) {
    return table->collective == Collective::alltoall &&
           testbed.group(*table).communicator().nodes > 1 &&
           std::ranges::min(table->samples, {}, &Sample::size).size <= small_block * table->ranks();
  });
}

}  // namespace

std::size_t count_samples(Tables tables) {
  std::size_t count = 0;
  for (const Measurement* table : tables) count += table->samples.size();
  return count;
}

LibraryFit fit_library(Testbed& testbed, Tables tables, Costs defaults, ParameterKeys fixed) {
  const std::string inline_key = "algorithms.alltoall.largest_inline_send";
  const std::optional<Bytes> inline_send = inline_limit(tables);
  defaults.largest_inline_send = inline_send.value_or(0_B);
  fixed.insert(inline_key);
  if (!shows_peer_costs(testbed, tables)) {
    fixed.insert("algorithms.alltoall.per_peer.network");
  } else if (!shows_send_latency(testbed, tables)) {
    fixed.insert("algorithms.sendrecv.latency");
  }

  const auto price = [&, samples = count_samples(tables)](const Library& library) {
    return price_of(library, testbed.profile().library, samples);
  };
  std::vector<Library> libraries = all_libraries(testbed.profile().library);
  std::ranges::stable_sort(libraries, {}, price);

  std::optional<LibraryFit> best;
  std::vector<std::vector<Trial>> tried;
  for (const Library& library : libraries) {
    if (best && price(library) >= best->fit.misfit + price(best->library)) break;
    const std::vector<Trial> trials = trials_under(library, testbed, tables);
    const auto chooses_alike = [&](const std::vector<Trial>& other) {
      return std::ranges::equal(trials, other, {}, &Trial::choices, &Trial::choices);
    };
    if (std::ranges::any_of(tried, chooses_alike)) continue;
    tried.push_back(trials);
    const Fit fit = best_of_two_starts(problem_of(trials, defaults, fixed));
    spdlog::debug(
        "tuning {}, amd_cpu {}, ll128_on_network {}, nvls {}, tree_rating {}, plugin_latency {}: "
        "misfit {:.1f}",
        tuning_names[static_cast<std::size_t>(library.tuning)], library.amd_cpu,
        library.ll128_on_network, library.nvls, library.tree_rating,
        to_text(library.plugin_latency), fit.misfit);
    if (!best || fit.misfit + price(library) < best->fit.misfit + price(best->library)) {
      best = {library, fit};
    }
  }
  const std::vector<Trial> trials = trials_under(best->library, testbed, tables);
  Fit fit = keep_determined(problem_of(trials, defaults, fixed), best->fit);
  if (inline_send) fit.fitted.insert(inline_key);
  // Its default follows the NICs' rate, and the cost of a post was fitted to this many.
  if (fit.fitted.contains("algorithms.ring.per_post"))
    fit.fitted.insert("algorithms.ring.channels_per_nic");
  return {best->library, fit};
}

}  // namespace fabricsim
