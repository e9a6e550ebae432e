#include <algorithm>
#include <tuple>

#include <fmt/core.h>

#include "collectives/algorithms.hpp"
#include "input/formats/formats.hpp"
#include "input/sections/workload_kinds.hpp"

namespace fabricsim {
namespace {

constexpr Bytes largest_buffer = 1024 * 1024 * 1_GiB;
constexpr std::string_view algorithm_meaning = "best tries them all; auto chooses as NCCL does";

/// Looks a key up in an op and then in its defaults.
class RequestKeys {
 public:
  RequestKeys(const Section& own, const Section& defaults, std::set<std::string_view>& inherited)
      : own_(own), defaults_(defaults), inherited_(inherited) {}

  Section operator[](std::string_view key) const {
    if (own_[key] || !defaults_[key]) return own_[key];
    inherited_.insert(key);
    return defaults_[key];
  }

  /// A key that does not apply is an error, unless the study also has other collectives or
  /// algorithms that it may be meant for.
  void refuse(std::string_view key, std::string_view only_for) const {
    constexpr std::array deciding{"collective", "algorithm", "schedule", "matrix"};
    const auto varies = [this](const char* other) { return layer_of(other) > Layer::file; };
    if (!own_[key] || std::ranges::any_of(deciding, varies)) return;
    own_[key].fail(fmt::format("has no effect here; it is for {}", only_for));
  }

  /// Nothing if neither gives the key.
  std::optional<Layer> layer_of(std::string_view key) const {
    const Section value = own_[key] ? own_[key] : defaults_[key];
    return value ? std::optional(value.layer()) : std::nullopt;
  }

