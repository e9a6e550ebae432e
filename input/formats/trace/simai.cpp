#include "input/formats/trace/simai.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/format.hpp"
#include "core/names.hpp"
#include "core/parse.hpp"
#include "fabrics/spec.hpp"

namespace fabricsim::traces {
namespace {

enum class Policy : std::uint8_t {
  data,
  micro,
  model,
  inference,
  transformer,
  recomputing,
  dlrm,
  dlrm_enhanced,
  data_model,
  model_data,
  customized
};
constexpr std::array<std::string_view, 11> policy_names = {"DATA",
                                                           "MICRO",
                                                           "MODEL",
                                                           "DISTRIBUTED_INFERENCE",
                                                           "HYBRID_TRANSFORMER",
                                                           "HYBRID_TRANSFORMER_FWD_IN_BCKWD",
                                                           "HYBRID_DLRM",
                                                           "HYBRID_DLRM_ENHANCED",
                                                           "HYBRID_DATA_MODEL",
                                                           "HYBRID_MODEL_DATA",
                                                           "HYBRID_CUSTOMIZED"};

/// In the order of RankTrace::groups.
enum GroupKind : std::uint8_t { tp_group, dp_group, ep_group, dp_ep_group, all_ranks };
enum Pass : std::uint8_t { forward, input_gradient, weight_gradient };

using Words = std::vector<std::string_view>;

/// Takes lines off the text up to one that has words.
Words take_line(std::string_view& text, std::size_t& line) {
  Words words;
  while (words.empty() && !text.empty()) {
    std::string_view rest = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(rest.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
    ++line;
    for (std::size_t start = 0; (start = rest.find_first_not_of(" \t")) != rest.npos;) {
      rest.remove_prefix(start);
      words.push_back(rest.substr(0, rest.find_first_of(" \t")));
      rest.remove_prefix(words.back().size());
    }
  }
  return words;
}

struct Phase {
  Duration compute;
  std::vector<Communication> collectives;
};

struct TextLayer {
  std::uint32_t name = 0;
  std::array<Phase, 3> phases;
  Duration update;  ///< After each of its collectives
};

class SimaiReader {
 public:
  SimaiReader(std::string_view text, const std::string& name) : text_(text) {
    trace_.file = name;
    trace_.names = {"", "compute", "tp", "dp", "ep", "dp_ep", "all ranks"};
  }

  Recording read() {
    try {
      read_header(take_line(text_, line_));
      const Words count = take_line(text_, line_);
      if (count.size() != 1)
        throw InputError("the line after the policy must be the number of layers");
      const std::uint64_t layers = parse_count(count[0]);
      for (Words words; !(words = take_line(text_, line_)).empty();)
        layers_.push_back(read_layer(words));
      if (layers_.size() != layers || layers == 0) {
        throw InputError(fmt::format("the file lists {} layers, but counts {}",
                                     grouped(layers_.size()), grouped(layers)));
      }
      lay_out();
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}:{}: {}", trace_.file, line_, error.problem()), error.hint());
    }
    recording_.ranks.push_back(std::move(trace_));
    return std::move(recording_);
  }

 private:
  static constexpr std::uint32_t compute_stream = 1;
  static constexpr std::uint32_t first_group_stream = 2;

  static Policy policy_in(std::string_view word) {
    return static_cast<Policy>(choose_name(word, policy_names));
  }

  /// Each key is followed by its numbers, and its colon may be missing.
  void read_header(const Words& words) {
    policy_ = policy_in(words.empty() ? "" : words[0]);
    std::string key = "DLRM_LAST_BOTTOM_LAYER";  // ASTRA-sim 1 gives it no name
    for (std::string_view word : std::span(words).subspan(1)) {
      if (word[0] < '0' || word[0] > '9') {
        const std::size_t colon = std::min(word.find(':'), word.size());
        key = word.substr(0, colon);
        word.remove_prefix(std::min(colon + 1, word.size()));
      }
      if (!word.empty() && word[0] != '-') header_[key].push_back(parse_count(word));
      if (!word.empty() && word[0] == '-') throw InputError(key + " is negative");
    }
    make_groups();
  }

  /// 0 if the header lacks it.
  std::uint32_t degree(const std::string& key) {
    const std::uint64_t given = header_[key].empty() ? 0 : header_[key][0];
    if (given > most_gpus)
      throw InputError(fmt::format("{} is over the limit of {}", key, grouped(most_gpus)));
    return static_cast<std::uint32_t>(given);
  }

  /// The groups of rank 0, in the least block of ranks that has them all. A job is copies of it.
  void make_groups() {
    const std::uint64_t tp = std::max(degree("model_parallel_NPU_group"), 1U);
    const std::uint64_t ep = std::max(degree("ep"), 1U);
    const std::uint32_t pp = recording_.stages = std::max(degree("pp"), 1U);
    const std::uint32_t gpus = degree("all_gpus");
    if (tp * ep > most_gpus / pp || gpus % (tp * ep * pp) != 0) {
      throw InputError(fmt::format(
          "all_gpus ({}) is not a multiple of model_parallel_NPU_group x ep x pp ({} x {} x {})",
          gpus, tp, ep, pp));
    }
    recording_.world = static_cast<std::uint32_t>(tp * ep);
    if (gpus > 0) recording_.job_ranks = gpus;
    const auto add = [&](const char* name, std::uint64_t size, std::uint64_t stride, bool widens) {
      ProcessGroup& group =
          trace_.groups.emplace_back(ProcessGroup{.name = name, .data_parallel = widens});
      for (std::uint64_t place = 0; place < size; ++place)
        group.members.push_back(static_cast<Rank>(place * stride));
    };
    add("tp", tp, 1, false);
    add("dp", ep, tp, true);
    add("ep", ep, tp, false);
    add("dp_ep", 1, 1, true);
    add("all", 0, 1, true);
    if (pp == 1) return;
    recording_.warnings.push_back(
        {"not-replayed",
         fmt::format("the file describes one of {} pipeline stages, which all play it at once, so "
                     "the time leaves out the pipeline's bubble and its messages",
                     pp)});
  }

  [[nodiscard]] GroupKind group_of(Policy policy, Pass pass) {
    using enum Policy;
    if (policy == data_model || policy == model_data || policy == transformer ||
        policy == recomputing) {
      if (degree("model_parallel_NPU_group") > 0)
        return pass == weight_gradient ? dp_group : tp_group;
      line_ = 1;
      throw InputError("the policy does not say how many GPUs share the model",
                       "add it to the first line, as in model_parallel_NPU_group: 8");
    }
    return all_ranks;
  }

  TextLayer read_layer(const Words& words) {
    const std::size_t fields = policy_ == Policy::customized ? 13 : 12;
    if (words.size() != fields) {
      throw InputError(
          fmt::format("a layer has {} fields, and this has {}", fields, words.size()),
          "give a name, -1, three triples of compute, collective and bytes, and the update time");
    }
    const auto figure = [&](std::size_t field) {
      const double given = parse_real(words[field]);
      if (given < 0 || given > 1e15)
        throw InputError(in_quotes(words[field]) + " is not from 0 to 1e15");
      return given;
    };
    const Policy policy = policy_ == Policy::customized ? policy_in(words[12]) : policy_;
    TextLayer layer{.name = static_cast<std::uint32_t>(trace_.names.size()),
                    .update = 1_ns * figure(11)};
    trace_.names.emplace_back(words[0]);
    for (const Pass pass : {forward, input_gradient, weight_gradient}) {
      const std::size_t first = 2 + 3 * static_cast<std::size_t>(pass);
      Phase& phase = layer.phases[pass] = {1_ns * figure(first)};
      const Bytes size(figure(first + 2));
      if (same_name(words[first + 1], "NONE")) continue;
      std::string_view word = words[first + 1];
      const bool of_dp_ep = word.ends_with("_DP_EP");
      const GroupKind group = of_dp_ep                ? dp_ep_group
                              : word.ends_with("_EP") ? ep_group
                                                      : group_of(policy, pass);
      word.remove_suffix(of_dp_ep ? 6 : group == ep_group ? 3 : 0);
      for (const Operation operation : operations_in(word))
        phase.collectives.push_back({.operation = operation, .group = group, .size = size});
    }
    return layer;
  }

  static std::vector<Operation> operations_in(std::string_view word) {
    // In the order of Operation, but for the last.
    constexpr std::array<std::string_view, 7> names = {
        "ALLREDUCE", "REDUCESCATTER", "ALLGATHER",        "ALLTOALL",
        "BROADCAST", "REDUCE",        "ALLREDUCEALLTOALL"};
    const std::size_t index = choose_name(word, names);
    if (index == names.size() - 1) return {Operation::allreduce, Operation::alltoall};
    return {static_cast<Operation>(index)};
  }

  /// The layers that a key of the header lists after their count.
  std::set<std::uint64_t> listed_layers(const std::string& key) {
    const std::vector<std::uint64_t>& numbers = header_[key];
    if (numbers.empty() || policy_ != Policy::recomputing) return {};
    return {numbers.begin() + 1, numbers.end()};
  }

  void lay_out() {
    using enum Policy;
    if (policy_ == dlrm || policy_ == dlrm_enhanced) return lay_out_dlrm();
    for (const TextLayer& layer : layers_) {
      add_pass(layer, forward);
      if (policy_ != micro) continue;
      add_pass(layer, input_gradient);
      add_pass(layer, weight_gradient);
    }
    const std::set<std::uint64_t> checkpoints = listed_layers("checkpoints");
    const std::set<std::uint64_t> recomputing_from = listed_layers("checkpoint_initiates");
    for (std::size_t index = layers_.size();
         policy_ != micro && policy_ != inference && index-- > 0;) {
      const auto later = checkpoints.upper_bound(index);
      if (recomputing_from.contains(index) && later != checkpoints.begin()) {
        for (std::size_t again = *std::prev(later); again < index; ++again)
          add_pass(layers_[again], forward);
      }
      add_pass(layers_[index], input_gradient);
      add_pass(layers_[index], weight_gradient);
    }
    end_step();
  }

  /// The first layer is the embedding, whose all-to-alls overlap the bottom layers.
  void lay_out_dlrm() {
    const std::size_t first_top = degree("DLRM_LAST_BOTTOM_LAYER") + std::size_t{1};
    if (first_top >= layers_.size()) throw InputError("the last bottom layer leaves no top layer");
    std::vector<Wait> embedding;
    for (std::size_t index = 0; index < layers_.size(); ++index) {
      if (index == first_top) blocking_.insert(blocking_.end(), embedding.begin(), embedding.end());
      add_pass(layers_[index], forward, /*overlaps=*/index == 0);
      if (index == 0) embedding = overlapped_;
    }
    for (std::size_t index = layers_.size(); index-- > 1;) {
      add_pass(layers_[index], input_gradient);
      if (index == first_top) add_pass(layers_[0], input_gradient, /*overlaps=*/true);
      add_pass(layers_[index], weight_gradient);
    }
    add_pass(layers_[0], weight_gradient);
    end_step();
  }

  void add_pass(const TextLayer& layer, Pass pass, bool overlaps = false) {
    constexpr std::size_t most_passes = 10'000'000;
    if (trace_.nodes.size() > most_passes)
      throw InputError("the checkpoints recompute too many layers");
    const Phase& phase = layer.phases[pass];
    trace_.compute += phase.compute;
    trace_.waits.insert(trace_.waits.end(), blocking_.begin(), blocking_.end());
    Wait last{trace_.add({Activity::compute, layer.name, compute_stream, no_index, phase.compute})};
    blocking_ = {last};
    if (phase.collectives.empty()) return;
    for (const Communication& collective : phase.collectives) {
      trace_.waits.push_back(last);
      last = {
          trace_.add({Activity::communication, layer.name, first_group_stream + collective.group},
                     collective)};
    }
    last.lag = layer.update;
    (overlaps || pass == weight_gradient ? overlapped_ : blocking_).push_back(last);
  }

  void end_step() {
    trace_.waits.insert(trace_.waits.end(), overlapped_.begin(), overlapped_.end());
    trace_.waits.insert(trace_.waits.end(), blocking_.begin(), blocking_.end());
    trace_.add({});
  }

  std::string_view text_;
  std::size_t line_ = 0;
  Policy policy_ = Policy::data;
  std::map<std::string, std::vector<std::uint64_t>> header_;
  std::vector<TextLayer> layers_;
  Recording recording_{.format = Format::simai};
  RankTrace trace_;
  std::vector<Wait> blocking_;    ///< What the next compute waits for
  std::vector<Wait> overlapped_;  ///< What only the end of the step does
};

}  // namespace

bool is_simai(std::string_view start) {
  std::size_t line = 0;
  const Words words = take_line(start, line);
  return !words.empty() && (find_name(words[0], policy_names) || words[0].starts_with("HYBRID"));
}

Recording read_simai(std::string_view text, const std::string& name) {
  return SimaiReader(text, name).read();
}

}  // namespace fabricsim::traces