 private:
  const Section& own_;
  const Section& defaults_;
  std::set<std::string_view>& inherited_;
};

Takes<Collective> any_collective() { return takes::one_of<Collective>(collective_names); }

const Takes<std::string>& any_algorithm() {
  static const Takes<std::string> name =
      takes::name(algorithm_names(), {best_algorithm, auto_algorithm});
  return name;
}

Takes<MoeSpec> moe_section() {
  const Keys<MoeSpec> keys{
      {"experts", &MoeSpec::experts, takes::count(1, most_ranks).required(), "Routed experts"},
      {"top_k", &MoeSpec::top_k, takes::count(1, 1024).required(),
       "Experts that each token goes to"},
      {"tokens", &MoeSpec::tokens, takes::count(0, 1U << 24).required(), "Per GPU"},
      {"hidden", &MoeSpec::hidden, takes::count(1, 1U << 24).required(), "Values per token"},
      {"node_limit", &MoeSpec::node_limit, takes::count(0, most_ranks),
       "The most nodes that a token goes to"},
      {"dispatch_bytes", &MoeSpec::dispatch_bytes, takes::real(0, 16),
       "Bytes per value on the way out"},
      {"combine_bytes", &MoeSpec::combine_bytes, takes::real(0, 16),
       "Bytes per value on the way back"},
      {"skew", &MoeSpec::skew, takes::real(0, 5),
       "Expert e is (e + 1)^-skew times as popular as the first"},
      {"balanced", &MoeSpec::balanced, takes::flag(),
       "Send the expected volumes instead of routing each token"},
  };
  const auto read = [keys](const Section& section) {
    if (!section) section.fail("is required; give at least experts, top_k, tokens and hidden");
    const MoeSpec moe = keys.read(section);
    if (moe.balanced && moe.skew > 0) section["skew"].fail("must be 0 when balanced is true");
    return moe;
  };
  return {keys.form(), read, true};
}

void read_matrix_file(const Section& name, Request& request) {
  const std::shared_ptr<const InputFile> file = name.file(256_MiB);
  request.matrix = std::make_shared<ByteMatrix>(parse_matrix(file->text, file->name));
}

/// Whether a key applies to the request as read so far. `built_in` is false for a user's schedule.
using Applies = bool (*)(const Request& request, bool built_in);

template <Collective... Some>
bool is_collective(const Request& request, bool /*built_in*/) {
  return ((request.collective == Some) || ...);
}
template <AlgorithmOption Option>
bool has_option(const Request& request, bool built_in) {
  return built_in && (request.algorithm == best_algorithm || takes_option(request, Option));
}
bool always(const Request& /*request*/, bool /*built_in*/) { return true; }
bool is_built_in(const Request& /*request*/, bool built_in) { return built_in; }
bool is_built_in_alltoall(const Request& request, bool built_in) {
  return built_in && request.collective == Collective::alltoall;
}
bool needs_size(const Request& request, bool /*built_in*/) {
  return request.collective != Collective::moe && !request.matrix;
}

/// A key that only some collectives or algorithms take.
struct RequestOption {
  Key<Request> key;
  Applies applies;
  std::string_view only_for;
};

const std::vector<RequestOption>& request_options() {
  using enum Collective;
  static const std::vector<RequestOption> options{
      {{"matrix", takes::text().form, read_matrix_file,
        "A CSV file of the bytes that each rank sends to each"},
       is_built_in_alltoall,
       "the built-in all-to-alls"},
      {{"moe", &Request::moe, moe_section(), "One mixture-of-experts layer"},
       is_collective<moe>,
       "collective: moe"},
      {{"size", &Request::size, buffer_size().required(),
        "The whole buffer on one rank, as in nccl-tests"},
       needs_size,
       "collectives whose sizes do not come from moe or matrix"},
      {{"root", &Request::root, takes::count(0, most_ranks - 1), "Of broadcast and reduce"},
       is_collective<broadcast, reduce>,
       "broadcast and reduce"},
      {{"shift", &Request::shift, takes::count(0, most_ranks),
        "In sendrecv, rank r sends to r + shift"},
       is_collective<sendrecv>,
       "sendrecv"},
      {{"inter_node", &Request::inter_node, any_algorithm(), "The algorithm between nodes"},
       has_option<AlgorithmOption::inter_node>,
       "hierarchical and nvls"},
      {{"chunks", &Request::chunks, takes::count(1, 1U << 16),
        "Pieces in the pipeline of a tree or a chain"},
       has_option<AlgorithmOption::chunks>,
       "trees and a ring's broadcast or reduce"},
      {{"rebalance", &Request::rebalance, takes::flag(),
        "Share the buffer among channels by their NICs' health"},
       has_option<AlgorithmOption::rebalance>,
       "rings and trees"},
      {{"channels", &Request::channels, takes::count(1, 1024),
        "Concurrent rings or trees; by default one per NIC in use"},
       is_built_in,
       "the built-in algorithms"},
      {{"protocol", &Request::protocol, takes::one_of<Protocol>(protocol_names),
        "NCCL's wire format, under the library's costs"},
       always,
       ""},
      {{"multiport", &Request::multiport, takes::flag(),
        "Use every torus port at once; by default true on a torus"},
       is_built_in,
       "the built-in algorithms"},
  };
  return options;
}

void read_options(const RequestKeys& keys, bool built_in, Request& request) {
  for (const auto& [key, applies, only_for] : request_options()) {
    const std::string_view name = key.form.name;
    if (applies(request, built_in)) {
      if (const Section given = keys[name]; given || key.required) key.read(given, request);
    } else if (name == "size" && request.collective == Collective::moe &&
               keys.layer_of(name) != Layer::sweep) {
      // It is redundant but harmless, so long as it is a size.
      if (const Section size = keys[name]) std::ignore = buffer_size().read(size);
    } else {
      keys.refuse(name, only_for);
    }
  }
}

/// Of `schedule` and `algorithm`, an op's own wins, and then the one given in the later layer.
bool names_schedule(const Section& own, const Section& defaults) {
  const Section& section = own["schedule"] || own["algorithm"] ? own : defaults;
  const Section schedule = section["schedule"];
  const Section algorithm = section["algorithm"];
  if (!schedule || !algorithm) return static_cast<bool>(schedule);
  if (schedule.layer() == algorithm.layer()) {
    algorithm.fail("cannot be given with schedule; remove one of them");
  }
  return schedule.layer() > algorithm.layer();
}

}  // namespace

Takes<Bytes> buffer_size() {
  return takes::size().only_if([](Bytes size) { return size <= largest_buffer; },
                               "is more than a GPU could hold; use at most 1024TiB");
}

const Keys<OpSpec>& request_keys() {
  static const Keys<OpSpec> keys = [] {
    Keys<OpSpec> all{
        {"collective", any_collective().form, "What to compute"},
        {"algorithm", any_algorithm().form, algorithm_meaning},
        {"schedule", takes::text().form, "A file with your own schedule, in YAML or MSCCL XML"},
    };
    for (const RequestOption& option : request_options()) {
      all.add({option.key.form.name, option.key.form, option.key.form.meaning});
    }
    return all;
  }();
  return keys;
}

const Keys<Request>& algorithm_keys() {
  static const Keys<Request> keys = [] {
    Keys<Request> some{{"algorithm", &Request::algorithm, any_algorithm(), algorithm_meaning}};
    for (const RequestOption& option : request_options()) {
      const std::string_view name = option.key.form.name;
      if (name == "inter_node" || name == "channels" || name == "protocol") some.add(option.key);
    }
    return some;
  }();
  return keys;
}

void read_request(const Section& own, const Section& defaults, OpSpec& op,
                  std::set<std::string_view>& inherited) {
  const RequestKeys keys(own, defaults, inherited);
  if (names_schedule(own, defaults)) {
    std::optional<Collective> expected;
    if (keys["collective"]) expected = any_collective().read(keys["collective"]);
    ScheduleFile file = read_schedule_file(keys["schedule"], expected);
    read_options(keys, false, op.request.emplace(Request{file.collective, file.name}));
    op.schedule = verified_schedule(std::move(file), *op.request, op.schedule_fault);
    return;
  }
  Request& request = op.request.emplace(Request{any_collective().read(keys["collective"])});
  request.algorithm = keys["algorithm"] ? any_algorithm().read(keys["algorithm"])
                                        : algorithms_for(request.collective).front();
  read_options(keys, true, request);
}

}  // namespace fabricsim
